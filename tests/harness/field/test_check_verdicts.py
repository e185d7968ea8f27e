"""`check` tells the truth about real checkpoints, and the lines that it prints run."""

import json
import re
import shutil
import subprocess
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest
from checking import change, copy_of, default_cell, follow, hub_of, in_cell, tiny
from command_line import cli, results
from PIL import Image

from genai_compat.models.real import SMOLLM2, WHISPER_TINY
from genai_compat.models.tiny_llms import GEMMA, GROUPED, LLAMA, MISTRAL, tiny_llm
from genai_compat.models.tiny_vlms import LLAVA, QWEN2_VL
from genai_compat.samples import audio
from genai_compat.samples.pictures import scene
from genai_compat.stages.calls import call

pytestmark = pytest.mark.slow

CELL = "--transformers=5.5.0"
# One export, one prompt and no long ones, where the test is about something else.
BRIEF = ("--weight-format=fp32", "--prompts=prompt.txt", "--max-tokens=32")
SPEECH = Path(audio.__file__).with_name("speech")


@pytest.fixture(autouse=True)
def _workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("prompt.txt").write_text("Why is the sky blue?")


@pytest.fixture
def smollm2(tmp_path):
    return copy_of(SMOLLM2, tmp_path / "smollm2")


@pytest.fixture
def followed(tmp_path, tmp_path_factory):
    environments = tmp_path_factory.getbasetemp() / "environments"
    return lambda answer: follow(answer, environments, tmp_path)


def check(*arguments, status, **variables):
    done = cli("check", *arguments, **variables)
    print(done.stdout, done.stderr)
    assert done.returncode == status
    assert ("import openvino_genai" in done.stdout) == (status == 0)
    return done.stdout


def records():
    return [test for result in results().values() for test in result["tests"]]


def failed():
    """But for SmolLM2's tokenizer, which fails on 'a  1' whatever else is changed."""
    ids = (test["id"] for test in records() if test["outcome"] not in ("pass", "tie"))
    return {each.partition("::")[2] for each in ids if "spaces-before-digit" not in each}


def save_config_again(folder):
    import transformers

    transformers.AutoConfig.from_pretrained(folder).save_pretrained(folder)


def test_a_checkpoint_that_an_older_transformers_misreads(smollm2):
    in_cell(call(save_config_again, str(smollm2)))
    answer = check(smollm2, "--transformers=4.57", *BRIEF, status=1)
    assert failed() == {"test_reference[exact]"}
    assert "Export with transformers 5.5.0." in answer


def test_cells_that_disagree_on_the_reference(tmp_path):
    """No release is named in this config, so only the disagreement shows that one misreads it."""
    model = tiny(LLAMA, tmp_path / "llama")
    change(model / "config.json", rope_parameters={"rope_type": "default", "rope_theta": 100.0})
    answer = check(model, "--transformers=4.57", CELL, *BRIEF, status=0)
    assert re.findall(r"^  (\w+) +transformers (\d)", answer, re.MULTILINE) == [
        ("works", "5"),
        ("fails", "4"),
    ]
    assert failed() == {"test_reference[exact]"}


@pytest.mark.parametrize(
    ("settings", "ignored"),
    [
        ({"do_sample": True, "temperature": 0.7, "top_p": 0.9, "chat_format": "chatml"}, None),
        ({"num_beams": 3, "length_penalty": 2.0, "early_stopping": True}, None),
        ({"suppress_tokens": [0]}, "suppress_tokens"),
    ],
    ids=["sampling", "beams", "unread"],
)
def test_other_settings(tmp_path, settings, ignored):
    model = tiny(LLAMA, tmp_path / "llama")
    change(model / "generation_config.json", **settings)
    answer = check(model, CELL, *BRIEF, status=1 if ignored else 0)
    assert failed() == ({f"test_setting[exact-{ignored}]"} if ignored else set())
    assert ("top_k=50" in answer) == ("do_sample" in settings)


