"""Runs targets one after another, or several side by side."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from multiprocessing.pool import ThreadPool

from msgspec.structs import replace

from genai_compat.environments.leases import lease
from genai_compat.environments.processes import Output, written
from genai_compat.errors import ExitStatus
from genai_compat.matrix.cells import Target
from genai_compat.results.verdict import as_grid
from genai_compat.running.suite import Execution, RunPlan, run_suite, with_result
from genai_compat.running.workers import claimed_workers, cores, possible_workers

_THREAD_COUNTS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS")


def run_targets(targets: Sequence[Target], settings: RunPlan, jobs: int) -> Iterator[Execution]:
    """A cell's runtimes take turns, so the first makes the exports and the others find them."""
    jobs = min(jobs, len(targets))
    is_split = _can_be_split(targets, settings)
    workers = claimed_workers(jobs) if is_split else nullcontext(1)
    settings = replace(settings, loads_ahead=not is_split and possible_workers(jobs) > 1)
    with lease() as scratch, workers as count:
        for name in _THREAD_COUNTS if jobs * count > 1 else ():
            # Each torch would otherwise take every core, and spin while it waits for the others.
            os.environ.setdefault(name, str(max(1, cores() // (jobs * count))))
        shared = scratch if len(targets) > 1 else None
        yield from _run_all(targets, replace(settings, shared_answers=shared, workers=count), jobs)


def _can_be_split(targets: Sequence[Target], settings: RunPlan) -> bool:
    """Hand-picked tests are too few to repay it, and a user's own may rely on their order."""
    return not (settings.pytest_arguments or any(target.cell.tests for target in targets))


def _run_all(targets: Sequence[Target], settings: RunPlan, jobs: int) -> Iterator[Execution]:
    if jobs == 1:
        for target in targets:
            yield from _run(target, settings, None)
        return
    # Unlike an executor's, this pool's threads do not hold up the exit after Ctrl-C.
    with ThreadPool(jobs) as pool:
        for runs, printed in pool.imap_unordered(lambda each: _buffered(each, settings), targets):
            sys.stdout.write(printed)
            sys.stdout.flush()
            yield from runs


def _run(target: Target, settings: RunPlan, output: Output) -> Iterator[Execution]:
    runs = []
    for runtime in target.runtimes:
        runs.append(run_suite(target.cell, runtime, settings, output))
        if runs[-1].status is ExitStatus.BAD_USAGE:
            break  # Every other runtime would refuse the same arguments.
    marked = iter(as_grid([run.result for run in runs if run.result]))
    for run in runs:
        result = next(marked) if run.result else None
        yield with_result(run, result, settings.out) if result and result.compared_on else run


def _buffered(target: Target, settings: RunPlan) -> tuple[list[Execution], str]:
    with tempfile.TemporaryFile() as output:
        return list(_run(target, settings, output)), written(output)
