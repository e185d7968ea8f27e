"""Why nothing that a runtime did here could say anything about compatibility."""

import re

from genai_compat.stages.failure import StageFailure
from genai_compat.stages.runtime import RuntimeStage
from genai_compat.versions import satisfied

_OLDEST_GENAI = "2025.0"
# These stand for other devices, as in AUTO:GPU,CPU.
_VIRTUAL_DEVICES = {"AUTO", "BATCH", "HETERO", "MULTI"}


def obstacle(runtime: RuntimeStage, ov_config: dict[str, object]) -> str | None:
    if satisfied(f"openvino-genai<{_OLDEST_GENAI}", runtime.packages):
        version = runtime.packages["openvino-genai"]
        return f"GenAI {version} cannot be tested: the oldest that can is {_OLDEST_GENAI}."
    if runtime.device == "CPU":
        return None
    # With this property the NPU's pipeline runs on other devices, and needs no NPU.
    emulated_on = ov_config.get("NPUW_DEVICES") if runtime.device == "NPU" else None
    try:
        return absent_device(str(emulated_on or runtime.device), runtime.devices())
    except StageFailure as failure:
        return f"Cannot list the devices: {failure}"


def absent_device(asked: str, present: list[str]) -> str | None:
    """OpenVINO lists a lone GPU as GPU and several as GPU.0 and GPU.1. GPU means GPU.0."""
    kind, _, members = asked.partition(":")
    # BATCH:GPU(4) gives a batch size, and AUTO:-CPU rules a device out.
    names = re.sub(r"\(\d+\)", "", members if kind in _VIRTUAL_DEVICES else asked).split(",")
    needed = [name for name in map(str.strip, names) if name and not name.startswith("-")]
    for name in needed:
        if name.removesuffix(".0") not in {each.removesuffix(".0") for each in present}:
            return f"--device: this machine has no {name}. It has {', '.join(present)}."
    return None
