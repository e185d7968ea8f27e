"""The catalogue of language architectures: how it is derived, and that it has no gap."""

import pytest
from command_line import cli

from genai_compat.matrix.declared import load_matrix
from genai_compat.models import overrides
from genai_compat.models.architectures import BY_TYPE
from genai_compat.models.registry import bundled
from genai_compat.models.trait_variants import CONTROLS
from genai_compat.running.cataloguing import derived, faults
from genai_compat.running.surveys import ConfigClass, Survey

CELLS = [("4.40.2", "1.25.2"), ("4.57.6", "2.0.0"), ("5.5.0", "2.4.0")]
DEFAULTS = {"hidden_size": 4096, "sliding_window": 512, "vocab_size": 32000, "mlp_bias": False}


def catalogue(defaults=DEFAULTS, releases=("4.57.6", "5.5.0"), bounds=("4.57", "5.3.0")):
    new = {"new": ConfigClass("new", defaults, scales_rope=False, is_causal=True)}
    exporters = {"1.25.2": {}, "2.0.0": {"new": (None, None)}, "2.4.0": {"new": bounds}}
    classes = {release: new if release in releases else {} for release, _ in CELLS}
    return derived(Survey(exporters, classes), CELLS)


def gaps(found):
    return [fault for fault in faults(found, []) if "the cell of" not in fault]


def test_the_committed_catalogue_covers_the_matrix():
    done = cli("catalogue", "--check")
    assert done.returncode == 0, done.stderr


def test_a_cell_that_was_not_read_is_a_fault():
    (fault,) = faults(bundled(), [*load_matrix(None).cells[1:], *load_matrix(None).exporters])
    assert "transformers 4.40.2" in fault


def test_a_new_type_gets_a_recipe():
    found = catalogue()
    config = {"model_type": "new", "hidden_size": 64, "sliding_window": 16}
    assert (found.types["new"].config, gaps(found)) == (config, [])


def test_a_type_with_an_unknown_size_has_neither_recipe_nor_reason():
    (fault,) = gaps(catalogue(DEFAULTS | {"latent_dim": 2048}))
    assert "new has neither" in fault
    assert "latent_dim" in fault


@pytest.mark.parametrize(
    ("releases", "reason"), [((), "remote code"), (("5.5.0",), "no cell has both")]
)
def test_a_type_that_cannot_run_gets_a_reason(releases, reason):
    assert reason in catalogue(releases=releases).types["new"].reason


@pytest.mark.parametrize(
    ("transformers", "exporter", "needs"),
    [
        ("4.56.2", "2.0.0", ["transformers>=4.57"]),
        ("4.57.6", "1.25.2", ["optimum-intel>1.25.2"]),
        ("5.5.0", "2.0.0", []),
        ("5.3.0", "2.4.0", []),
        ("5.4.0", "2.1.0", ["transformers<=5.3.0"]),
        ("5.4.0", "3.0.0", ["transformers<=5.3.0"]),
    ],
)
def test_the_range_follows_from_both_libraries(transformers, exporter, needs):
    versions = {"transformers": transformers, "optimum-intel": exporter}
    assert [each.needs for each in catalogue().limits("new") if each.rules_out(versions)] == needs


def test_no_override_is_idle():
    traits = {(recipe.name, trait) for recipe, controls in CONTROLS.items() for trait in controls}
    assert {*overrides.OVERRIDES, *overrides.LIMITS} <= BY_TYPE.keys()
    assert {name for name, _ in overrides.LEFT_OUT_TRAITS} <= BY_TYPE.keys()
    assert overrides.REASONS.keys() <= bundled().types.keys()
    for name, trait in overrides.TRAIT_OVERRIDES:
        stem = BY_TYPE[name].name
        assert {(f"{stem}-traits", trait), (f"{stem}-{trait}", trait)} & traits