def test_the_users_conversations(tmp_path):
    turns = [("system", "Be brief."), ("user", "Hi"), ("assistant", "Hello"), ("user", "Bye")]
    messages = [{"role": role, "content": content} for role, content in turns]
    Path("chats.jsonl").write_text(json.dumps({"messages": messages}))
    answer = check(tiny(LLAMA, tmp_path / "llama"), CELL, *BRIEF, "--prompts=chats.jsonl", status=0)
    assert "answers: 2 of yours" in answer
    assert any(test["id"].endswith("test_template[exact-yours]") for test in records())


@pytest.mark.parametrize("weights", ["fp32", "int4"])
def test_dynamic_rope_past_its_threshold(smollm2, weights):
    rope = {"rope_type": "dynamic", "factor": 4.0}
    change(smollm2 / "config.json", max_position_embeddings=512, rope_scaling=rope)
    options = (f"--weight-format={weights}", "--prompts=prompt.txt", "--max-tokens=819")
    check(smollm2, CELL, *options, status=1)
    assert "test_length[exact-beyond-rope-threshold]" in failed()
    assert all("rope-threshold" in each and "below" not in each for each in failed())


def test_an_ngram_ban_that_genai_ignores(smollm2):
    change(smollm2 / "generation_config.json", no_repeat_ngram_size=6)
    answer = check(smollm2, CELL, *BRIEF, "--max-tokens=200", status=1)
    assert "GenAI does not honour no_repeat_ngram_size" in answer
    assert "ngram-ban-needs-beams" in answer


def test_a_template_that_genai_renders_otherwise(smollm2):
    template = (
        "{% for message in messages %}<|im_start|>{{ message.role }}\n"
        "{% if message.role == 'system' %}{{ message.content.splitlines() | join(' ') }}"
        "{% else %}{{ message.content }}{% endif %}<|im_end|>\n{% endfor %}<|im_start|>assistant\n"
    )
    change(smollm2 / "tokenizer_config.json", chat_template=template)
    check(smollm2, CELL, *BRIEF, status=1)
    assert "test_template[exact-system-prompt]" in failed()
    assert "test_template[exact-one-turn]" not in failed()


def test_whisper_that_is_forced_to_german(tmp_path):
    whisper = copy_of(WHISPER_TINY, tmp_path / "whisper")
    change(whisper / "generation_config.json", forced_decoder_ids=[[1, 50261], [2, 50359]])
    answer = check(whisper, CELL, "--weight-format=fp32", status=1)
    assert "GenAI does not honour forced_decoder_ids" in answer


def test_stock_whisper_on_the_users_german_speech(followed):
    check_german = ("openai/whisper-tiny", CELL, f"--audio={SPEECH / 'german.wav'}")
    shutil.copy(SPEECH / "german.wav", "speech.wav")
    assert "Morgen" in followed(check(*check_german, status=0))
    assert not failed()


def test_a_transformers_from_git_is_the_one_tested(tmp_path, followed):
    (package,) = default_cell().python.parents[1].glob("lib/*/site-packages/transformers")
    fork = tmp_path / "fork"
    shutil.copytree(package, fork / "transformers", ignore=shutil.ignore_patterns("__pycache__"))
    (fork / "pyproject.toml").write_text(
        '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
        '[project]\nname = "transformers"\nversion = "5.5.1.dev0"\n'
        'dependencies = ["huggingface-hub<2", "regex", "tokenizers<0.23", "typer", "tqdm"]\n'
    )
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "."], [*author, "commit", "-m", "Fork"]):
        subprocess.run(["git", *words], cwd=fork, check=True, capture_output=True)
    lines = [
        f"transformers @ git+{fork.as_uri()}",
        "optimum-intel==2.4.0",
        "openvino-genai==2026.4.1.0",
    ]
    Path("freeze.txt").write_text("\n".join(lines))
    answer = check(tiny(LLAMA, tmp_path / "llama"), "--env=freeze.txt", CELL, *BRIEF, status=0)
    assert {each["packages"]["transformers"] for each in results().values()} == {
        "5.5.1.dev0",
        "5.5.0",
    }
    (install,) = re.findall("pip install .*", answer)
    assert f"git+{fork.as_uri()}@" in install
    assert "transformers==" not in install
    assert followed(answer).strip()


