"""`genai-compat run` as nox and tox start it.

They have one list of extra arguments, so here what `run` does not know goes to pytest.
"""

import os
import sys
import threading

import psutil

from genai_compat.cli import COMMANDS
from genai_compat.cli.launch import launch
from genai_compat.errors import ExitStatus


def _end_with(starter: psutil.Process) -> None:
    """Neither nox nor tox ends its children when it is killed."""
    starter.wait()
    os._exit(ExitStatus.COULD_NOT_TEST)


if __name__ == "__main__":
    threading.Thread(target=_end_with, args=[psutil.Process(os.getppid())], daemon=True).start()
    launch(COMMANDS, ["run", *sys.argv[1:]], ignore_unknown_options=True)
