"""A generated sequence as a child returns it. `compare.outputs.Row` says what the fields mean."""

from typing import TypedDict


class RivalData(TypedDict):
    token: int
    gap: float
    text: str


class StepData(TypedDict):
    offset: int
    text: str
    rivals: list[RivalData]


class SegmentData(TypedDict):
    start: float
    end: float
    text: str


class RowData(TypedDict, total=False):
    text: str
    tokens: list[int]
    prompt_tokens: list[int]
    score: float | None
    score_rounding: float
    is_beam: bool
    steps: list[StepData]
    end_tokens: list[int]
    segments: list[SegmentData]
    chunks: list[str]
    passes: int
