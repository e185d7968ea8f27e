"""Sequences of calls on one pipeline, and what each call must answer whatever came before it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import cycle
from typing import Any

import msgspec

from genai_compat.compare import assert_same_cases
from genai_compat.compare.outputs import Reference, Row
from genai_compat.pipelines.subject import Subject
from genai_compat.stages.backends import Backend
from genai_compat.stages.workers import genai_moves

_PROMPTS = ("Name a fruit.", "Why?", "Once upon a time there was a king who had")
# An answer that a streamer is to end must still be going on by then.
ENDLESS = {"max_new_tokens": 400, "ignore_eos": True}


@dataclass(frozen=True)
class Move:
    """One call on a pipeline."""

    entry: str = "text"
    """"start_chat", "finish_chat", or what `generate` is given: "text", "list", "tensor",
    "tokenized", "history", "image" (text with the argument `image`) or "audio"."""
    options: Mapping[str, Any] = field(default_factory=dict)
    options_as: str = "config"
    """"config", "keywords", or "default" for `set_generation_config`."""
    streamer: str = ""
    """What it replies to each chunk: "RUNNING", "STOP", "CANCEL", or "raise"."""
    raises: bool = False
    media: tuple[str, ...] = ()
    rows: int = 1
    """How many prompts it is given, if it names none."""
    prompts: tuple[str, ...] | None = None
    label: str = ""

    @property
    def answers(self) -> bool:
        """Whether it gives a whole answer, which a chat then keeps."""
        is_whole = self.streamer in ("", "RUNNING") and not self.raises
        return is_whole and not self.entry.endswith("_chat")


START, FINISH = Move("start_chat", prompts=()), Move("finish_chat", prompts=())
Alphabet = Mapping[str, Sequence[Move]]
"""Named steps, of one or more moves each."""


@dataclass(frozen=True)
class Chat:
    system: str = ""
    turns: tuple[tuple[Move, str], ...] = ()
    """Each move that it has kept, with the right answer."""


Oracle = Callable[[Move, Chat | None], Reference]
"""The right rows for a move, in this chat or outside any."""


def walk(alphabet: Alphabet, name: str) -> list[Move]:
    """This step before and after itself and each earlier one. The first step is the probe.

    Over all names that gives every ordered pair. A step with a fault of its own spoils only the
    tests of later steps, so such steps go last.
    """
    probe, names = next(iter(alphabet)), []
    for other in _up_to(alphabet, name):
        if any(move.answers for each in (name, other) for move in alphabet[each]):
            names += [name, other]
        else:
            names += [name, other, probe, other, name, probe]
    # A pipeline that was left in a chat shows that only in its second answer.
    names += [probe, probe]
    steps = zip(["the start", *names], names, strict=False)
    return [move for last, each in steps for move in _labelled(alphabet[each], f"{last}, {each}")]


def chats(alphabet: Alphabet, name: str) -> list[Move]:
    """A chat for each pair of `walk`, with the probe before and after the pair."""
    probe, moves = next(iter(alphabet.values())), []
    for other in _up_to(alphabet, name):
        for first, second in dict.fromkeys([(name, other), (other, name)]):
            chat = [START, *probe, *alphabet[first], *alphabet[second], *probe, FINISH]
            moves += _prompted(_labelled(chat, f"{first}, {second}"))
    return moves


def assert_each_answer_is_right(
    subject: Subject,
    backend: Backend,
    moves: Sequence[Move],
    oracle: Oracle,
    options: Mapping[str, Any],
    media: Mapping[str, object] | None = None,
) -> None:
    """Makes the moves on one pipeline. Each has these `options` unless it says otherwise."""
    moves = [
        replace(move, options={**options, **move.options}, label=f"move {index} ({move.label})")
        for index, move in enumerate(_prompted(moves))
    ]
    expected = dict(_expected(moves, oracle))
    try:
        answers = subject.on_shared_pipeline(
            genai_moves.play, list(map(asdict, moves)), dict(media or {}), backend=backend
        )
        actual = {
            label: row
            for move, rows in zip(moves, msgspec.convert(answers, list[list[Row]]), strict=True)
            if move.answers or move.raises
            for label, row in _by_label(move, rows)
        }
        assert_same_cases(expected, actual)
    except Exception:
        # Whatever went wrong is not to show in the next test.
        subject.stages.runtime.mark_changed()
        raise


def _expected(moves: Sequence[Move], oracle: Oracle) -> Iterator[tuple[str, Row]]:
    """A new chat forgets the old one. A turn that is cancelled or fails leaves no trace."""
    chat, asked = None, dict[str, Reference]()
    for move in moves:
        if move.entry.endswith("_chat"):
            chat = Chat("".join(move.prompts or ())) if move.entry == START.entry else None
        elif move.raises:
            yield move.label, Row("raised")
        elif move.answers:
            plain = Move(
                "history" if move.entry == "history" else "text",
                move.options,
                media=move.media,
                prompts=move.prompts,
            )
            if (key := repr((plain, chat))) not in asked:
                asked[key] = oracle(plain, chat)
            yield from _by_label(move, asked[key])
            if chat:
                chat = replace(chat, turns=(*chat.turns, (plain, asked[key][0].text)))


def _up_to(alphabet: Alphabet, name: str) -> list[str]:
    names = list(alphabet)
    return names[: names.index(name) + 1]


def _labelled(moves: Sequence[Move], label: str) -> list[Move]:
    return [replace(move, label=label) for move in moves]


def _prompted(moves: Sequence[Move]) -> list[Move]:
    """Neighbours get different prompts, so that one cannot pass with the other's answer."""
    prompts = cycle(_PROMPTS)
    return [
        replace(move, prompts=tuple(next(prompts) for _ in range(move.rows)))
        if move.prompts is None
        else move
        for move in moves
    ]


def _by_label(move: Move, rows: Sequence[Row]) -> Iterator[tuple[str, Row]]:
    for index, row in enumerate(rows):
        yield move.label + (f", row {index}" if index else ""), row
