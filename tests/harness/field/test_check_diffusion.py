"""`check` on tiny diffusion models."""

import subprocess
import textwrap
import threading
from http.server import ThreadingHTTPServer

import pytest
from checking import change, default_cell, hub_of, in_cell
from command_line import cli, results
from PIL import Image

from genai_compat.models.schedulers import DYNAMIC_FLOW_MATCH
from genai_compat.models.tiny_diffusion import FLUX, SD, SIDE
from genai_compat.pipelines.diffusion.files import build
from genai_compat.stages.calls import call

pytestmark = pytest.mark.slow

CELL = "--transformers=5.5.0"


def tiny(recipe, folder):
    folder.mkdir()
    in_cell(call(build, str(folder), recipe.checkpoint.files))
    return folder


def test_a_hub_model_works_and_the_printed_lines_paint(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), hub_of(tiny(SD, tmp_path / "sd"))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}
        done = cli(
            "check", "ours/sd", CELL, cwd=tmp_path, HF_HUB_CACHE=str(tmp_path / "hub"), **hub
        )
        server.shutdown()
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    assert "exact in f32" in done.stdout
    shell, python = done.stdout.rstrip().split("\n\n")[-2:]
    assert "diffusers==" in shell
    (result,) = results(tmp_path / "results").values()
    (tmp_path / "sd-ov").symlink_to(result["tests"][0]["details"]["export"])
    subprocess.run([default_cell().python, "-c", textwrap.dedent(python)], cwd=tmp_path, check=True)
    with Image.open(tmp_path / "result.png") as picture:
        assert picture.size == (SIDE, SIDE)


def test_a_folder_whose_pictures_differ(tmp_path):
    change(tiny(FLUX, tmp_path / "flux") / "scheduler/scheduler_config.json", **DYNAMIC_FLOW_MATCH)
    (tmp_path / "prompt.txt").write_text("a hen")
    done = cli("check", "flux", CELL, "--weight-format=fp32", "--prompts=prompt.txt", cwd=tmp_path)
    print(done.stdout, done.stderr)
    assert done.returncode == 1
    assert "flux-takes-the-shift-of-flux-2" in done.stdout
