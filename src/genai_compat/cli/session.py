"""`genai-compat run` as nox and tox start it.

They have one list of extra arguments, so here what `run` does not know goes to pytest.
"""

import sys

from genai_compat.cli import COMMANDS
from genai_compat.cli.launch import launch
from genai_compat.errors import ExitStatus
from genai_compat.orphans import exit_with_parent

if __name__ == "__main__":
    # Neither nox nor tox ends its children when it is killed.
    exit_with_parent(ExitStatus.COULD_NOT_TEST)
    launch(COMMANDS, ["run", *sys.argv[1:]], ignore_unknown_options=True)
