"""A user's own model, described from its small files before anything large is fetched."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from genai_compat.errors import BadInput, CompatError, CouldNotTest, ExitStatus
from genai_compat.files import read_text
from genai_compat.models.recipe import Hub, Local
from genai_compat.redaction import redact
from genai_compat.telemetry import HUB_TELEMETRY_OFF

_SMALL = (".json", ".txt", ".model", ".jinja", ".tiktoken")
_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


class UnsupportedModel(CompatError):
    """No combination of versions will run it."""

    status = ExitStatus.INCOMPATIBLE


@dataclass(frozen=True)
class Described:
    name: str
    """The Hub id, or the folder's absolute path."""
    checkpoint: Hub | Local
    config_file: Path
    config: dict[str, Any]
    weight_bytes: int
    is_exported: bool = False

    @property
    def model_type(self) -> str:
        return str(self.config.get("model_type", "unknown"))

    @property
    def pipeline(self) -> str:
        classes = " ".join(self.config.get("architectures") or ())
        if self.model_type == "whisper":
            return "whisper"
        if self.config.keys() & {"vision_config", "mm_vision_tower", "img_processor"}:
            return "vlm"
        if not self.config.get("is_encoder_decoder") and re.search("CausalLM|LMHead|^$", classes):
            return "llm"
        raise UnsupportedModel(
            f"{self.name} is a {classes or self.model_type}: GenAI's pipelines for text, pictures "
            "and speech take a decoder-only language model, a vision-language model or Whisper."
        )


def describe(model: str, *, trust_remote_code: bool = False) -> Described:
    folder = Path(model).expanduser()
    if folder.is_dir():
        return _from_folder(folder.absolute())
    if folder.exists() or not _HUB_ID.fullmatch(model):
        raise BadInput(f"{model} is neither a folder nor a Hub id such as openai/whisper-tiny.")
    return _from_hub(model, (*_SMALL, ".py") if trust_remote_code else _SMALL)


def read_config(model: str) -> dict[str, Any]:
    """Only the config.json of a folder or a Hub model, which may be an export."""
    folder = Path(model).expanduser()
    if folder.exists() or not _HUB_ID.fullmatch(model):
        return _config(folder if folder.is_file() else folder / "config.json")
    os.environ.update(HUB_TELEMETRY_OFF)
    from huggingface_hub import hf_hub_download

    try:
        path = Path(hf_hub_download(model, "config.json"))
    except Exception as error:
        raise _refusal(model, error) from None
    return _config(path)


def _from_folder(folder: Path) -> Described:
    exported = any(folder.glob("openvino*model.xml"))
    weights = [path for path in folder.iterdir() if path.suffix in (".safetensors", ".bin")]
    config = _config(folder / "config.json")
    if not weights:
        raise BadInput(f"{folder} holds no weights: no .safetensors or .bin file.")
    size = sum(path.stat().st_size for path in weights)
    return Described(
        str(folder), Local(str(folder)), folder / "config.json", config, size, exported
    )


def _from_hub(repository: str, suffixes: tuple[str, ...]) -> Described:
    os.environ.update(HUB_TELEMETRY_OFF)
    from huggingface_hub import hf_hub_download, model_info

    try:
        info = model_info(repository, files_metadata=True)
        # A gated model shows its description to anyone, and refuses its files.
        config_file = Path(hf_hub_download(repository, "config.json", revision=info.sha))
    # Its errors have no common base across releases, nor across its two HTTP clients.
    except Exception as error:
        raise _refusal(repository, error) from None
    sizes = {file.rfilename: file.size or 0 for file in info.siblings or ()}
    names = [name for name in sizes if "/" not in name]
    weights = [name for name in names if re.fullmatch(r"model.*\.safetensors", name)] or [
        name for name in names if re.fullmatch(r"pytorch_model.*\.bin", name)
    ]
    if not weights:
        raise BadInput(f"{repository} holds no PyTorch weights. Download an export to check it.")
    files = (*(name for name in names if name.endswith(suffixes)), *weights)
    checkpoint = Hub(repository, str(info.sha), files)
    size = sum(sizes[name] for name in weights)
    return Described(repository, checkpoint, config_file, _config(config_file), size)


def _refusal(repository: str, error: Exception) -> Exception:
    causes = (error, error.__cause__)
    statuses = {getattr(getattr(cause, "response", None), "status_code", None) for cause in causes}
    if statuses & {401, 403}:
        return CouldNotTest(
            f"The Hub refuses {repository}: it is gated, private or misspelt. "
            "Accept its terms on its page and set HF_TOKEN."
        )
    if 404 in statuses:
        return BadInput(f"{repository} is no folder, and the Hub has no model of that name.")
    return CouldNotTest(redact(f"Cannot reach {repository} on the Hub: {error}"))


def _config(path: Path) -> dict[str, Any]:
    try:
        config = json.loads(read_text(path))
    except ValueError as error:
        raise BadInput(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(config, dict):
        raise BadInput(f"{path} is not a model's configuration.")
    return config
