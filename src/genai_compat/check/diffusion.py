"""What `check` asks of a diffusion model, and the lines that it prints for one."""

from collections.abc import Iterator, Mapping
from typing import Any

from genai_compat.check.question import Question
from genai_compat.models.described import Described
from genai_compat.models.diffusers_folders import family_of, input_pictures
from genai_compat.versions import satisfied

PROMPTS = ("a red fox in the snow, at dawn", "An old map of a harbour, ink on paper")
STEPS = 4
# LTX-Video's own 161 frames of 512 by 704 would take hours. GenAI's guidance is not diffusers'.
_VIDEO = {"height": 128, "width": 128, "num_frames": 9, "guidance_scale": 3.0}
_CLASSES = ("Text2ImagePipeline", "Image2ImagePipeline", "InpaintingPipeline")
_APPROXIMATING = ("StableDiffusion3", "Flux", "LTX")


def options(model: Described) -> dict[str, Any]:
    """Beside the number of steps. Whatever is left out is each library's own default."""
    return dict(_VIDEO) if model.pipeline == "video" else {}


def genai_class(model: Described) -> str:
    is_video = model.pipeline == "video"
    return "Text2VideoPipeline" if is_video else _CLASSES[input_pictures(model.model_type)]


def use(model: Described, runtime: Mapping[str, str]) -> Iterator[str]:
    """The lines that follow the making of `pipe`."""
    files = ("picture", "mask")[: input_pictures(model.model_type)]
    yield "import numpy, openvino, PIL.Image" if files else "import PIL.Image"
    approximates = family_of(model.model_type) in _APPROXIMATING
    if approximates and satisfied("openvino-genai>=2026.1", runtime):
        yield "config = pipe.get_generation_config()"
        yield "config.taylorseer_config = None  # it would approximate most steps"
        yield "pipe.set_generation_config(config)"
    for name in files:
        pixels = f"numpy.array(PIL.Image.open('{name}.png').convert('RGB'))[None]"
        yield f"{name} = openvino.Tensor({pixels})"
    given = [repr(PROMPTS[0]), *files, *(f"{k}={v}" for k, v in options(model).items())]
    yield f"result = pipe.generate({', '.join(given)})"
    if model.pipeline == "video":
        yield "first, *rest = map(PIL.Image.fromarray, result.video.data[0])"
        yield "first.save('result.gif', save_all=True, append_images=rest)"
    else:
        yield "PIL.Image.fromarray(result.data[0]).save('result.png')"


def untried(question: Question) -> Iterator[str]:
    model = question.source
    if not question.uncompressed:
        yield "a comparison pixel for pixel: it needs fp32 weights, so check the checkpoint too"
    yield f"more than {STEPS} steps, and other sizes, to save time"
    yield f"any pipeline but {genai_class(model)}, adapters, and prompts that are cut for length"
