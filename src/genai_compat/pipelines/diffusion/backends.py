"""The ways in which GenAI can make a pipeline from one export. `+` combines them."""

from genai_compat.stages.backends import Backend

TEXT_TO_IMAGE = Backend("from-text", {"class": "Text2ImagePipeline"})
IMAGE_TO_IMAGE = Backend("image-to-image", {"class": "Image2ImagePipeline"})
INPAINTING = Backend("inpainting", {"class": "InpaintingPipeline"})
TASKS = (TEXT_TO_IMAGE, IMAGE_TO_IMAGE, INPAINTING)
"""Each has as many input pictures as its index. A request chooses its task by that number."""
TEXT_TO_VIDEO = Backend("text-to-video", {"class": "Text2VideoPipeline"})

COMPILED = Backend("compiled", {"devices": 1})
"""Made without a device. `compile` then gets the device and the properties."""
COMPILED_BY_PART = Backend("compiled-by-part", {"devices": 3})
"""The same, with a device each for the text encoders, the denoiser and the VAE."""

CHECKED_MEMORY = Backend("checked-memory", variables={"PYTHONMALLOC": "debug"})
"""Python aborts if an object is freed without the GIL, which otherwise seldom shows."""


def reshaped(*shape: float) -> Backend:
    """Compiled for one shape. These are the arguments of the pipeline's `reshape`."""
    return COMPILED + Backend("reshaped", {"shape": list(shape)})


def made_from(task: Backend) -> Backend:
    """Made from the pipeline of another task, whose models it shares."""
    return Backend(f"made-from-{task}", {"made_from": task.properties["class"]})


def adapter_mode(mode: str) -> Backend:
    """One of `AdapterConfig.Mode`, such as "fuse"."""
    return Backend(mode, {"adapter_mode": f"MODE_{mode.upper()}"})
