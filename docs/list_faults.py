"""Writes open-faults.md, and its summary in compatibility.md, from the known-issue files.

Usage: python docs/list_faults.py RESULTS

The results only choose each fault's reproducer: a test that really failed with it.
"""

import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace
from packaging.requirements import Requirement

from genai_compat.cli.known import conditions, installations
from genai_compat.cli.options import CellOptions
from genai_compat.known.issues import Installation, KnownIssue, applicable, load
from genai_compat.matrix.declared import load_matrix
from genai_compat.report.document import grouped
from genai_compat.results.format import Outcome
from genai_compat.results.runs import Run, read_runs, require_some, version_order

DOCS = Path(__file__).parent
# A fault belongs to the first area that is found in its traits or its first test.
# "^models" finds a fault that names models.
AREAS = {
    "GGUF files": "gguf",
    "Image and video generation": "tests/image/",
    "Text to speech": "tests/speech/",
    "Speech recognition": "tests/whisper/",
    "Vision-language models": "tests/vlm/",
    "Embeddings and reranking": "tests/wwb/",
    "Chat templates": "test_chat_templates",
    "Tokenizers": "test_tokenizer",
    "Language architectures": r"^models|sliding|rope-|experts|test_(greedy|graph|lengths)|llm/\*",
    "Batches and the KV cache": "test_(running_batch|lossy_cache)",
    "Chats, streams and parsers": "test_(sequences|chat|parsers|results|stream)",
    "Generation options": "",
}
BOUNDS = {">=": "from", ">": "after", "<": "before", "<=": "up to", "==": "", "!=": "except"}
# How the reason begins where an entry is another symptom of another entry's fault.
SAME_FAULT = re.compile(r"The (?:faults?|export) of ([\w-]+)")
SUMMARY = re.compile(r"(?s)(?<=<!-- list_faults.py begins -->\n).*(?=<!-- list_faults.py ends -->)")


def newest_cell() -> tuple[str, Installation]:
    newest = max((cell.mix.transformers for cell in load_matrix(None).cells), key=version_order)
    [found] = installations(CellOptions(transformers=[newest])).items()
    return found


def open_faults(issues: Sequence[KnownIssue], newest: Installation) -> list[KnownIssue]:
    anywhere = [replace(issue, platform=None, cpu_feature=None, device=None) for issue in issues]
    names = {issue.name for issue in applicable(anywhere, newest)}
    return [issue for issue in issues if issue.name in names and _original(issue) not in names]


def _original(issue: KnownIssue) -> str | None:
    found = SAME_FAULT.match(issue.reason)
    return found[1] if found else None


def by_area(faults: Sequence[KnownIssue]) -> dict[str, list[KnownIssue]]:
    def area_of(fault: KnownIssue) -> str:
        text = " ".join([*["models"] * bool(fault.models), *fault.traits, *fault.tests[:1]])
        return next(area for area, pattern in AREAS.items() if re.search(pattern, text))

    return dict(sorted(grouped(faults, area_of).items()))


def reproducers(runs: Sequence[Run]) -> dict[str, str]:
    """For each known issue, the commands for its quickest test in the newest cell that has one."""
    found = {}
    for run in (run for run in runs if not (run.result.runtime or run.result.overrides)):
        known = (test for test in run.result.tests if test.outcome is Outcome.KNOWN)
        for name, tests in grouped(known, lambda test: str(test.known_issue)).items():
            # Timings vary from run to run, and the page should not.
            test = min(tests, key=lambda test: (round(test.seconds), test.id))
            found[name] = (
                f"{run.result.rerun} -- {shlex.quote(test.id)}; "
                f"genai-compat repro results {name} --out repro.py"
            )
    return found


def range_of(fault: KnownIssue) -> str:
    sides = {"exports made with": fault.exporter, "runs on": fault.runtime}
    parts = [f"{side} {', '.join(map(_in_words, needs))}" for side, needs in sides.items() if needs]
    return "; ".join(parts) or "every declared release"


def _in_words(requirement: str) -> str:
    parsed = Requirement(requirement)
    bounds = sorted(parsed.specifier, key=lambda bound: version_order(bound.version))
    words = [f"{BOUNDS.get(each.operator, each.operator)} {each.version}" for each in bounds]
    return f"{parsed.name} {' and '.join(map(str.strip, words))}"


def escaped(text: str) -> str:
    """A reason may have code in backticks. The rest of it is plain text."""
    markup = r"`[^`]+`|([\\<*\[$&~]|(?<![^\W_])_|_(?![^\W_]))"
    return re.sub(markup, lambda found: "\\" + found[1] if found[1] else found[0], text)


def entry(fault: KnownIssue, command: str | None) -> str:
    needs = f" Needs: {', '.join(conditions(fault))}." if conditions(fault) else ""
    link = f" [Upstream]({fault.link})." if fault.link else ""
    lines = [
        f"**{fault.name}** ({fault.outcome}): {escaped(fault.reason)}{link}",
        f"- Range: {escaped(range_of(fault))}.{escaped(needs)}",
        f"- Remedy: {escaped(fault.remedy or 'None is known.')}",
        f"- `{command}`" if command else "- No reproducer: no test of the given runs showed it.",
    ]
    return "\n".join(lines)


def page(cell: str, areas: dict[str, list[KnownIssue]], commands: dict[str, str]) -> Iterator[str]:
    yield "# Open upstream faults"
    yield (
        f"These faults are still in the newest cell: {cell}.\n"
        "Each has its cause, its range, its remedy and the command that writes its "
        "[reproducer](repro.md).\n[Compatibility](compatibility.md#open-upstream-faults) has an "
        "index, and says how this page is generated."
    )
    yield (
        "A *mismatch* is an answer or a behaviour that differs from the expected one. "
        '"Needs" lists the models, backends and options that bring the fault out.'
    )
    for area, faults in areas.items():
        yield f"## {area}"
        yield from (entry(fault, commands.get(fault.name)) for fault in faults)


def summary(cell: str, areas: dict[str, list[KnownIssue]]) -> Iterator[str]:
    yield f"{sum(map(len, areas.values()))} faults are still in the newest cell: {cell}.\n"
    yield "| Area | Mismatches | Errors | Crashes and hangs | With no remedy |"
    yield "|---|---|---|---|---|"
    for area, faults in areas.items():
        kinds = [("mismatch",), ("error",), ("crash", "timeout")]
        counts = [sum(fault.outcome in kind for fault in faults) for kind in kinds]
        counts.append(sum(not fault.remedy for fault in faults))
        anchor = area.lower().replace(",", "").replace(" ", "-")
        yield f"| [{area}](open-faults.md#{anchor}) | {' | '.join(map(str, counts))} |"


def main(results: Path, docs: Path = DOCS) -> None:
    commands = reproducers(require_some(read_runs(results), results))
    cell, newest = newest_cell()
    faults = open_faults(load(), newest)
    areas = by_area(faults)
    text = "\n\n".join(page(cell, areas, commands))
    (docs / "open-faults.md").write_text(text + "\n", encoding="utf-8")
    index = docs / "compatibility.md"
    before, after = SUMMARY.split(index.read_text(encoding="utf-8"))
    index.write_text("\n".join([before, *summary(cell, areas), "", after]), encoding="utf-8")
    unseen = [fault.name for fault in faults if fault.name not in commands]
    print(f"{len(faults)} open faults. Without a reproducer: {', '.join(unseen) or 'none'}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
