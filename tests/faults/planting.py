"""A pytest plugin that plants one fault of the catalogue."""

import copy
import shutil
from pathlib import Path

import pytest
from catalogue import FAULTS

from genai_compat.paths import cache_folder
from genai_compat.stages import fingerprints
from genai_compat.stages.artifacts import Artifacts
from genai_compat.stages.runtime import RuntimeStage
from genai_compat.stages.store import Store


def pytest_addoption(parser):
    parser.addoption("--fault", choices=[fault.name for fault in FAULTS])


def pytest_configure(config):
    (fault,) = (fault for fault in FAULTS if fault.name == config.option.fault)
    sound_export, sound_run = Artifacts.export, RuntimeStage.run

    def export(artifacts, recipe):
        folder = sound_export(artifacts, fault.recipe(recipe) if fault.recipe else recipe)
        return damaged(folder, fault) if fault.export else folder

    def run(runtime, kind, folder, backend, function, /, **request):
        if fault.request and not function.endswith("spell"):
            request = copy.deepcopy(request)
            fault.request(request)
        answer = sound_run(runtime, kind, folder, backend, function, **request)
        if fault.answer and not function.endswith("spell"):
            fault.answer(answer)
        return answer

    patches = pytest.MonkeyPatch()
    patches.setattr(Artifacts, "export", export)
    patches.setattr(RuntimeStage, "run", run)


def damaged(folder, fault):
    def make(draft):
        without = shutil.ignore_patterns("manifest.json")
        shutil.copytree(folder, draft, ignore=without, dirs_exist_ok=True)
        fault.export(draft)

    catalogue = Path(__file__).with_name("catalogue.py").read_text(encoding="utf-8")
    key = fingerprints.digest([folder.name, fault.name, catalogue])
    return Store(cache_folder()).obtain("faults", key, make)
