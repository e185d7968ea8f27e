"""One error annotation of GitHub Actions for each cause."""

from collections.abc import Sequence

from genai_compat.report.document import Places, counted, printable
from genai_compat.report.overview import causes_where, gaps
from genai_compat.results.runs import Run
from genai_compat.results.verdict import is_incompatibility

# Actions shows no more than this for one step.
_MOST = 10


def render(runs: Sequence[Run]) -> str:
    places = Places(runs)
    notes = [("Could not test", f"{why} [{where}]") for why, where in gaps(runs)]
    notes += [
        (
            counted(len(cause.occurrences), "failing test"),
            f"{cause.description} [{places(cause.runs)}] First: {cause.example[1].id}",
        )
        for cause in causes_where(is_incompatibility, runs)
    ]
    if len(notes) > _MOST:
        notes[_MOST - 1 :] = [("More causes", f"The report has {len(notes) - _MOST + 1} more.")]
    # A title holds only the product's own words. `printable` leaves a message no line break.
    return "".join(
        f"::error title={title.replace(',', '')}::{printable(message).replace('%', '%25')}\n"
        for title, message in notes
    )
