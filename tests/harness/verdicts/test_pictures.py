import json

import pytest

from genai_compat.errors import BadInput
from genai_compat.redaction import redact_all
from genai_compat.results import storage
from genai_compat.results.format import FORMAT, Outcome, Pictures, Record, Result


def result_with(png):
    pictures = Pictures(expected=png, actual=png, difference=png)
    record = Record(id="test", outcome=Outcome.MISMATCH, pictures=pictures)
    return Result(format=FORMAT, cell="cell", packages={}, runtime_packages={}, tests=[record])


def test_pictures_survive_redaction_and_storage(tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "AAAAAAAA")
    result = result_with(bytes(30))
    assert storage.load(storage.save(redact_all(result), tmp_path)) == result


@pytest.mark.parametrize("text", ['"><script>', "A" * 2**17], ids=["no-base64", "too-large"])
def test_a_bad_picture_is_refused(tmp_path, text):
    path = storage.save(result_with(b"png"), tmp_path)
    data = json.loads(path.read_text())
    data["tests"][0]["pictures"]["actual"] = text
    path.write_text(json.dumps(data))
    with pytest.raises(BadInput, match=r"pictures\.actual"):
        storage.load(path)
