"""The cases in a well-tuned suite: each export, reference and pipeline is made once in a run."""

import json
import subprocess
import sys
from functools import cache, partial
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


@pytest.fixture(scope="module")
def pipelines(model):
    return cache(partial(openvino_genai.LLMPipeline, model[2], "CPU", **F32))


@pytest.fixture(scope="module")
def references(model):
    return cache(partial(expected, model))


def expected(model, case):
    (tokenizer, reference, _), (prompts, options) = model, CASES[case]
    inputs = tokenizer(prompts, padding=True, return_tensors="pt", return_token_type_ids=False)
    rows = reference.generate(**inputs, **options, do_sample=False)[:, inputs.input_ids.shape[1] :]
    return tokenizer.batch_decode(rows, skip_special_tokens=True)


@pytest.mark.parametrize("backend", ["SDPA", "PA"])
@pytest.mark.parametrize("case", CASES)
def test_case(pipelines, references, backend, case):
    pipeline, (prompts, options) = pipelines(ATTENTION_BACKEND=backend), CASES[case]
    actual = pipeline.generate(prompts, **options, apply_chat_template=False).texts
    assert actual == references(case)
