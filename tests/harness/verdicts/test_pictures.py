import io
import json

import numpy as np
import pytest
from PIL import Image

from genai_compat.compare.mismatch import Mismatch
from genai_compat.compare.pictures import (
    ReferencePictures,
    assert_pictures_differ,
    assert_pictures_within_rounding,
    assert_same_pictures,
    shown,
)
from genai_compat.errors import BadInput
from genai_compat.redaction import redact_all
from genai_compat.results import storage
from genai_compat.results.format import FORMAT, Fault, Outcome, Pictures, Record, Result
from genai_compat.stages.failure import StageFailure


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


def video(side=8):
    return np.random.RandomState(0).randint(250, size=(2, 3, side, side, 3)).astype("int16")


def test_one_level_is_within_the_margin():
    assert_same_pictures(ReferencePictures(video()), video() + 1)


def test_a_mismatch_shows_the_frame_that_differs():
    actual = video()
    actual[1, 2, 5, 3, 0] += 2
    with pytest.raises(Mismatch, match="up to 2 of 255") as raised:
        assert_same_pictures(ReferencePictures(video(), second_opinion=video), actual)
    pictures = raised.value.pictures
    assert raised.value.fault is Fault.RUNTIME
    assert pictures.caption == "Video 2, frame 3. White is an error of 2 of 255."
    assert (np.asarray(Image.open(io.BytesIO(pictures.actual))) == actual[1, 2]).all()
    assert np.argwhere(Image.open(io.BytesIO(pictures.difference))).tolist() == [[5, 3]]


def test_large_noise_fits_in_a_result(tmp_path):
    result = result_with(shown(video(300), video(300)[::-1]).actual)
    assert storage.load(storage.save(result, tmp_path)) == result


def test_no_picture_is_a_mismatch():
    with pytest.raises(Mismatch, match="shape"):
        assert_same_pictures(ReferencePictures(video()), video()[:0])


def test_a_blank_reference_or_an_idle_change_shows_nothing():
    with pytest.raises(StageFailure, match="blank"):
        assert_same_pictures(ReferencePictures(video() * 0), video() * 0)
    with pytest.raises(StageFailure, match="only 3 of 255"):
        assert_pictures_differ(ReferencePictures(video()), ReferencePictures(video() + 3))


def test_drift_is_limited_by_the_rounded_model():
    reference = ReferencePictures(video())
    assert_pictures_within_rounding([(reference, video() + 5)], [video() + 2])
    with pytest.raises(Mismatch, match="rounding explains 3"):
        assert_pictures_within_rounding([(reference, video() + 5)], [video() + 1])
