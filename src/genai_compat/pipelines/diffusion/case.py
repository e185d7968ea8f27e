"""One generated request for a picture or a video, as plain data."""

from typing import Any

from msgspec import field
from msgspec.structs import replace

from genai_compat.models.schedulers import (
    FLOW_MATCH,
    FLOW_SETTINGS,
    UNET_SCHEDULERS,
    UNET_SETTINGS,
    Scheduler,
)
from genai_compat.pipelines.searching import BaseCase

FLOW = "flow-match"
SETTINGS = UNET_SETTINGS | FLOW_SETTINGS


class PictureCase(BaseCase, frozen=True, kw_only=True):
    pictures: int = 0
    """0 for text to image or video, 1 for image to image, and 2 for inpainting."""
    options: dict[str, Any] = field(default_factory=dict)
    """Changes to the model's plain request: the `prompt`, the `seed` or GenAI's options."""
    scheduler: str = ""
    """One of `UNET_SCHEDULERS`, or `FLOW`. Without it, the model's own."""
    settings: tuple[str, ...] = ()
    """Changes to that scheduler, by their names in `SETTINGS`."""
    adapter_scale: float | None = None
    """The pipeline holds an adapter, and the request gives it this scale."""
    has_short_betas: bool = False
    """The reference imitates the known issue betas-stop-short."""
    before: tuple["PictureCase", ...] = ()

    def but(self, **options: object) -> "PictureCase":
        return replace(self, options=self.options | options)

    def without(self, *names: str) -> "PictureCase":
        """Less these options and settings."""
        options = {name: value for name, value in self.options.items() if name not in names}
        settings = tuple(name for name in self.settings if name not in names)
        return replace(self, options=options, settings=settings)

    @property
    def scheduler_config(self) -> Scheduler:
        config = dict({**UNET_SCHEDULERS, FLOW: FLOW_MATCH}.get(self.scheduler, {}))
        for name in self.settings:
            config |= SETTINGS[name].beside | SETTINGS[name].values
        return config
