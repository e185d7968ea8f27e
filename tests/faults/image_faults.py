"""Faults of the image and video pipelines."""

from dataclasses import replace

from catalogue import Fault, rewritten

IMAGE = "tests/image/test_"


def dropped(name):
    return lambda request: request["options"].pop(name, None)


def without_shift(folder):
    """Leaves out what GenAI adds to the latent before it decodes."""
    rewritten("vae_decoder/config.json", shift_factor=0.0)(folder)


def unscaled_adapters(backend):
    adapters = [[file, 1.0] for file, _ in backend.properties["adapters"]]
    return replace(backend, properties=backend.properties | {"adapters": adapters})


def inverted_mask(request):
    request["pictures"][1] = 255 - request["pictures"][1]


def as_bgr(pixels):
    pixels[:] = pixels[..., ::-1].copy()


def last_frame_repeated(pixels):
    pixels[:, -1] = pixels[:, -2]


def own_scheduler_kept(request):
    request["schedulers"].reverse()


FAULTS = [
    Fault(
        "colours-are-swapped", f"{IMAGE}tasks.py::test_task[sd-from-text]", "runtime", answer=as_bgr
    ),
    Fault(
        "mask-is-inverted",
        f"{IMAGE}tasks.py::test_task[sd-inpainting]",
        "runtime",
        request=inverted_mask,
    ),
    Fault(
        "vae-shift-is-lost",
        f"{IMAGE}tasks.py::test_task[flux-from-text]",
        "export",
        export=without_shift,
    ),
    Fault(
        "last-frame-is-repeated", f"{IMAGE}tasks.py::test_video[ltx]", answer=last_frame_repeated
    ),
    Fault(
        "negative-prompt-is-lost",
        f"{IMAGE}options.py::test_option[sd-negative_prompt=dim]",
        request=dropped("negative_prompt"),
    ),
    Fault(
        "scheduler-is-not-set",
        f"{IMAGE}schedulers.py::test_scheduler[sd-from-text-ddim]",
        request=own_scheduler_kept,
    ),
    Fault(
        "image-adapter-scale-is-lost",
        f"{IMAGE}adapters.py::test_at_construction[sd]",
        backend=unscaled_adapters,
    ),
    Fault(
        "unused-prompt-is-let-through",
        f"{IMAGE}refusals.py::test_option_that_would_be_ignored[sd-prompt_2=owls]",
        says="refused",
        request=dropped("prompt_2"),
    ),
]
