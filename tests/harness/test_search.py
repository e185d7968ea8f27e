"""The pure searches, against trying everything."""

from itertools import combinations
from math import ceil, log2

from hypothesis import given, settings
from hypothesis import strategies as st

from genai_compat.bisecting.bisection import ProbeVerdict, bisect, boundaries
from genai_compat.bisecting.subsets import causes, closure, minimal

GOOD, BAD, SKIP = ProbeVerdict
NAMES = "abcdefgh"
anywhere = settings(deadline=None, database=None)
names = st.frozensets(st.sampled_from(NAMES), min_size=1, max_size=3)
links = st.dictionaries(st.sampled_from(NAMES), names, max_size=4)
ends = st.permutations([GOOD, BAD])


def bisected(row):
    asked = []

    def probe(position, left):
        asked.append((position, left))
        return row[position]

    return bisect(len(row), row[0], probe), asked


@anywhere
@given(ends, st.lists(st.sampled_from(ProbeVerdict), max_size=40))
def test_any_row_gives_a_change_that_a_scan_finds_too(ends, inner):
    row = [ends[0], *inner, ends[1]]
    found, asked = bisected(row)
    assert found in boundaries(row)
    assert (row[found.before], row[found.after]) == tuple(ends)
    assert len(asked) == len(dict(asked))


@anywhere
@given(ends, st.lists(st.booleans(), max_size=20), st.lists(st.booleans(), max_size=20))
def test_one_change_is_found_as_closely_as_the_skips_allow(ends, early, late):
    old, new = ends
    row = [old, *(SKIP if s else old for s in early), *(SKIP if s else new for s in late), new]
    last_old = max(position for position, verdict in enumerate(row) if verdict is old)
    assert [bisected(row)[0]] == boundaries(row) == [(last_old, row.index(new))]


@anywhere
@given(st.integers(1, 300), st.integers(1, 300))
def test_without_skips_the_probes_are_logarithmic_and_as_announced(good, bad):
    _, asked = bisected([GOOD] * good + [BAD] * bad)
    assert len(asked) <= ceil(log2(good + bad))
    assert all(len(asked) - number <= left for number, (_, left) in enumerate(asked, 1))


@anywhere
@given(names)
def test_one_cause_is_found_exactly(cause):
    assert list(causes(NAMES, {}, cause.issubset)) == [cause]


@anywhere
@given(st.sampled_from(NAMES), links)
def test_a_dependency_is_blamed_and_not_what_drags_it_along(culprit, links):
    assert list(causes(NAMES, links, lambda some: culprit in some)) == [closure([culprit], links)]


@anywhere
@given(st.lists(names, min_size=1, max_size=3), st.lists(st.tuples(names, names)), links)
def test_with_skips_the_answer_was_seen_to_fail_and_has_nothing_spare(faults, clashes, links):
    def is_bad(some):
        assert some == closure(some, links)
        skipped = any(made <= some and not missing <= some for made, missing in clashes)
        return not skipped and any(fault <= some for fault in faults)

    every = (frozenset(each) for size in range(9) for each in combinations(NAMES, size))
    failing = {some for some in every if is_bad(closure(some, links))}
    found = minimal(NAMES, links, is_bad)
    assert found in failing
    assert not any(found - {name} in failing for name in found)


def test_a_second_cause_is_found_too():
    found = causes(NAMES, {}, lambda some: {"a", "b"} <= some or "h" in some)
    assert list(found) == [{"a", "b"}, {"h"}]