def test_an_f32_hint_claims_nothing_about_the_default_precision(smollm2):
    hint = '--ov-config={"INFERENCE_PRECISION_HINT": "f32"}'
    answer = check(smollm2, CELL, *BRIEF, hint, status=0)
    assert {test["details"].get("precision") for test in records()} == {"f32", None}
    assert not re.search("default precision|bf16", answer)
    assert "**{'INFERENCE_PRECISION_HINT': 'f32'}" in answer


@pytest.mark.parametrize(
    ("model", "group", "flags"),
    [
        ("EleutherAI/gpt-j-6b", 64, ""),
        ("Qwen/Qwen2.5-1.5B-Instruct", 128, " --group-size 128 --ratio 0.9"),
    ],
    ids=["plain-recipe", "recipe-with-data"],
)
def test_int4_follows_the_recipe_for_the_hub_id(
    tmp_path, monkeypatch, followed, model, group, flags
):
    wide = tiny_llm("llama", GROUPED | {"hidden_size": 128, "intermediate_size": 256})
    with ThreadingHTTPServer(("127.0.0.1", 0), hub_of(tiny(wide, tmp_path / "llama"))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        answer = check(model, CELL, *BRIEF, "--weight-format=int4", status=0)
        assert followed(answer).strip()
        server.shutdown()
    assert (
        f"--model {model} --task text-generation-with-past --weight-format int4{flags} " in answer
    )
    assert ("calibrates on a data set" in answer) == bool(flags)
    (export,) = {each["details"]["export"] for each in records() if "as_used" in each["details"]}
    for folder in (export, *Path().glob("*-ov")):
        assert f'<group_size value="{group}"' in Path(folder, "openvino_model.xml").read_text()


def test_sampling_without_a_top_k_and_a_scheduler(tmp_path, followed):
    llama = tiny(LLAMA, tmp_path / "llama")
    change(llama / "generation_config.json", do_sample=True, temperature=0.7)
    scheduler = '--ov-config={"scheduler_config": {"max_num_batched_tokens": 16}}'
    answer = check(llama, CELL, *BRIEF, scheduler, status=0)
    assert "top_k=50" in answer
    assert "'max_num_batched_tokens', 16" in answer
    assert followed(answer).strip()


def test_a_repetition_penalty_works(smollm2, followed):
    change(smollm2 / "generation_config.json", repetition_penalty=1.05)
    answer = check(smollm2, CELL, *BRIEF, "--max-tokens=100", status=0)
    assert not failed()
    assert "It works, with the model's own tokenizer.json" in answer
    assert "sky" in followed(answer)


@pytest.mark.parametrize(
    ("model", "verdict"),
    [
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "It works, with the model's own tokenizer.json"),
        ("distilbert/distilgpt2", "It works. "),
        ("openai/whisper-base", "It works. "),
    ],
    ids=["smollm2", "distilgpt2", "whisper"],
)
def test_an_unchanged_model(model, verdict, followed):
    shutil.copy(SPEECH / "weather.wav", "speech.wav")
    answer = check(model, CELL, status=0)
    assert verdict in answer
    assert not failed()
    assert followed(answer)


def test_an_embedding_model(followed):
    answer = check("sentence-transformers/all-MiniLM-L6-v2", CELL, status=0)
    assert "PoolingType.MEAN, normalize=True, max_length=256" in answer
    (vector,) = json.loads(followed(answer))
    assert sum(value**2 for value in vector) == pytest.approx(1, abs=0.02)


