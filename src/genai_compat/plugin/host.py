"""What this machine is, as far as GenAI's answers depend on it."""

import os
import platform
import sys
from pathlib import Path

from genai_compat.known.issues import CPU_FEATURES, ONE_CORE
from genai_compat.results.format import Host


def this_host() -> Host:
    facts, flags = {}, []
    if sys.platform == "linux":
        processors = _processors(Path("/proc/cpuinfo").read_text())
        facts = processors[0]
        flags = facts.get("flags", facts.get("Features", "")).split()
        flags += [ONE_CORE] * (physical_cores(processors, os.sched_getaffinity(0)) == 1)
    return Host(
        cpu=facts.get("model name") or platform.processor() or platform.machine(),
        cpu_features=tuple(feature for feature in CPU_FEATURES if feature in flags),
        platform=sys.platform,
        python=platform.python_version(),
    )


def _processors(cpuinfo: str) -> list[dict[str, str]]:
    blocks = ([line.partition(":") for line in each.splitlines()] for each in cpuinfo.split("\n\n"))
    return [{key.strip(): value.strip() for key, _, value in block} for block in blocks]


def physical_cores(processors: list[dict[str, str]], allowed: set[int]) -> int:
    """OpenVINO starts one thread for each core, however many hardware threads that has."""
    usable = (each for each in processors if int(each.get("processor", -1)) in allowed)
    cores = {(each.get("physical id"), each.get("core id", each["processor"])) for each in usable}
    return len(cores)
