"""Tells the runtime which test its answers belong to, so that other cells can share them."""

from collections.abc import Generator

import pytest

from genai_compat.compare import note
from genai_compat.plugin.context import CONTEXT
from genai_compat.plugin.markers import is_bundled


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    sharing = item.config.stash[CONTEXT].stages.runtime.sharing
    # A user's own function may read or write anything, in the runtime's process.
    if sharing is None or not is_bundled(item):
        return (yield)
    sharing.begin(item.nodeid)
    try:
        return (yield)
    finally:
        if sharing.source:
            note(shared_with=sharing.source)
        sharing.begin(None)
