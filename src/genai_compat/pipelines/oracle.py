"""The part of a pipeline's space that runs in a cell. `searching.py` has the rest."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Generic

from genai_compat.compare.mismatch import Mismatch
from genai_compat.models.recipe import Recipe
from genai_compat.pipelines import folders
from genai_compat.pipelines.searching import C, KnownFault
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.session import Stages


class Oracle(Generic[C]):
    """Judges GenAI's answers. One is made for each case, and also judges that case's variants."""

    case_type: type[C]
    recipes: Sequence[Recipe]
    known_faults: Sequence[KnownFault[C]] = ()

    def __init__(self, stages: Stages) -> None:
        self.stages = stages

    def check(self, case: C) -> None:
        """Asks GenAI and the reference, and raises `Mismatch` or `StageFailure`."""
        raise NotImplementedError

    def prepare(self, case: C) -> None:
        """Makes what a plain case needs, before the search's time runs."""
        recipe = next(each for each in self.recipes if each.name == case.model)
        folders.export_of(recipe, self.stages.artifacts).fetch()

    def check_after_earlier(self, case: C) -> None:
        for earlier in case.before:
            with suppress(Mismatch, StageFailure):
                self.check(earlier)
        self.check(case)

    def check_for_report(self, case: C) -> None:
        """The last check of a new failure, which may take longer to say more."""
        self.check_after_earlier(case)

    def settled(self, case: C) -> C:
        """The case with real values in place of any that stand for them."""
        return case

    def nudged(self, case: C, mismatch: Mismatch) -> Sequence[C]:
        """The mismatch is a tie if one of these passes."""
        return ()

    @staticmethod
    def releases_needed(case: C) -> dict[str, str]:
        """The GenAI release that brought each part of the case that not all releases have."""
        return {}
