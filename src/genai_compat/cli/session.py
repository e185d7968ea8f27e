"""`genai-compat run` as nox and tox start it."""

import sys

from genai_compat.cli import main
from genai_compat.errors import ExitStatus
from genai_compat.orphans import exit_with_parent

if __name__ == "__main__":
    # Neither nox nor tox ends its children when it is killed.
    exit_with_parent(ExitStatus.COULD_NOT_TEST)
    sys.argv.insert(1, "run")
    main()
