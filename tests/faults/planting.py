"""A pytest plugin that plants one fault of the catalogue."""

import copy
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from every_fault import FAULTS

from genai_compat.paths import cache_folder
from genai_compat.pipelines import folders
from genai_compat.stages import fingerprints
from genai_compat.stages.calls import call
from genai_compat.stages.runtime import RuntimeStage
from genai_compat.stages.store import Store


def pytest_addoption(parser):
    parser.addoption("--fault", choices=[fault.name for fault in FAULTS])


def pytest_configure(config):
    (fault,) = (fault for fault in FAULTS if fault.name == config.option.fault)
    sound_export, sound_run = folders.export_of, RuntimeStage.run

    def export_of(recipe, artifacts):
        export = sound_export(fault.recipe(recipe) if fault.recipe else recipe, artifacts)
        return (
            replace(export, fetch=lambda: damaged(export.fetch(), fault))
            if fault.export
            else export
        )

    def run(runtime, load, folder, backend, function, /, *positional, **named):
        _, *arguments = call(function, None, *positional, **named).arguments.items()
        request, is_spared = copy.deepcopy(dict(arguments)), function.__name__ == "spell"
        if fault.request and not is_spared:
            fault.request(request)
        backend = fault.backend(backend) if fault.backend else backend
        answer = sound_run(runtime, load, folder, backend, function, **request)
        if fault.answer and not is_spared:
            fault.answer(answer)
        return answer

    patches = pytest.MonkeyPatch()
    patches.setattr(folders, "export_of", export_of)
    patches.setattr(RuntimeStage, "run", run)


def damaged(folder, fault):
    def make(draft):
        without = shutil.ignore_patterns("manifest.json")
        shutil.copytree(folder, draft, ignore=without, dirs_exist_ok=True)
        fault.export(draft)

    catalogue = Path(__file__).with_name("catalogue.py").read_text(encoding="utf-8")
    key = fingerprints.digest([folder.name, fault.name, catalogue])
    return Store(cache_folder()).obtain("faults", key, make)
