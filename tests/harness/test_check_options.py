"""What `check` cannot take, and an option that does not apply, is refused before anything runs."""

import io
import json
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from command_line import cli
from PIL import Image

from genai_compat.check import exports
from genai_compat.check.asking import ModelOptions
from genai_compat.check.combinations import cell_in_range, faithful_cell
from genai_compat.check.media import read_audio, read_pictures
from genai_compat.check.own_versions import own_versions
from genai_compat.errors import BadInput
from genai_compat.matrix.declared import load_matrix
from genai_compat.models.described import describe
from genai_compat.models.tiny_llms import LLAMA
from genai_compat.samples.audio import from_pcm

MATRIX = load_matrix()
BERT = {"model_type": "bert", "architectures": ["BertModel"]}
STEPS = [{"type": f"models.{name}", "path": name} for name in ("Pooling", "Dense")]
MODELS = {
    "llama": LLAMA.checkpoint.files,
    "base": {"config.json": {"model_type": "gpt2"}},
    "whisper": {"config.json": {"model_type": "whisper"}},
    "t5": {"config.json": {"model_type": "t5", "is_encoder_decoder": True}},
    "bert": {"config.json": BERT},
    "dense": {"config.json": BERT, "modules.json": STEPS},
    "diffusion": {"model_index.json": {}},
    "prefix": {"adapter_config.json": {"peft_type": "PREFIX_TUNING"}},
    "export": {"config.json": {"model_type": "llama"}, "openvino_model.xml": ""},
}


@pytest.fixture(autouse=True)
def _models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, files in MODELS.items():
        Path(name).mkdir()
        for file, content in (files | {"model.safetensors": ""}).items():
            Path(name, file).write_text(
                content if isinstance(content, str) else json.dumps(content)
            )
    Path("a.txt").write_text("Hello")
    Path("chat.jsonl").write_text('[{"role": "user", "content": "Hello"}]')
    Image.new("RGB", (4, 2)).save("a.png")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "t5"}, "Cannot take .*t5"),
        ({"model": "bert"}, "Cannot take .*BertModel"),
        ({"model": "dense"}, "vectors come from Dense"),
        ({"model": "diffusion"}, "holds none of the parts"),
        ({"model": "prefix"}, "only LoRA"),
        ({"model": "whisper", "prompts": [Path("a.txt")]}, "--prompts does not apply"),
        ({"model": "whisper", "max_tokens": 64}, "--max-tokens does not apply"),
        ({"model": "llama", "pictures": [Path("a.png")]}, "--pictures does not apply"),
        ({"model": "llama", "base": "base"}, "--base is for a PEFT adapter"),
        ({"model": "llama", "reference": "llama"}, "that is an exported folder"),
        ({"model": "base", "prompts": [Path("chat.jsonl")]}, "has no chat template"),
        ({"model": "export", "prompts": [Path("a.txt")]}, "only with --reference"),
        ({"model": "export", "reference": "base"}, "is a gpt2 model"),
        ({"model": "export", "weight_format": "int4"}, "holds fp32"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(BadInput, match=cause):
        ModelOptions(**options).question()


def test_a_prompt_beyond_the_context_is_refused_with_nothing_installed(tmp_path):
    Path("long.txt").write_text("word " * 40_000)
    done = cli("check", "llama", "--prompts=long.txt", GENAI_COMPAT_CACHE=str(tmp_path / "cache"))
    assert done.returncode == 2
    assert "takes 1,024 with its answer" in done.stderr
    assert not list(tmp_path.glob("cache/environments/*"))


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.wav", "pcm_s24le"), ("a.mp3", "mp3"), ("a.M4A", "aac"), ("a.flac", "flac")],
)
def test_audio_becomes_mono_at_16_khz(name, codec):
    tone = np.sin(np.arange(44100) / 44100 * 440 * 2 * np.pi).astype("f4") / 2
    frame = av.AudioFrame.from_ndarray(np.stack([tone, tone]), format="fltp", layout="stereo")
    frame.rate = 44100
    with av.open(name, "w") as container:
        stream = container.add_stream(codec, rate=44100)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    samples = from_pcm(read_audio([Path(name)])[0].content)
    assert len(samples) == pytest.approx(16000, rel=0.05)
    assert np.abs(np.fft.rfft(samples, 16000)).argmax() == 440


def test_a_photo_is_turned_upright_and_a_folder_stands_for_its_files():
    Path("photos").mkdir()
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("L", (4, 2)).save("photos/a.jpg", exif=exif)
    Path("photos/.DS_Store").touch()
    (picture,) = read_pictures([Path("photos")])
    assert np.asarray(Image.open(io.BytesIO(picture.content))).shape == (4, 2, 3)


@pytest.mark.parametrize(
    ("read", "name"),
    [(read_audio, "a.txt"), (read_audio, "a.png"), (read_pictures, "a.txt"), (read_audio, "none")],
)
def test_a_file_of_another_kind_is_named(read, name):
    with pytest.raises(BadInput, match=name):
        read([Path(name)])


def test_builds_in_a_freeze_file_are_kept(tmp_path):
    git = "git+https://example.org/transformers.git@abc"
    Path("optimum-intel").mkdir()
    lines = [f"transformers @ {git}", "-e ./optimum-intel", "torch==2.8.0+cpu", "-e ./app"]
    Path("freeze.txt").write_text("\n".join(lines))
    own = own_versions(Path("freeze.txt"), MATRIX, {"transformers", "optimum-intel", "torch"})
    assert own.builds == {"transformers": git, "optimum-intel": str(tmp_path / "optimum-intel")}
    assert own.releases == {"torch": "2.8.0"}


def test_a_build_that_cannot_be_had_is_refused():
    Path("freeze.txt").write_text("transformers @ file:///gone/transformers-5.5.0-py3-none-any.whl")
    with pytest.raises(BadInput, match="transformers comes from"):
        own_versions(Path("freeze.txt"), MATRIX, {"transformers"})


def test_an_interpreter_is_read():
    assert own_versions(Path(sys.executable), MATRIX, {"pytest"}).releases == {
        "pytest": pytest.__version__
    }


@pytest.mark.parametrize(
    ("refusal", "release"),
    [
        ("The export requires `transformers>=4.57,<=5.0`, and 5.5.0 is installed.", "5.0.0"),
        ("Maximum required is 4.53.3, got: 4.55.4", "4.53.3"),
        ("this optimum-intel cannot export t9 models", None),
    ],
)
def test_the_cell_in_the_exporters_range(refusal, release):
    cell = cell_in_range(MATRIX, refusal, MATRIX.default)
    assert (cell and cell.mix.transformers) == release


@pytest.mark.parametrize(
    ("saved", "release"), [("5.5.3", "5.5.0"), ("4.27.0.dev0", "4.40.2"), ("9.0.0", None)]
)
def test_the_cell_that_reads_a_checkpoint_rightly(saved, release):
    Path("base/config.json").write_text(json.dumps({"transformers_version": saved}))
    found = faithful_cell(MATRIX, describe("base")).mix.transformers
    assert found == (release or MATRIX.cells[-1].mix.transformers)


def test_the_weights_of_an_export_are_those_of_its_coarsest_matrices():
    sizes = {"u8": 500, "u4": 400, "f16": 100}
    Path("export/openvino_model.xml").write_text(
        "".join(
            f'element_type="{name}" shape="8, 8" offset="0" size="{size}"'
            for name, size in sizes.items()
        )
    )
    assert exports.weight_format(Path("export")) == "int4"
