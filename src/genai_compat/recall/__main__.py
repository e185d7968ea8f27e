"""Replays the shipped faults and prints the recall. `nox -s field` starts this."""

import argparse
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path

from genai_compat.errors import BadInput, CompatError, ExitStatus, suggestion
from genai_compat.recall.shipped import FOLDER, ChosenTest, ShippedFault, load_faults
from genai_compat.results import storage
from genai_compat.results.format import Record
from genai_compat.results.verdict import could_not_test


class Replayed(StrEnum):
    CAUGHT = "caught"
    MISSED = "missed"
    REFUTED = "REFUTED"
    """The entry names a test, which does not behave as the entry says."""
    UNTESTED = "UNTESTED"


def chosen(
    files: Mapping[str, list[ShippedFault]], words: Sequence[str]
) -> dict[str, list[ShippedFault]]:
    """The faults with one of these names, fixes or files; all of them if there is no word."""

    def names(stem: str, fault: ShippedFault) -> set[str]:
        return {stem, fault.name, fault.fix, fault.fix.partition("#")[2]}

    known = {name for stem in files for fault in files[stem] for name in names(stem, fault)}
    for word in words:
        if word not in known:
            raise BadInput(f"No shipped fault is called {word!r}.{suggestion(word, known)}")
    wanted = set(words) or known
    kept = {stem: [each for each in files[stem] if names(stem, each) & wanted] for stem in files}
    return {stem: faults for stem, faults in kept.items() if faults}


def run_trials(trials: Iterable[ChosenTest]) -> dict[ChosenTest, Record]:
    """Trials with the same cell and runtime share one run."""
    groups = defaultdict(list)
    for trial in dict.fromkeys(trials):
        groups[trial.options].append(trial.test)
    return {
        ChosenTest(options, record.id): record
        for options, tests in sorted(groups.items())
        for record in _run(options, tests)
    }


def _run(options: Sequence[str], tests: Sequence[str]) -> list[Record]:
    print(f"Running {len(tests)} with {shlex.join(options)}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "genai_compat", "run", "--no-known-issues", f"--out={out}"]
        done = subprocess.run([*command, *options, "--", *tests], capture_output=True, check=False)
        results = [storage.load(path) for path in Path(out).glob("*.json")]
    if len(results) > 1:
        raise BadInput(f"{shlex.join(options)} must choose one cell and one runtime.")
    if done.returncode not in (ExitStatus.OK, ExitStatus.INCOMPATIBLE):
        sys.stderr.buffer.write(done.stdout + done.stderr)
    return [record for result in results for record in result.tests]


def judge(fault: ShippedFault, records: Mapping[ChosenTest, Record]) -> tuple[Replayed, str]:
    """The finding, with the test that catches the fault or with what went wrong."""
    if fault.replay is None:
        return Replayed.MISSED, fault.symptom
    for trial in fault.trials:
        if trial not in records or could_not_test(records[trial]):
            return Replayed.UNTESTED, f"{trial.test} did not run with {shlex.join(trial.options)}"
    if objection := fault.replay.objection(*(records[trial] for trial in fault.trials)):
        return Replayed.REFUTED, objection
    return Replayed.CAUGHT, fault.replay.test


def report(
    files: Mapping[str, list[ShippedFault]], records: Mapping[ChosenTest, Record]
) -> ExitStatus:
    findings = []
    for stem, faults in files.items():
        judged = [judge(fault, records) for fault in faults]
        findings += [finding for finding, _ in judged]
        print(f"\n{stem}: {_recall(findings[-len(faults) :])}")
        for fault, (finding, detail) in zip(faults, judged, strict=True):
            print(f"  {finding:8} {fault.fix:14} {fault.name}: {detail}")
    print(f"\nRecall: {_recall(findings)}")
    if Replayed.REFUTED in findings:
        return ExitStatus.INCOMPATIBLE
    return ExitStatus.COULD_NOT_TEST if Replayed.UNTESTED in findings else ExitStatus.OK


def _recall(findings: Sequence[Replayed]) -> str:
    caught = findings.count(Replayed.CAUGHT)
    return f"{caught} of {len(findings)} caught ({caught / len(findings):.0%})"


def main(arguments: Sequence[str] | None = None) -> ExitStatus:
    parser = argparse.ArgumentParser(prog="nox -s field --", description=__doc__)
    parser.add_argument("words", nargs="*", metavar="FAULT", help="a name, a fix or a file's stem")
    parser.add_argument("--faults", type=Path, default=FOLDER, metavar="DIR")
    given = parser.parse_args(arguments)
    try:
        files = chosen(load_faults(given.faults), given.words)
        trials = (trial for faults in files.values() for fault in faults for trial in fault.trials)
        return report(files, run_trials(trials))
    except CompatError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.status


if __name__ == "__main__":
    sys.exit(main())
