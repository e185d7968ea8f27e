"""How `explore` draws and shrinks requests for pictures and videos."""

from collections.abc import Iterator
from random import Random

from msgspec.structs import replace

from genai_compat.models.recipe import Recipe
from genai_compat.models.schedulers import FLOW_SETTINGS, UNET_SCHEDULERS, UNET_SETTINGS
from genai_compat.models.tiny_diffusion import FLUX, IMAGE_MODELS, LTX, SD, SDXL
from genai_compat.pipelines.diffusion.case import FLOW, PictureCase
from genai_compat.pipelines.diffusion.fields import OPTIONS
from genai_compat.pipelines.searching import Space

_MODELS = {recipe.name: recipe for recipe in (*IMAGE_MODELS, LTX)}
_CASES_IN_A_ROUND = 16
_WORDS = ("a", "Red", "fox,", "hen", "42", "sky.", "(dim)", "it's", "wow!", "  ", "\n", "a-b")


def draw(plain: PictureCase, number: int) -> list[PictureCase]:
    random, recipe = Random(number), _MODELS[plain.model]
    # These two decide which pipeline serves a case, so they hold for the whole round.
    is_adapted = recipe is not LTX and random.random() < 0.25
    if recipe in OPTIONS["max_sequence_length"].models and random.random() < 0.5:
        plain = plain.but(max_sequence_length=random.randint(1, 100))
    cases = []
    for _ in range(_CASES_IN_A_ROUND):
        scale = round(random.uniform(-1, 2), 1) if is_adapted else None
        case = replace(plain.but(**dict(_options(random, plain))), adapter_scale=scale)
        cases.append(_scheduled(random, recipe, case))
    return list(filter(is_defined, cases))


def _options(random: Random, plain: PictureCase) -> Iterator[tuple[str, object]]:
    recipe = _MODELS[plain.model]
    sides = (32, 64, 96) if recipe is LTX else range(16, 65, 8)
    side = random.choice(sides)
    values: dict[str, object] = {
        "prompt": _text(random),
        "seed": random.randrange(2**32),
        "height": side,
        "width": random.choice([side, random.choice(sides)]),
        "num_inference_steps": random.choice([random.randint(1, 8), random.randint(1, 30)]),
        "guidance_scale": random.choice([0.0, 1.0, *(round(random.uniform(0, 9), 2),) * 4]),
        "strength": random.choice([1.0, *(round(random.uniform(0.1, 1), n) for n in (1, 2))]),
        "num_images_per_prompt": random.randint(2, 3),
        "num_videos_per_prompt": 2,
        "num_frames": random.randint(1, 18),
        "frame_rate": random.randint(1, 60),
        "guidance_rescale": round(random.random(), 2),
    }
    values |= {name: _text(random) for name in OPTIONS if name.startswith(("prompt", "negative"))}
    for name, value in values.items():
        option = OPTIONS.get(name)
        fits = not option or (
            recipe in option.models and (plain.pictures or not option.needs_a_picture)
        )
        if fits and random.random() < 0.35:
            yield name, value


def _text(random: Random) -> str:
    return " ".join(random.choices(_WORDS, k=random.choice([0, 1, 2, 2, 3, 3, 30])))


def _scheduled(random: Random, recipe: Recipe, case: PictureCase) -> PictureCase:
    """GenAI gives a video pipeline no other scheduler."""
    if recipe is LTX or random.random() < 0.3:
        return case
    if recipe in (SD, SDXL):
        name = random.choice(list(UNET_SCHEDULERS))
        settings = [label for label, each in UNET_SETTINGS.items() if name in each.schedulers]
    else:
        name = FLOW
        settings = [
            key for key, each in FLOW_SETTINGS.items() if recipe is FLUX or not each.is_dynamic
        ]
    chosen = random.sample(settings, random.choice([0, 1, 1, 2]))
    return replace(case, scheduler=name, settings=tuple(chosen))


def features(case: PictureCase) -> dict[str, PictureCase]:
    found = {name: case.without(name) for name in (*case.options, *case.settings)}
    if case.scheduler:
        found[case.scheduler] = replace(case, scheduler="", settings=())
    if case.adapter_scale is not None:
        found["adapter"] = replace(case, adapter_scale=None)
    return found


def is_defined(case: PictureCase) -> bool:
    """GenAI refuses a negative prompt that would have no effect, where diffusers ignores it."""
    has_negative = any(name.startswith("negative") for name in case.options)
    return (not has_negative or case.options.get("guidance_scale", 2) > 1) and _has_a_step(case)


def _has_a_step(case: PictureCase) -> bool:
    """Where the strength leaves none, GenAI refuses, and only some of diffusers' pipelines do."""
    steps = case.options.get("num_inference_steps", 4) * case.options.get("strength", 0.75)
    return not case.pictures or case.model not in (SD.name, SDXL.name) or steps >= 1


SPACE = Space(
    suite="image",
    plain_cases=[
        PictureCase(model=name, pictures=pictures)
        for name, recipe in _MODELS.items()
        for pictures in range(1 if recipe is LTX else 3)
    ],
    draw=draw,
    features=features,
    incidental=frozenset({"seed"}),
    is_defined=is_defined,
)
