"""The `diffusion` fixture."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from genai_compat.compare import assert_pictures_differ, assert_same_pictures, evidence
from genai_compat.compare.pictures import Pixels, ReferencePictures
from genai_compat.files import read_text
from genai_compat.models.diffusers_folders import INDEX, WITH_T5, family_of
from genai_compat.models.recipe import Tiny
from genai_compat.models.schedulers import Scheduler
from genai_compat.models.tiny_diffusion import SIDE
from genai_compat.pipelines.diffusion import calls, files, reference
from genai_compat.pipelines.diffusion.backends import TASKS, TEXT_TO_IMAGE, TEXT_TO_VIDEO
from genai_compat.pipelines.subject import Subject
from genai_compat.pipelines.witness import Witness
from genai_compat.samples import pictures as samples
from genai_compat.samples.pictures import Picture
from genai_compat.stages.artifacts import OUTPUT
from genai_compat.stages.backends import DEFAULT, F32, Backend
from genai_compat.stages.calls import Call, Folder, call

T = TypeVar("T")

PROMPT = "a red fox"
_TASK_SUFFIXES = ("Pipeline", "Img2ImgPipeline", "InpaintPipeline")


@dataclass(frozen=True)
class Adapter:
    """A random LoRA adapter for the layers of one name in one part of a model."""

    part: str
    layer: str
    style: str
    """How its tensors are named: "peft" or "kohya"."""

    def __str__(self) -> str:
        return f"{self.part}-{self.style}"


@dataclass(frozen=True)
class PictureRequest:
    """A picture or a video to generate."""

    prompt: str
    options: dict[str, Any] = field(default_factory=dict)
    """By the names of GenAI's generation config."""
    pictures: tuple[Picture, ...] = ()
    """None for text to image, one for image to image, and one with its mask for inpainting."""
    seed: int = 0
    scheduler: Scheduler = field(default_factory=dict)
    """In place of the model's own."""
    adapters: Mapping[Adapter, float] = field(default_factory=dict)
    """Each with its scale."""

    def but(self, **changes: Any) -> "PictureRequest":
        """With other fields or options. An option of None is left out."""
        own = {name: changes.pop(name) for name in vars(self) if name in changes}
        merged = self.options | changes
        options = {name: value for name, value in merged.items() if value is not None}
        return replace(replace(self, options=options), **own)

    @property
    def arguments(self) -> tuple[str, list[Picture], dict[str, Any], int]:
        """What the functions of `calls.py` take after the pipeline."""
        return self.prompt, list(self.pictures), self.options, self.seed


