"""Painting with GenAI."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from genai_compat.stages.workers.genai_adapter import Options, configured

if TYPE_CHECKING:
    import numpy as np
    import openvino
    import openvino_genai as genai

    Pixels = np.typing.NDArray[np.int16]


def load(folder: str, device: str, properties: Options) -> Any:
    """Beside OpenVINO's own, the properties are those that `backends.py` sets."""
    make = getattr(genai, properties.pop("class"))
    properties.pop("serves", None)
    if "adapters" in properties:
        adapters = [(genai.Adapter(file), scale) for file, scale in properties["adapters"]]
        mode = getattr(genai.AdapterConfig.Mode, properties.pop("adapter_mode", "MODE_AUTO"))
        properties["adapters"] = genai.AdapterConfig(adapters, mode)
    if "made_from" in properties:
        return make(getattr(genai, properties.pop("made_from"))(folder, device, **properties))
    if "devices" not in properties:
        return make(folder, device, **properties)
    pipe = make(folder)
    if "shape" in properties:
        pipe.reshape(*properties.pop("shape"))
    pipe.compile(*[device] * properties.pop("devices"), **properties)
    return pipe


def torch_noise(seed: int) -> Any:
    """A generator that draws what `torch.randn` does, since a runtime may have no torch."""

    class Noise(genai.Generator):  # type: ignore[misc]  # mypy does not see GenAI's types.
        twister = np.random.RandomState(seed)

        def randn_tensor(self, shape: Any) -> Any:
            size = int(np.prod(list(shape)))
            values = self.normal(size)
            if size % 16:
                values = np.concatenate([np.resize(values, size - 16), self.normal(16)])
            return openvino.Tensor(values.astype("float32").reshape(list(shape)))

        def normal(self, size: int) -> Any:
            """Box and Muller's transform, in whole blocks of 16."""
            uniform = self.twister.randint(2**32, size=size, dtype="uint32") % 2**24 / 2**24
            blocks = uniform[: size - size % 16].reshape(-1, 2, 8)
            radius, angle = np.sqrt(-2 * np.log(1 - blocks[:, 0])), 2 * np.pi * blocks[:, 1]
            return np.hstack([radius * np.cos(angle), radius * np.sin(angle)]).ravel()

    return Noise()


def generate(
    pipe: Any, prompt: str, pictures: list[Any], options: Options, seed: int | None
) -> "Pixels":
    """With no `seed`, the options choose the noise. `pictures` are the image and its mask."""
    return pixels_of(tensor_for(pipe, prompt, pictures, options, seed))


def tensor_for(
    pipe: Any, prompt: str, pictures: list[Any], options: Options, seed: int | None
) -> Any:
    tensors = [openvino.Tensor(pixels[None]) for pixels in pictures]
    noise = {} if seed is None else {"generator": torch_noise(seed)}
    result = pipe.generate(prompt, *tensors, **noise, **native_options(pipe, options))
    return getattr(result, "video", result)


def pixels_of(tensor: Any) -> "Pixels":
    """Signed, so that pictures can be subtracted."""
    return np.array(tensor.data, "int16")


def native_options(pipe: Any, options: Options) -> Options:
    """`adapters` has pairs: an index among those that the pipeline was made with, and a scale."""
    options, config = dict(options), pipe.get_generation_config()
    if "adapters" in options:
        loaded = config.adapters.get_adapters()
        scaled = [(loaded[index], scale) for index, scale in options["adapters"]]
        options["adapters"] = genai.AdapterConfig(scaled)
    if getattr(config, "taylorseer_config", None):
        # Some pipelines approximate by default. This turns that off.
        options.setdefault("taylorseer_config", {"disable_cache_after_step": 0})
    if "taylorseer_config" in options:
        cache = configured(genai.TaylorSeerCacheConfig(), options["taylorseer_config"])
        options["taylorseer_config"] = cache
    return options


def set_scheduler(pipe: Any, scheduler: Options) -> None:
    with TemporaryDirectory() as folder:
        file = Path(folder, "scheduler_config.json")
        file.write_text(json.dumps(scheduler))
        pipe.set_scheduler(genai.Scheduler.from_config(file))


def generate_scheduled(
    pipe: Any,
    prompt: str,
    pictures: list[Any],
    options: Options,
    seed: int,
    schedulers: list[Options],
) -> "Pixels":
    """With the first scheduler. Afterwards the pipeline gets the second, which is its own."""
    set_scheduler(pipe, schedulers[0])
    try:
        return generate(pipe, prompt, pictures, options, seed)
    finally:
        set_scheduler(pipe, schedulers[1])


def refusal(
    pipe: Any,
    prompt: str,
    pictures: list[Any],
    options: Options,
    seed: int,
    schedulers: list[Options],
) -> str:
    """Either "refused", or the shape of the answer."""
    try:
        if schedulers:
            pixels = generate_scheduled(pipe, prompt, pictures, options, seed, schedulers)
        else:
            pixels = generate(pipe, prompt, pictures, options, seed)
    except RuntimeError:
        return "refused"
    return f"pixels of shape {pixels.shape}"


def defaults(pipe: Any, names: list[str]) -> dict[str, float]:
    config = pipe.get_generation_config()
    return {name: round(getattr(config, name), 6) for name in names}
