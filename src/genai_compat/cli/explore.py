"""`genai-compat explore`"""

import json
import logging
import math
import random
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Option

from genai_compat.cli.options import CellOptions
from genai_compat.environments.leases import lease
from genai_compat.errors import BadInput, CouldNotTest, ExitStatus, suggestion, worst
from genai_compat.explore.expedition import Expedition, Plan, explore
from genai_compat.explore.reporting import Report, Reporter
from genai_compat.explore.spaces import SPACES
from genai_compat.redaction import loggable
from genai_compat.results.format import Outcome
from genai_compat.running.suite import RunPlan
from genai_compat.running.targets import find_targets

log = logging.getLogger(__name__)


def command(
    cell: CellOptions,
    suites: Annotated[
        list[str] | None,
        Option("--suite", metavar="NAME", help=f"{', '.join(SPACES)}. Repeatable."),
    ] = None,
    seconds: Annotated[
        float, Option(metavar="N", help="How long to search in each cell, on each runtime.")
    ] = 60,
    seed: Annotated[
        int | None, Option(metavar="N", min=0, help="Default: a new one, which is printed.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of text.")] = False,
    scripts: Annotated[
        bool, Option(help="Write and try a script for each new finding, in about 30 s each.")
    ] = True,
    out: Annotated[
        Path, Option(metavar="DIR", file_okay=False, help="Where the tests and scripts go.")
    ] = Path("findings"),
) -> int:
    """Search generated requests for faults that no test names. Exits 1 on a new finding."""
    if not 0 < seconds < math.inf:
        raise BadInput(f"--seconds: {seconds:g} is not a number above zero.")
    plan = Plan(
        suites=_suites(suites or list(SPACES)),
        seconds=seconds,
        seed=random.randrange(10**6) if seed is None else seed,
        device=(cell.device or "CPU").upper(),
        ov_config=json.loads(cell.ov_config or "{}"),
    )
    settings = RunPlan(out=out, device=cell.device, ov_config=cell.ov_config).behaviour()
    expeditions, reports, statuses = [], [], []
    with lease() as scratch:
        targets = find_targets(cell.choice())
        # A folder that cannot be made should not show only after an hour's search.
        out.mkdir(parents=True, exist_ok=True)
        for place, runtime in ((each.cell, on) for each in targets for on in each.runtimes):
            reporter = Reporter(place, runtime, settings, out, plan.seed)
            try:
                expeditions.append(explore(place, runtime, plan, scratch, reporter.write_tests))
            except CouldNotTest as error:
                log.error("error: %s", error)
                statuses.append(ExitStatus.COULD_NOT_TEST)
                continue
            reports += reporter.write_all(expeditions[-1].search, with_scripts=scripts)
            statuses.append(_status(expeditions[-1], plan.suites if suites else ()))
    if as_json:
        print(json.dumps(_summary(expeditions, reports, plan.seed), indent=1))
    else:
        print(loggable("\n".join(_lines(expeditions, reports, plan.seed))))
    return worst(statuses)


def _suites(typed: Sequence[str]) -> list[str]:
    suites = {suite.strip().lower() for suite in typed}
    for suite in suites.difference(SPACES):
        hint = suggestion(suite, SPACES)
        raise BadInput(f"--suite: explore searches {', '.join(SPACES)}, and not {suite!r}.{hint}")
    return [suite for suite in SPACES if suite in suites]


def _status(expedition: Expedition, asked_for: Sequence[str]) -> ExitStatus:
    search = expedition.search
    for model, why in expedition.obstacles.items():
        log.warning("%s was left out: %s", model, why)
    if expedition.problem:
        log.error("error: %s", expedition.problem)
    idle = [suite for suite in asked_for if suite not in search.agreeing_suites]
    if search.new:
        return ExitStatus.INCOMPATIBLE
    if idle or not search.agreeing_suites:
        what = " or ".join(idle) or "any suite"
        log.error("error: in %s no answer of %s agreed with a reference.", expedition.name, what)
    if search.unconfirmed:
        log.error(
            "error: in %s a request failed, and passed when it was repeated.", expedition.name
        )
    is_whole = search.agreeing_suites and not (idle or expedition.problem or search.unconfirmed)
    return ExitStatus.OK if is_whole else ExitStatus.COULD_NOT_TEST


def _summary(
    expeditions: Sequence[Expedition], reports: Sequence[Report], seed: int
) -> dict[str, object]:
    outcomes = sum((each.search.outcomes for each in expeditions), Counter[Outcome]())
    unconfirmed = [verdict for each in expeditions for verdict in each.search.unconfirmed]
    return {
        "seed": seed,
        "tried": outcomes.total(),
        "seconds": round(sum(each.seconds for each in expeditions), 1),
        "outcomes": dict(outcomes),
        "findings": msgspec.to_builtins(reports),
        "unconfirmed": msgspec.to_builtins(unconfirmed),
    }


def _lines(
    expeditions: Sequence[Expedition], reports: Sequence[Report], seed: int
) -> Iterator[str]:
    for report in reports:
        if report.known_issue:
            yield f"known: {report.known_issue} ({report.count})\n  rerun: {report.rerun}"
    for report in reports:
        if not report.known_issue:
            yield f"\nNEW {report.outcome} ({report.count}): {report.message}"
            yield f"  rerun:     {report.rerun}"
            yield from [f"  script:    {report.repro}"] * bool(report.repro)
            yield "\n" + textwrap.indent(report.test, "  ")
    for each in expeditions:
        search = each.search
        for verdict in search.unconfirmed:
            yield f"\nNot repeated on a new pipeline: {verdict.outcome} of {verdict.case!r}"
        tally = ", ".join(f"{count} {outcome}" for outcome, count in search.outcomes.most_common())
        yield (
            f"\n{each.name}, --seed {seed}: {search.outcomes.total()} cases in "
            f"{each.seconds:.0f} s ({tally or 'none'}); findings: {len(search.new)} new, "
            f"{len(search.known)} known"
        )
