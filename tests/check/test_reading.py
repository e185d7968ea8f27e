"""If transformers misreads a checkpoint, the reference and the export are wrong, and agree."""

from contextlib import closing
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from genai_compat.compare import assert_same_text, note
from genai_compat.compare.margins import F32_MARGIN
from genai_compat.compare.mismatch import Mismatch
from genai_compat.compare.outputs import Output, Row
from genai_compat.results.format import Fault, Stage
from genai_compat.samples.audio import clip
from genai_compat.samples.pictures import flat_picture
from genai_compat.samples.questions import QUESTIONS
from genai_compat.samples.texts import long_text
from genai_compat.stages.child import Child
from genai_compat.subjects import EncoderRequest, SpeechRequest, TokenRequest, Turn, VisionRequest

TIMEOUT = 3600
# Enough for the slow frequencies of RoPE to matter.
TOKENS = 200


@pytest.fixture
def sample(subject, question):
    source = question.source
    if source.pipeline == "llm":
        tokens = subject.tokenizer.faithful_tokens(long_text(TOKENS), add_special_tokens=True)
        return TokenRequest(tokens[: min(TOKENS, max(each.tokens for each in question.lengths))], 8)
    if source.pipeline == "vlm":
        return VisionRequest(Turn(QUESTIONS[0], [flat_picture(224, 224)]), max_new_tokens=8)
    if source.pipeline == "whisper":
        return SpeechRequest(clip("weather"))
    query = QUESTIONS[0] if source.pipeline == "reranker" else None
    return EncoderRequest([long_text(TOKENS)], source.encoder_options(), query)


@pytest.mark.tries(
    "transformers reads the checkpoint", "llm", "vlm", "whisper", "embedder", "reranker"
)
def test_reference(subject, sample, pytestconfig):
    """Without a witness this only records the reference, which `check` compares between cells."""
    base = subject.sibling(replace(subject.recipe, adapter=None))
    own = base.reference(sample)
    if not pytestconfig.option.witness:
        note(is_hidden=True)
        return
    with closing(Child(pytestconfig.option.witness)) as child:
        other = child.make(sample.ask(base.witness), Stage.REFERENCE, TIMEOUT)
    if difference := difference_between(other, own):
        summary = f"This transformers reads the checkpoint wrongly, and exports it so. {difference}"
        raise Mismatch(summary, Fault.REFERENCE, output=difference)
    note(word="as one that knows its format")


def difference_between(right, own):
    if isinstance(right, np.ndarray):
        error = np.abs(right - own).max()
        return "" if error <= F32_MARGIN else f"The values differ by up to {error:.3g}."
    try:
        assert_same_text(msgspec.convert(right, list[Row]), Output(own, F32_MARGIN))
    except Mismatch as mismatch:
        return str(mismatch).rpartition("\n  fault:")[0]
    return ""