def test_a_reranker(followed):
    answer = check("cross-encoder/ms-marco-MiniLM-L6-v2", CELL, status=0)
    assert followed(answer).startswith("[(0, ")


def test_stateful_attention_as_a_remedy(tmp_path, followed):
    old = ("--transformers=4.55.4", "--optimum-intel=1.26.1", "--genai=2025.4.1.0")
    answer = check(tiny(MISTRAL, tmp_path / "mistral"), *old, *BRIEF, status=0)
    assert "It works, with stateful attention" in answer
    assert "paged-attention-windows-only-the-prompt" in answer
    assert followed(answer).strip()


def test_f32_as_a_remedy(followed):
    coarse = '--ov-config={"KV_CACHE_PRECISION": "u4"}'
    answer = check("distilbert/distilgpt2", CELL, coarse, "--max-tokens=420", status=0)
    assert "It works, with f32" in answer
    assert all("as-used" in each for each in failed())
    assert followed(answer)


@pytest.mark.parametrize("recipe", [LLAVA, QWEN2_VL], ids=str)
def test_a_vision_model_on_the_users_picture(tmp_path, recipe, followed):
    Image.fromarray(scene(0, 200, 300)).save("picture.png")
    model = tiny(recipe, tmp_path / "model")
    assert followed(
        check(model, CELL, "--pictures=picture.png", "--max-tokens=64", status=0)
    ).strip()


def write_adapter(folder, base):
    import json
    import pathlib

    import numpy as np
    from safetensors.numpy import save_file

    random, layer = np.random.RandomState(0), "base_model.model.model.layers.{}.self_attn.q_proj"
    shapes = {"lora_A": (4, 64), "lora_B": (64, 4)}
    weights = {
        f"{layer.format(index)}.{name}.weight": random.normal(0, 0.3, shape).astype("f4")
        for index in (0, 1)
        for name, shape in shapes.items()
    }
    save_file(weights, f"{folder}/adapter_model.safetensors")
    config = {"peft_type": "LORA", "r": 4, "lora_alpha": 8, "target_modules": ["q_proj"]}
    config |= {"task_type": "CAUSAL_LM", "base_model_name_or_path": base}
    pathlib.Path(folder, "adapter_config.json").write_text(json.dumps(config))


def test_an_adapter_on_its_base(tmp_path, followed):
    Path("adapter").mkdir()
    in_cell(call(write_adapter, str(tmp_path / "adapter"), str(tiny(LLAMA, tmp_path / "llama"))))
    answer = check("adapter", CELL, *BRIEF, status=0)
    assert "genai.AdapterConfig(adapter, 2.0)" in answer
    plain = answer.replace(", adapters=genai.AdapterConfig(adapter, 2.0)", "")
    assert followed(answer) != followed(plain)


def test_it_goes_on_to_the_exporters_range(tmp_path):
    answer = check(tiny(GEMMA, tmp_path / "gemma"), *BRIEF, status=0)
    assert re.search(r"works +transformers 5\.0\.0", answer)


def test_an_export_with_and_without_its_checkpoint(tmp_path, followed):
    model = tiny(LLAMA, tmp_path / "llama")
    check(model, CELL, "--weight-format=int8", "--max-tokens=32", status=0)
    (export,) = {each["details"]["export"] for each in records() if "as_used" in each["details"]}
    assert "It loads on CPU" in check(export, "--runtime=2026.4.1", status=0)
    answer = check(
        export, "--runtime=2026.4.1", f"--reference={model}", "--max-tokens=32", status=0
    )
    assert "with int8 weights" in answer
    assert followed(answer).strip()
    other = tiny(tiny_llm("llama", GROUPED | {"rope_theta": 100.0}), tmp_path / "other")
    check(export, "--runtime=2026.4.1", f"--reference={other}", "--max-tokens=32", status=1)
