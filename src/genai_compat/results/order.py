"""What the command line tells the test process about the run that it starts."""

from msgspec import Struct


class RunOrder(Struct, frozen=True, kw_only=True):
    """Stored as JSON and passed to pytest as `--run-order=FILE`."""

    cell: str
    matrix: str | None = None
    names_tests: bool = False
    """Whether the matrix names its tests, which are then the whole suite."""
    rerun: str
    """The command that runs this cell again, without a selection of tests."""
    receipt: str
    """A file to which the test process writes the path of its latest result."""
    expected_packages: dict[str, str] = {}
    """The versions that the cell must hold, by canonical name. A difference stops the run."""
    runtime: str | None = None
    expected_runtime_packages: dict[str, str] = {}
    overrides: dict[str, str] = {}
    test_options: tuple[str, ...] = ()
    shared_answers: str | None = None
    """A folder in which the cells of one command share GenAI's answers."""
