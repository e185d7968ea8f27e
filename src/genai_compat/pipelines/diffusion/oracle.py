"""Judging generated requests for pictures and videos."""

from genai_compat.compare import assert_same_pictures
from genai_compat.compare.pictures import ReferencePictures
from genai_compat.models.tiny_diffusion import FLUX, IMAGE_MODELS, LTX, SD, SD3, SDXL, scheduler_of
from genai_compat.pipelines.diffusion.backends import TASKS
from genai_compat.pipelines.diffusion.case import PictureCase
from genai_compat.pipelines.diffusion.known_faults import KNOWN_FAULTS
from genai_compat.pipelines.diffusion.subject import Adapter, Diffusion, PictureRequest
from genai_compat.pipelines.diffusion.timestep_faults import TIMESTEP_FAULTS, with_short_betas
from genai_compat.pipelines.oracle import Oracle
from genai_compat.samples import pictures

_UNET, _TRANSFORMER = Adapter("unet", "to_v", "kohya"), Adapter("transformer", "to_v", "peft")
PICTURES_SINCE = {SD3.name: "2025.1", FLUX.name: "2025.1"}
"""The GenAI release from which a model also does image-to-image and inpainting."""


class PictureOracle(Oracle[PictureCase]):
    case_type = PictureCase
    recipes = (*IMAGE_MODELS, LTX)
    known_faults = (*KNOWN_FAULTS, *TIMESTEP_FAULTS)

    def check(self, case: PictureCase, *, locates: bool = False) -> None:
        diffusion, request = self._asked(case)
        scheduler = request.scheduler
        if case.has_short_betas:
            scheduler = with_short_betas(scheduler or scheduler_of(diffusion.recipe))
        expected = diffusion.reference(request.but(scheduler=scheduler))
        # One pipeline serves every scale.
        made_for = request.but(adapters=dict.fromkeys(request.adapters, 1.0))
        actual = diffusion.genai(request, made_for=made_for)
        assert_same_pictures(expected if locates else ReferencePictures(expected.pixels), actual)

    def prepare(self, case: PictureCase) -> None:
        super().prepare(case)
        diffusion, request = self._asked(case)
        diffusion.reference(request)

    def check_for_report(self, case: PictureCase) -> None:
        """Only now is optimum asked, since it takes seconds to load."""
        if case.before:
            self.check_after_earlier(case)
        self.check(case, locates=True)

    @staticmethod
    def releases_needed(case: PictureCase) -> dict[str, str]:
        needed = {"text to video": "2026.0"} if case.model == LTX.name else {}
        if case.pictures and case.model in PICTURES_SINCE:
            needed["a picture for this model"] = PICTURES_SINCE[case.model]
        if case.model == SD3.name and case.adapter_scale is not None:
            needed["an adapter for SD3"] = "2025.2"
        return needed

    def _asked(self, case: PictureCase) -> tuple[Diffusion, PictureRequest]:
        recipe = next(each for each in self.recipes if each.name == case.model)
        diffusion = Diffusion(recipe, self.stages)
        # diffusers takes an empty prompt for a further encoder to be none, and GenAI encodes it.
        empty = [name for name, text in case.options.items() if name[-1].isdigit() and not text]
        request = diffusion.plain(TASKS[case.pictures]).but(**case.without(*empty).options)
        size = request.options["height"], request.options["width"]
        adapter = _UNET if recipe in (SD, SDXL) else _TRANSFORMER
        return diffusion, request.but(
            pictures=(pictures.picture(1, *size), pictures.mask(*size))[: case.pictures],
            scheduler=case.scheduler_config,
            adapters={} if case.adapter_scale is None else {adapter: case.adapter_scale},
        )


ORACLE = PictureOracle
