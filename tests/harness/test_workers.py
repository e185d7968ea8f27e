"""A cell gets as many test processes as the cores and the memory allow."""

import pytest

from genai_compat.running import workers
from genai_compat.running.workers import claimed_workers, workers_for

GB = 10**9


@pytest.mark.parametrize(
    ("cells", "cores", "free", "expected"),
    [
        pytest.param(1, 2, 24 * GB, 2, id="cores"),
        pytest.param(1, 8, 11 * GB, 2, id="memory"),
        pytest.param(1, 8, 1 * GB, 1, id="little-memory"),
        pytest.param(1, 64, 512 * GB, 4, id="large-machine"),
        pytest.param(2, 2, 24 * GB, 1, id="cells-take-the-cores"),
        pytest.param(2, 16, 20 * GB, 2, id="cells-share-the-memory"),
    ],
)
def test_workers(cells, cores, free, expected):
    assert workers_for(cells, cores, free) == expected


def test_a_second_command_gets_one(tmp_path, monkeypatch):
    monkeypatch.setenv("GENAI_COMPAT_CACHE", str(tmp_path))
    monkeypatch.setattr(workers, "workers_for", lambda *_: 4)
    with claimed_workers(1) as first, claimed_workers(1) as second:
        assert (first, second) == (4, 1)
    with claimed_workers(1) as later:
        assert later == 4
