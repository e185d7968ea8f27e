"""Each scheduler that GenAI takes, with the settings that real checkpoints give it."""

from dataclasses import dataclass, field
from typing import Any

Scheduler = dict[str, Any]
"""The content of a scheduler_config.json."""

_STABLE_DIFFUSION = {
    "num_train_timesteps": 1000,
    "beta_start": 0.00085,
    "beta_end": 0.012,
    "beta_schedule": "scaled_linear",
    "prediction_type": "epsilon",
    "steps_offset": 1,
    "timestep_spacing": "leading",
}


def _of_a_unet(name: str, **settings: object) -> Scheduler:
    return {"_class_name": f"{name}Scheduler", **_STABLE_DIFFUSION, **settings}


DDIM = _of_a_unet("DDIM", clip_sample=False, set_alpha_to_one=False)
PNDM = _of_a_unet("PNDM", skip_prk_steps=True, set_alpha_to_one=False)
EULER = _of_a_unet("EulerDiscrete")
EULER_ANCESTRAL = _of_a_unet("EulerAncestralDiscrete")
LCM = _of_a_unet("LCM", clip_sample=False, original_inference_steps=50)
UNET_SCHEDULERS = {
    "ddim": DDIM,
    "pndm": PNDM,
    "euler": EULER,
    "euler-ancestral": EULER_ANCESTRAL,
    "lcm": LCM,
}

FLOW_MATCH: Scheduler = {
    "_class_name": "FlowMatchEulerDiscreteScheduler",
    "num_train_timesteps": 1000,
    "shift": 3.0,
}
DYNAMIC_FLOW_MATCH = FLOW_MATCH | {
    "use_dynamic_shifting": True,
    "base_shift": 0.5,
    "max_shift": 1.15,
    "base_image_seq_len": 256,
    "max_image_seq_len": 4096,
}
"""The shift depends on the picture's size, as in FLUX.1-dev."""
VIDEO_FLOW_MATCH = DYNAMIC_FLOW_MATCH | {
    "shift": 1.0,
    "base_shift": 0.95,
    "max_shift": 2.05,
    "base_image_seq_len": 1024,
    "shift_terminal": 0.1,
}


@dataclass(frozen=True)
class Setting:
    """A change to a scheduler's config."""

    values: Scheduler
    schedulers: tuple[str, ...] = ()
    """Those of `UNET_SCHEDULERS` that have it, in diffusers and in GenAI."""
    beside: Scheduler = field(default_factory=dict)
    """Other values, without which it has no effect."""
    needs: tuple[str, ...] = ()

    @property
    def is_dynamic(self) -> bool:
        """Whether it shifts by the picture's size. SD3 has no such checkpoint."""
        return "use_dynamic_shifting" in self.beside | self.values


_EVERY = tuple(UNET_SCHEDULERS)
_SPACED = ("ddim", "pndm", "euler", "euler-ancestral")
UNET_SETTINGS = {
    "v-prediction": Setting({"prediction_type": "v_prediction"}, _EVERY),
    "sample-prediction": Setting({"prediction_type": "sample"}, ("ddim", "euler", "lcm")),
    "linear-betas": Setting({"beta_schedule": "linear"}, _EVERY),
    "other-betas": Setting({"beta_start": 0.0001, "beta_end": 0.005}, _EVERY),
    "trained-betas": Setting({"trained_betas": [0.003] * 1000}, _EVERY),
    "fewer-timesteps": Setting({"num_train_timesteps": 500}, _EVERY),
    "linspace": Setting({"timestep_spacing": "linspace"}, _SPACED),
    "trailing": Setting({"timestep_spacing": "trailing"}, _SPACED),
    "offset": Setting({"steps_offset": 40}, _SPACED),
    "zero-snr": Setting(
        {"rescale_betas_zero_snr": True},
        ("ddim", "euler", "euler-ancestral"),
        {"prediction_type": "v_prediction"},
    ),
    "zero-snr-of-noise": Setting(
        {"rescale_betas_zero_snr": True}, ("lcm",), {"original_inference_steps": 30}
    ),
    "alpha-to-one": Setting(
        {"set_alpha_to_one": True}, ("ddim", "pndm"), {"trained_betas": [0.3] + [0.003] * 999}
    ),
    "log-linear": Setting({"interpolation_type": "log_linear"}, ("euler",)),
    "clipping": Setting({"clip_sample": True, "clip_sample_range": 2.0}, ("lcm",)),
    "thresholding": Setting({"thresholding": True, "sample_max_value": 2.0}, ("lcm",)),
    "timestep-scaling": Setting({"timestep_scaling": 0.0005}, ("lcm",)),
    "original-steps": Setting({"original_inference_steps": 12}, ("lcm",)),
}
FLOW_SETTINGS = {
    "no-shift": Setting({"shift": 1.0}),
    "dynamic": Setting(DYNAMIC_FLOW_MATCH),
    # Since 0.33, diffusers writes this default into every config that it saves.
    "exponential-shift": Setting({"time_shift_type": "exponential"}, beside=DYNAMIC_FLOW_MATCH),
    "linear-shift": Setting(
        {"time_shift_type": "linear"}, beside=DYNAMIC_FLOW_MATCH, needs=("diffusers>=0.33",)
    ),
    "terminal": Setting({"shift_terminal": 0.2}, needs=("diffusers>=0.32",)),
    "karras": Setting({"use_karras_sigmas": True}, needs=("diffusers>=0.32",)),
}
