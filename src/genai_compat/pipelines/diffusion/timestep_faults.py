"""How the known faults of timesteps show in generated cases."""

import numpy as np
from msgspec.structs import replace

from genai_compat.models.schedulers import Scheduler
from genai_compat.pipelines.diffusion.case import PictureCase
from genai_compat.pipelines.searching import KnownFault

_MISMATCH = "^mismatch of values: The pictures differ"


def _lengths(case: PictureCase) -> tuple[int, int]:
    """How many timesteps the model was trained on, and how many the request takes."""
    return case.scheduler_config["num_train_timesteps"], case.options.get("num_inference_steps", 4)


def _has_other_trailing_steps(case: PictureCase) -> bool:
    if case.scheduler_config.get("timestep_spacing") != "trailing":
        return False
    trained, steps = _lengths(case)
    left, genai = np.float32(trained), []
    while left > 0:
        genai.append(int(float(left) + 0.5))
        left -= np.float32(trained) / np.float32(steps)
    return not np.array_equal(genai, np.arange(trained, 0, -trained / steps).round())


def _has_fractional_steps(case: PictureCase) -> bool:
    is_even = case.scheduler_config.get("timestep_spacing") == "linspace"
    if not (is_even and case.scheduler.startswith("euler")):
        return False
    trained, steps = _lengths(case)
    return (trained - 1) % max(1, steps - 1) != 0


def _has_steps_rounded_otherwise(case: PictureCase) -> bool:
    is_even = case.scheduler_config.get("timestep_spacing") == "linspace"
    if not (is_even and case.scheduler in ("ddim", "pndm")):
        return False
    trained, steps = _lengths(case)
    stride = np.float32(trained - 1) / np.float32(max(1, steps - 1))
    genai = np.floor((stride * np.arange(steps, dtype="float32")).astype(float) + 0.5)
    return not np.array_equal(genai, np.linspace(0, trained - 1, steps).round())


def _skips_other_steps(case: PictureCase) -> bool:
    if not (case.pictures and case.model in ("sd3", "flux")):
        return False
    steps, strength = case.options.get("num_inference_steps", 4), case.options.get("strength", 0.75)
    in_f32 = np.float32(steps) - np.float32(steps) * np.float32(strength)
    return int(in_f32) != int(steps - steps * strength)


def with_short_betas(scheduler: Scheduler) -> Scheduler:
    """With the betas written out as GenAI computes them."""
    power = 2 if scheduler["beta_schedule"] == "scaled_linear" else 1
    start, end = (scheduler[name] ** (1 / power) for name in ("beta_start", "beta_end"))
    betas = np.linspace(start, end, scheduler["num_train_timesteps"], endpoint=False) ** power
    return {"trained_betas": betas.tolist()} | scheduler


TIMESTEP_FAULTS = (
    KnownFault[PictureCase](
        "trailing-timesteps-drift",
        _has_other_trailing_steps,
        _MISMATCH,
        lambda case: [case.without("trailing")],
        PictureCase(
            model="sd",
            pictures=1,
            options={"num_inference_steps": 30},
            scheduler="pndm",
            settings=("trailing",),
        ),
    ),
    KnownFault[PictureCase](
        "euler-rounds-its-timesteps",
        _has_fractional_steps,
        _MISMATCH,
        lambda case: [case.without("linspace")],
        PictureCase(
            model="sd",
            options={"num_inference_steps": 21},
            scheduler="euler",
            settings=("sample-prediction", "linspace"),
        ),
    ),
    KnownFault[PictureCase](
        "linspace-rounds-halves-up",
        _has_steps_rounded_otherwise,
        _MISMATCH,
        lambda case: [case.without("linspace")],
        PictureCase(
            model="sd",
            pictures=2,
            options={"num_inference_steps": 7},
            scheduler="pndm",
            settings=("linspace",),
        ),
    ),
    KnownFault[PictureCase](
        "strength-takes-a-further-step",
        _skips_other_steps,
        _MISMATCH,
        lambda case: [case.without("strength")],
        PictureCase(model="flux", pictures=2, options={"num_inference_steps": 25, "strength": 0.6}),
    ),
    KnownFault[PictureCase](
        "euler-skips-its-last-sigma",
        lambda case: "log-linear" in case.settings,
        _MISMATCH,
        lambda case: [case.without("log-linear")],
        PictureCase(
            model="sdxl", pictures=1, scheduler="euler", settings=("trained-betas", "log-linear")
        ),
    ),
    KnownFault[PictureCase](
        "betas-stop-short",
        lambda case: case.model in ("sd", "sdxl") and case.scheduler != "lcm",
        rf"{_MISMATCH} by up to \d\d? of",
        lambda case: [replace(case, has_short_betas=True)],
        PictureCase(
            model="sdxl",
            pictures=1,
            options={"height": 48, "width": 48, "num_inference_steps": 30},
            scheduler="euler",
            settings=("sample-prediction", "fewer-timesteps"),
        ),
    ),
)
