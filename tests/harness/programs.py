"""Programs that the tests need and pip cannot supply."""

import os
import shutil

import pytest


def program(*names):
    """The first of these on the PATH. Without one a test is skipped, except in CI."""
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"Install {names[0]} to run this test.")
