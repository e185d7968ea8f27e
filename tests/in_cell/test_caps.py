"""A recipe's upper bound hides tests, so the exporter must really refuse what lies beyond it."""

import pytest

from genai_compat.models.architectures import EVERY_ARCHITECTURE
from genai_compat.models.tiny_vlms import VLMS
from genai_compat.pipelines.folders import export_of
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.workers import installed

VERSIONS = installed.versions()
CAPPED = [
    pytest.param(recipe, limit, id=recipe.name)
    for recipe in (*EVERY_ARCHITECTURE, *VLMS)
    for limit in recipe.limits
    if limit.is_cap and limit.rules_out(VERSIONS)
]


@pytest.mark.parametrize(("capped", "limit"), CAPPED)
def test_the_reason_is_in_the_exporters_own_words(stages, capped, limit):
    with pytest.raises(StageFailure) as refusal:
        export_of(capped, stages.artifacts).fetch()
    assert limit.reason.partition(": ")[2] in str(refusal.value)
