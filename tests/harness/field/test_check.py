"""`genai-compat check` refuses what cannot work before it needs any weights."""

import json

import pytest
from command_line import cli


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"model_type": "idefics3", "vision_config": {}}, "does not support idefics3"),
        ({"model_type": "gemma"}, "<=5.0"),
    ],
    ids=["by-genai", "by-the-exporter"],
)
def test_an_unsupported_architecture(tmp_path, config, words):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "config.json").write_text(json.dumps(config))
    (tmp_path / "model" / "model.safetensors").touch()
    done = cli("check", "model", "--transformers=5.5.0", cwd=tmp_path)
    assert done.returncode == 1, done.stderr
    assert words in done.stdout
    assert not (tmp_path / "results").exists()