class Diffusion(Subject):
    """An image or a video model. Compare its answers with `assert_same_pictures`."""

    @property
    def family(self) -> str:
        """The name of its pipeline in diffusers, less the task: "StableDiffusionXL"."""
        source = self.recipe.checkpoint
        if isinstance(source, Tiny):
            index = source.files[INDEX]
        else:
            index = json.loads(read_text(self.checkpoint / INDEX))
        return family_of(index["_class_name"])

    def plain(self, task: Backend = TEXT_TO_IMAGE) -> PictureRequest:
        """A small request of a few steps, which a test then changes."""
        pictures = (samples.picture(1, SIDE, SIDE), samples.mask(SIDE, SIDE))[: TASKS.index(task)]
        request = PictureRequest(PROMPT, pictures=pictures)
        return request.but(
            height=SIDE,
            width=SIDE,
            num_inference_steps=4,
            guidance_scale=4.0,
            strength=0.75 if pictures else None,
            max_sequence_length=16 if self.family in WITH_T5 else None,
            num_frames=9 if self.recipe.pipeline == "video" else None,
        )

    def reference(self, request: PictureRequest) -> ReferencePictures:
        """What diffusers paints, with PyTorch in f32."""
        is_approximate = "taylorseer_config" in request.options
        paint = reference.paint_extrapolating if is_approximate else reference.paint

        def question(witness: Witness) -> Call[Pixels]:
            return call(paint, self._model(witness, request), *request.arguments, request.scheduler)

        pixels = self._ask(question)
        # For drift between cells. Finer values would differ by rounding alone.
        colour = np.mean(pixels, axis=tuple(range(pixels.ndim - 1))).round()
        evidence.current().references.append(f"{pixels.shape} pixels, on average {colour}")
        if is_approximate or request.adapters:
            return ReferencePictures(pixels)
        return ReferencePictures(pixels, lambda: self._ask(question, optimum=True))

    def rounded(self, request: PictureRequest) -> Pixels:
        """The same with the precision of bf16, and the weights rounded to the recipe's format."""

        def question(witness: Witness) -> Call[Pixels]:
            exact, weights = self._model(witness, request), self.recipe.weight_format
            model = call(reference.with_rounding, exact, weights).kept("rounded")
            return call(reference.paint, model, *request.arguments, request.scheduler)

        return self._ask(question)

    def objection(self, request: PictureRequest) -> str:
        """The error that diffusers raises, or nothing."""
        given = *request.arguments, request.scheduler
        return self._ask(lambda on: call(reference.objection, self._model(on, request), *given))

    def reference_defaults(self, request: PictureRequest, names: list[str]) -> dict[str, float]:
        """The defaults of those options that diffusers has for the request's task."""
        return self._ask(lambda on: call(reference.defaults, self._model(on, request), names))

    def genai(
        self,
        request: PictureRequest,
        backend: Backend = DEFAULT,
        *,
        made_for: PictureRequest | None = None,
    ) -> Pixels:
        """What GenAI paints: on the pipeline of the request, or on that of `made_for`."""
        made_for = made_for or request
        if request.adapters != made_for.adapters:
            loaded = list(made_for.adapters)
            scales = [[loaded.index(each), scale] for each, scale in request.adapters.items()]
            request = replace(request, options=request.options | {"adapters": scales})
        backend = self.backend_for(made_for) + backend
        if not request.scheduler:
            return self._run(backend, calls.generate, *request.arguments)
        schedulers = self._schedulers(request)
        return self._run(backend, calls.generate_scheduled, *request.arguments, schedulers)

    def genai_refusal(self, request: PictureRequest, *, made_for: PictureRequest) -> str:
        """Either "refused", or what the pipeline of `made_for` answers."""
        backend, schedulers = self.backend_for(made_for), self._schedulers(request)
        return self._run(backend, calls.refusal, *request.arguments, schedulers)

    def genai_defaults(self, request: PictureRequest, names: list[str]) -> dict[str, float]:
        """The values of those options in the config of the request's pipeline."""
        return self._run(self.backend_for(request), calls.defaults, names)

    def assert_agrees(self, request: PictureRequest, *, unlike: PictureRequest) -> None:
        """GenAI paints what diffusers does, which is not what diffusers paints for `unlike`."""
        expected = self.reference(request)
        assert_pictures_differ(self.reference(unlike), expected)
        assert_same_pictures(expected, self.genai(request))

    def genai_through(
        self,
        function: Callable[..., T],
        request: PictureRequest,
        *more: object,
        backend: Backend = DEFAULT,
    ) -> T:
        """Calls `function(pipeline, prompt, pictures, options, seed, *more)` in the runtime.

        The function must leave the pipeline as it found it.
        """
        return self._run(self.backend_for(request) + backend, function, *request.arguments, *more)

    def backend_for(self, request: PictureRequest) -> Backend:
        """How the request's pipeline is made: its task, and its adapters."""
        is_video = self.recipe.pipeline == "video"
        backend = TEXT_TO_VIDEO if is_video else TASKS[len(request.pictures)]
        if self.family in WITH_T5:
            # These pipelines keep shapes from their first request. A request of another shape gets
            # another pipeline, or a test's outcome would depend on the tests before it.
            given = request.options.get
            is_guided = given("guidance_scale", 2) > 1 or self.family == "Flux"
            shape = [given("max_sequence_length"), given("num_videos_per_prompt"), is_guided]
            backend += Backend("t5", {"serves": shape})
        if request.adapters:
            adapters = [
                [str(self._adapter(adapter).fetch() / "adapter.safetensors"), scale]
                for adapter, scale in request.adapters.items()
            ]
            backend += Backend("lora", {"adapters": adapters}, traits=frozenset({"lora"}))
        return backend

    def _schedulers(self, request: PictureRequest) -> list[Scheduler]:
        own = self.export / "scheduler" / "scheduler_config.json"
        return [request.scheduler, json.loads(own.read_bytes())] if request.scheduler else []

    def _adapter(self, adapter: Adapter) -> Folder:
        source, names = self.witness.checkpoint, (adapter.part, adapter.layer, adapter.style)
        return self.stages.artifacts.checkpoint(call(files.write_adapter, OUTPUT, source, *names))

    def _model(self, witness: Witness, request: PictureRequest) -> Any:
        suffix = "Pipeline" if self.family == "FluxFill" else _TASK_SUFFIXES[len(request.pictures)]
        class_name = self.family + suffix
        if witness.export:
            return call(reference.load_optimum, witness.export, class_name, F32).kept("model")
        model: Any = call(reference.load_checkpoint, witness.checkpoint, class_name).kept("model")
        for index, (adapter, scale) in enumerate(request.adapters.items()):
            given = self._adapter(adapter).argument, adapter.part, scale
            model = call(reference.adapted, model, *given).kept(f"adapted {index}")
        return model


SUBJECT = Diffusion
