"""Checkpoints with one change, a Hub of our own, and following the lines that `check` prints."""

import json
import os
import shlex
import subprocess
import sys
import textwrap
from contextlib import closing
from http.server import BaseHTTPRequestHandler

from uv import find_uv_bin

from genai_compat.environments.building import build
from genai_compat.environments.leases import key_of, lease
from genai_compat.matrix.declared import load_matrix
from genai_compat.pipelines import pipeline_named
from genai_compat.results.format import Stage
from genai_compat.stages import hub
from genai_compat.stages.calls import call
from genai_compat.stages.workers import hf_checkpoint

COMMIT = "1" * 40


def default_cell():
    return build(load_matrix().default.spec)


def in_cell(work):
    with lease(), closing(default_cell().child()) as child:
        return child.make(work, Stage.REFERENCE, 300)


def copy_of(recipe, folder):
    """The weights are linked, and the small files copied, so that they can be changed."""
    folder.mkdir()
    for name in recipe.checkpoint.files:
        source = hub.download(recipe.checkpoint) / name
        if name.endswith(".safetensors"):
            (folder / name).symlink_to(source)
        else:
            (folder / name).write_bytes(source.read_bytes())
    return folder


def tiny(recipe, folder):
    folder.mkdir()
    classes = list(pipeline_named(recipe.pipeline).transformers_classes)
    files, scales = recipe.checkpoint.files, list(recipe.checkpoint.token_scales)
    in_cell(call(hf_checkpoint.build, str(folder), classes, files, scales))
    # As on the Hub, where a config is older than the release that reads it.
    (folder / "config.json").write_text(json.dumps(files["config.json"]))
    return folder


def change(file, **keys):
    file.write_text(json.dumps(json.loads(file.read_bytes()) | keys))


def follow(answer, environments, folder):
    """Runs the printed lines in an environment that has only what they install."""
    shell, python = map(textwrap.dedent, answer.rstrip().split("\n\n")[-2:])
    install, *export = (shlex.split(line, comments=True) for line in shell.splitlines())
    place = environments / key_of(install)
    if not place.exists():
        _run([find_uv_bin(), "venv", f"--python={sys.executable}", place], folder)
        _run([find_uv_bin(), *install, f"--python={place}"], folder)
    for program, *arguments in export:
        _run([place / "bin" / program, *arguments], folder)
    return _run([place / "bin" / "python", "-c", python], folder)


def _run(command, folder):
    dropped = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    variables = {name: value for name, value in os.environ.items() if name not in dropped}
    variables |= {"OPENVINO_TELEMETRY_OPTOUT": "1", "CI": "true", "HF_HUB_DISABLE_TELEMETRY": "1"}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def _described(folder, path):
    sizes = {
        file.relative_to(folder).as_posix(): file.stat().st_size
        for file in folder.rglob("*")
        if file.is_file()
    }
    if "/tree/" in path:
        listed = {} if "additional_chat_templates" in path else sizes
        return [{"type": "file", "path": n, "size": s, "oid": COMMIT} for n, s in listed.items()]
    files = [{"rfilename": name, "size": size} for name, size in sizes.items()]
    return {"id": "any", "sha": COMMIT, "siblings": files}


def hub_of(folder):
    """A request handler that serves the folder under every model id."""

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            file = folder / self.path.partition("/resolve/")[2].partition("/")[2]
            if self.path.startswith("/api/"):
                content = json.dumps(_described(folder, self.path)).encode()
            elif not file.is_file():
                self.send_response(404)
                self.send_header("X-Error-Code", "EntryNotFound")
                return self.end_headers()
            else:
                content = file.read_bytes()
            self.send_response(200)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", f'"{key_of(content)}"')
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(content)
            return None

        do_HEAD = do_GET  # noqa: N815 - the name that http.server looks for

        def log_message(self, *_):
            pass

    return Hub
