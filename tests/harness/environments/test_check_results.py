"""Each question that `check` is asked has its own result, which says how to ask it again."""

import json
import shlex
from pathlib import Path

from command_line import cli, results


def checkpoint(name):
    Path(name).mkdir()
    Path(name, "config.json").write_text(json.dumps({"model_type": "llama"}))
    Path(name, "model.safetensors").touch()
    return name


def test_other_models_and_prompts_leave_the_first_result(runnable, tmp_path):
    """The stand-in libraries export nothing, so these results are failures."""
    Path("prompts.txt").write_text("Hello")
    checkpoint("original")
    for name in ("first", "second"):
        checkpoint(name)
        Path(name, "openvino_model.xml").touch()
    for question in (["first"], ["second"], ["second", "--prompts=prompts.txt"]):
        cli("check", *question, "--reference=original", "--runtime=own", runnable)
    reruns = sorted(result["rerun"] for result in results().values())
    assert [shlex.split(rerun)[:3] for rerun in reruns] == [
        ["genai-compat", "check", str(tmp_path / name)] for name in ("first", "second", "second")
    ]
    (prompted,) = [rerun for rerun in reruns if f"--prompts={tmp_path / 'prompts.txt'}" in rerun]
    before = results()
    cli(*shlex.split(prompted)[1:], "--out=again")
    (name,) = results("again")
    assert before[name]["rerun"] == prompted
    assert f"--model={tmp_path / 'second'}" in before[name]["test_options"]
