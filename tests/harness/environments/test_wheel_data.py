"""Data files come from a pinned wheel, through the user's index, or it is a failed download."""

import hashlib

import pytest
from tiny_index import Index

from genai_compat.environments.uv import uv_variables
from genai_compat.results.format import Stage
from genai_compat.stages.artifacts import Artifacts
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.store import Store
from genai_compat.stages.wheels import Wheel


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    index = Index(tmp_path / "index")
    files = {"carrier/data/a.jinja": "{{ a }}", "carrier/__init__.py": ""}
    index.publish("carrier", "1.0", "unpublished-dependency", files=files)
    for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PIP_INDEX_URL", index.url)
    for name, value in (uv_variables() | {"UV_NO_CACHE": "1", "UV_HTTP_RETRIES": "0"}).items():
        monkeypatch.setenv(name, value)
    yield index
    index.close()


def unpacked(index, sha256=None):
    (path,) = index.folder.glob("*.whl")
    sha256 = sha256 or hashlib.sha256(path.read_bytes()).hexdigest()
    artifacts = Artifacts(Store(index.folder.parent / "cache"), print, ignore_caps=False)
    return artifacts.unpacked(Wheel("carrier==1.0", sha256, "carrier/data/*.jinja"))


def test_only_the_data_is_kept_and_then_needs_no_network(mirror):
    folder = unpacked(mirror)
    assert (folder / "a.jinja").read_text() == "{{ a }}"
    assert not list(folder.rglob("*.py"))
    mirror.status = 500
    assert unpacked(mirror) == folder


def test_another_hash_is_refused(mirror):
    with pytest.raises(StageFailure, match=r"(?i)hash mismatch") as failure:
        unpacked(mirror, "0" * 64)
    assert failure.value.stage is Stage.DOWNLOAD


def test_a_failing_index_is_trouble_with_the_machine(mirror):
    mirror.status = 500
    with pytest.raises(StageFailure, match=r"Cannot download carrier==1\.0") as failure:
        unpacked(mirror)
    assert failure.value.is_machine_trouble
