"""Text to image, image to image, inpainting and text to video."""

from genai_compat.pipelines.description import Pipeline
from genai_compat.pipelines.diffusion.calls import load
from genai_compat.pipelines.diffusion.files import build
from genai_compat.stages.workers.optimum_export import run_exporter

PIPELINES = [
    Pipeline(
        name=name,
        suite="image",
        load=load,
        export_task=f"text-to-{name}",
        build=build,
        export=run_exporter,
    )
    for name in ("image", "video")
]
