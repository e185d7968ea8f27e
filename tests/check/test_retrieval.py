"""Embeddings and reranking scores, pooled and cut as the model's own files say."""

import numpy as np
import pytest

from genai_compat.compare import assert_close, note
from genai_compat.compare.drift import assert_close_as_rounded
from genai_compat.samples.questions import QUESTIONS
from genai_compat.samples.texts import long_text
from genai_compat.subjects import EncoderRequest

# Of the largest value. The MiniLM models are within a tenth of it.
TOLERANCE = 1e-4
BATCH = 16


def texts(question):
    """The sky is in two of them, so that a reranker's scores are not all near zero."""
    usual = [*QUESTIONS, "Air scatters blue light.", "The sky was grey."]
    own = question.inputs.prompts
    longer = [long_text(question.source.truncation * 8 // 5)]
    return {"yours" if own else "questions": [*(own or usual), *longer]}


@pytest.mark.tries("texts in batches", "embedder", "reranker")
@pytest.mark.as_used
@pytest.mark.each("group", texts)
def test_values(encoder, backend, group, question, is_exact):
    source = question.source
    note(case=f"{len(group) - 1} of unequal lengths, and one of over {source.truncation} tokens")
    query = group[0] if source.pipeline == "reranker" else None
    batches = [group[start : start + BATCH] for start in range(0, len(group), BATCH)]
    requests = [EncoderRequest(batch, source.encoder_options(), query) for batch in batches]
    if is_exact:
        for request in requests:
            expected = encoder.reference(request)
            tolerance = TOLERANCE * max(1, np.abs(expected).max())
            assert_close(expected, encoder.genai(request, backend), tolerance)
        return
    sides = [
        (encoder.reference(each), encoder.rounded(each), encoder.genai(each, backend))
        for each in requests
    ]
    assert_close_as_rounded(*map(np.concatenate, zip(*sides, strict=True)))
