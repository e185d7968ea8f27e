"""What can be known to fail before a long download or export."""

import shutil
from contextlib import closing

import psutil

from genai_compat.environments.building import build
from genai_compat.environments.leases import lease
from genai_compat.errors import CouldNotTest
from genai_compat.matrix.cells import Cell
from genai_compat.matrix.spec import Spec
from genai_compat.models.described import Described, UnsupportedModel
from genai_compat.paths import cache_folder
from genai_compat.results.format import Stage
from genai_compat.stages.calls import call
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.workers import genai_adapter, optimum_support

_TIMEOUT = 300
_GIB = 2**30


def require_room(model: Described) -> None:
    is_half = "16" in str(model.config.get("dtype") or model.config.get("torch_dtype"))
    in_f32 = model.weight_bytes * (2 if is_half else 1)
    # The reference, the exporter and GenAI each hold the model; the disk, it and its export.
    memory, disk = (in_f32, 0) if model.is_exported else (3 * in_f32, model.weight_bytes + in_f32)
    room = {
        "memory": (memory, psutil.virtual_memory().available),
        f"disk under {cache_folder()}": (disk, shutil.disk_usage(cache_folder()).free),
    }
    for what, (needed, free) in room.items():
        if needed > free:
            raise CouldNotTest(
                f"{model.name} needs about {needed / _GIB:.1f} GiB of {what}, "
                f"and {free / _GIB:.1f} GiB are free."
            )


def require_pipeline(model: Described, runtime: Spec) -> None:
    """GenAI has code of its own for each vision model, and refuses any other type by name."""
    if model.pipeline != "vlm":
        return
    environment = build(runtime)
    with lease() as folder, closing(environment.child()) as child:
        shutil.copy(model.config_file, folder / "config.json")
        try:
            child.make(call(genai_adapter.read_vision_config, str(folder)), Stage.LOAD, _TIMEOUT)
        except StageFailure as failure:
            if "Unsupported" in str(failure) and model.model_type in str(failure):
                version = environment.packages["openvino-genai"]
                raise UnsupportedModel(
                    f"GenAI {version} does not support {model.model_type} models, so no export of "
                    f"{model.name} will run on it. It says: {_last_line(failure)}"
                ) from None


def _last_line(failure: StageFailure) -> str:
    return str(failure).strip().splitlines()[-1]


def export_refusal(model: Described, cell: Cell, *, trust_remote_code: bool) -> str:
    question = call(
        optimum_support.refusal, model.model_type, trust_remote_code, cell.spec.ignore_caps
    )
    with closing(build(cell.spec).child()) as child:
        try:
            return child.make(question, Stage.EXPORT, _TIMEOUT)
        except StageFailure as failure:
            return f"optimum-intel does not import: {_last_line(failure)}"
