"""Setting GenAI's output against a reference. A comparison needs only stored data."""

from genai_compat.compare.cases import assert_same_answers
from genai_compat.compare.evidence import note
from genai_compat.compare.labelled import assert_same_cases
from genai_compat.compare.pictures import assert_pictures_differ, assert_same_pictures
from genai_compat.compare.text import assert_same_text
from genai_compat.compare.timestamps import assert_same_segments
from genai_compat.compare.tokens import assert_same_tokens
from genai_compat.compare.values import assert_close, assert_differs, assert_equal

__all__ = [
    "assert_close",
    "assert_differs",
    "assert_equal",
    "assert_pictures_differ",
    "assert_same_answers",
    "assert_same_cases",
    "assert_same_pictures",
    "assert_same_segments",
    "assert_same_text",
    "assert_same_tokens",
    "note",
]
