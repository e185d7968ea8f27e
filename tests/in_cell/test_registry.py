"""The catalogue says what this cell's exporter really registers."""

from genai_compat.models.registry import bundled
from genai_compat.results.format import Stage
from genai_compat.stages.calls import call
from genai_compat.stages.workers import installed, registry_survey


def test_each_registered_type_has_its_entry(stages):
    registered = stages.artifacts.answer(Stage.EXPORT, call(registry_survey.registered))
    types, exporter = bundled().types, installed.versions()["optimum-intel"]
    assert registered.keys() - types.keys() == set(), "Run `genai-compat catalogue`."
    recorded = {name: each.exporters.get(exporter) for name, each in types.items() if each.config}
    assert recorded == {name: registered.get(name) and (*registered[name],) for name in recorded}
