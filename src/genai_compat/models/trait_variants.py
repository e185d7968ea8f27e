"""Variants that turn on what real checkpoints have and a default config leaves off.

An export is dear, so one variant holds all the traits of an architecture that go together.
"""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from genai_compat.models.architectures import BY_TYPE, balanced, config_of
from genai_compat.models.overrides import LEFT_OUT_TRAITS, TRAIT_OVERRIDES, WITHOUT_VARIANT
from genai_compat.models.recipe import Edited, Limit, Recipe
from genai_compat.models.registry import Switch, bundled
from genai_compat.models.rope_scalings import FURTHER_KINDS, KINDS, LATER_KINDS, OWN_SCALINGS
from genai_compat.models.shrinking import SLIDING_WINDOW, SWITCHES
from genai_compat.models.weight_edits import save_in_bf16

_NO_WINDOW = 1024
# Low enough to bite: the logits and the projections of a tiny model spread by about 2.4.
_CAP = 4.0
_IN_QUICK_TIER = ("llama-traits",)


@dataclass(frozen=True)
class Trait:
    name: str
    on: Mapping[str, Any]
    """The fields of config.json that turn it on."""
    since: str | None = None
    """The transformers that brought it to this architecture. Earlier ones ignore the fields."""
    off: Mapping[str, Any] = field(default_factory=dict)
    """What turns it off, where the architecture has it by default."""

    @property
    def limits(self) -> tuple[Limit, ...]:
        reason = f"this architecture has {self.name} from transformers {self.since}"
        return (Limit(f"transformers>={self.since}", reason),) if self.since else ()


def _traits(name: str) -> list[Trait]:
    switches = bundled().types[name].switches
    found = [*_windows(name, switches), *_flags(switches), *_rope(name, switches), _tying(name)]
    return _overridden(name, found)


def _overridden(name: str, found: Iterable[Trait]) -> list[Trait]:
    return [
        replace(trait, on={**trait.on, **TRAIT_OVERRIDES.get((name, trait.name), {})})
        for trait in found
        if (name, trait.name) not in LEFT_OUT_TRAITS
    ]


def _windows(name: str, switches: Mapping[str, Switch]) -> Iterator[Trait]:
    config = config_of(BY_TYPE[name])
    for key in SWITCHES["window"]:
        if key in config:
            yield Trait("window", {}, off={key: _NO_WINDOW})
            return
    if switch := switches.get("sliding_window"):
        optional = {"use_sliding_window": True} if "use_sliding_window" in switches else {}
        yield Trait("window", {"sliding_window": SLIDING_WINDOW, **optional}, switch.since)


def _flags(switches: Mapping[str, Switch]) -> Iterator[Trait]:
    for key, switch in switches.items():
        if key in SWITCHES["soft-cap"]:
            yield Trait("soft-cap", {key: _CAP}, switch.since)
        elif key in SWITCHES["biases"] and not switch.default:
            yield Trait(key, {key: True}, switch.since)


def _tying(name: str) -> Trait:
    """The recipe of the architecture has it one way, so the variant has it the other."""
    key, switches = "tie_word_embeddings", bundled().types[name].switches
    return Trait("tying", {key: not config_of(BY_TYPE[name]).get(key, switches[key].default)})


def _rope(name: str, switches: Mapping[str, Switch]) -> Iterator[Trait]:
    """One kind that does not change with the length. transformers has one code for them all."""
    if switch := switches.get("rope_scaling"):
        # Releases from before that code know only linear scaling, and refuse the others.
        kind = "linear" if switch.since else ("yarn", "llama3")[zlib.crc32(name.encode()) % 2]
        yield Trait("rope", OWN_SCALINGS.get(name, KINDS[kind]), switch.since)


def _with(name: str, suffix: str, traits: list[Trait], without: Trait | None = None) -> Recipe:
    config = config_of(BY_TYPE[name])
    for trait in traits:
        config |= trait.off if trait is without else trait.on
    limits = (*BY_TYPE[name].limits, *(without.limits if without else ()))
    return balanced(name, config).variant(suffix, limits=limits)


def _in_bf16(recipe: Recipe) -> Recipe:
    """Exported with no weight format, as most people do. The export then keeps bf16."""
    return replace(recipe, checkpoint=Edited(recipe, save_in_bf16), weight_format="")


def _folded(name: str) -> tuple[Recipe, dict[str, Recipe]]:
    traits = _traits(name)
    in_f32 = _with(name, "traits", traits)
    controls = {trait.name: _in_bf16(_with(name, "traits", traits, trait)) for trait in traits}
    variant = replace(_in_bf16(in_f32), is_quick=in_f32.name in _IN_QUICK_TIER)
    return variant, controls | {"bf16": in_f32}


def _apart(name: str) -> Iterator[Trait]:
    """Ways to encode positions, each of which rules out the others."""
    switches = bundled().types[name].switches
    if "alibi" in switches:
        yield Trait("alibi", {"alibi": True}, switches["alibi"].since)
    for kind in FURTHER_KINDS.get(name, ()):
        since = LATER_KINDS.get((name, kind), switches["rope_scaling"].since)
        yield Trait(kind, KINDS[kind], since)


def _single(name: str, trait: Trait) -> tuple[Recipe, dict[str, Recipe]]:
    variant = _with(name, trait.name, [trait])
    variant = replace(variant, limits=(*variant.limits, *trait.limits))
    return variant, {trait.name: _with(name, trait.name, [trait], trait)}


CONTROLS: dict[Recipe, dict[str, Recipe]] = dict(
    [
        *(_folded(name) for name in BY_TYPE if name not in WITHOUT_VARIANT),
        *(_single(name, trait) for name in BY_TYPE for trait in _overridden(name, _apart(name))),
    ]
)
"""Each variant, with the same model without each of its traits. Those are never exported."""
VARIANTS = tuple(CONTROLS)
