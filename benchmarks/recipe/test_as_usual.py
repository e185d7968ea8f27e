"""The cases as suites usually have them: optimum-cli, a live reference, a pipeline per test."""

import json
import subprocess
import sys
from pathlib import Path

import openvino_genai
import pytest
import torch
from cases import CASES
from transformers import AutoModelForCausalLM, AutoTokenizer

CHECKPOINTS = json.loads(Path("checkpoints.json").read_bytes())
F32 = {
    "INFERENCE_PRECISION_HINT": "f32",
    "KV_CACHE_PRECISION": "f32",
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
}


@pytest.fixture(scope="module", params=CHECKPOINTS)
def model(request):
    checkpoint, export = CHECKPOINTS[request.param], Path("exports", request.param)
    if not export.exists():
        command = [Path(sys.executable).with_name("optimum-cli"), "export", "openvino"]
        options = ["--task=text-generation-with-past", "--weight-format=fp32"]
        subprocess.run([*command, f"--model={checkpoint}", *options, export], check=True)
    # The default for experts needs a GPU with torch 2.8.
    reference = AutoModelForCausalLM.from_pretrained(
        checkpoint, dtype=torch.float32, experts_implementation="eager"
    )
    return AutoTokenizer.from_pretrained(checkpoint, padding_side="left"), reference, export


@pytest.mark.parametrize("backend", ["SDPA", "PA"])
@pytest.mark.parametrize("case", CASES)
def test_case(model, backend, case):
    (tokenizer, reference, export), (prompts, options) = model, CASES[case]
    inputs = tokenizer(prompts, padding=True, return_tensors="pt", return_token_type_ids=False)
    rows = reference.generate(**inputs, **options, do_sample=False)[:, inputs.input_ids.shape[1] :]
    pipeline = openvino_genai.LLMPipeline(export, "CPU", ATTENTION_BACKEND=backend, **F32)
    actual = pipeline.generate(prompts, **options, apply_chat_template=False).texts
    assert actual == tokenizer.batch_decode(rows, skip_special_tokens=True)
