"""A user's own model, described from its small files before anything large is fetched."""

import json
import os
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from genai_compat.errors import BadInput, CouldNotTest
from genai_compat.files import read_text
from genai_compat.models import diffusers_folders
from genai_compat.models.diffusers_folders import INDEX
from genai_compat.models.recipe import Hub, Local
from genai_compat.models.settings import NEUTRAL
from genai_compat.redaction import redact
from genai_compat.telemetry import HUB_TELEMETRY_OFF

ADAPTER_CONFIG, ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
_SMALL = (".json", ".txt", ".model", ".jinja", ".tiktoken")
_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_POOLING_FILE = re.compile(r"\d+_Pooling/config\.json")
_POOLINGS = {"cls": "CLS", "mean": "MEAN", "lasttoken": "LAST_TOKEN"}
_TAKEN = (
    "It takes a decoder-only language model, a vision-language model, Whisper, a "
    "sentence-transformers embedding model, a reranker with one label, a PEFT adapter, a "
    "diffusers pipeline, or the path of a GGUF file."
)


@dataclass(frozen=True)
class Adapter:
    """A LoRA adapter as PEFT saves it."""

    name: str
    folder: Path
    scale: float


@dataclass(frozen=True)
class Described:
    name: str
    """The Hub id, or the folder's absolute path."""
    checkpoint: Hub | Local
    folder: Path
    """Holds the small files, and perhaps no weights yet."""
    weight_bytes: int
    is_exported: bool = False
    adapter: Adapter | None = None
    """The other fields then describe its base."""
    gguf: str = ""
    """The path of a GGUF file. `folder` then holds what the file says, as transformers' files."""

    def read(self, name: str) -> dict[str, Any]:
        """One of its JSON files. Empty if it has none of that name."""
        return _table(self.folder / name) if (self.folder / name).exists() else {}

    @property
    def is_diffusion(self) -> bool:
        return (self.folder / INDEX).exists()

    @cached_property
    def config(self) -> dict[str, Any]:
        if index := self.read(INDEX):
            return index | {"model_type": index.get("_class_name")}
        return _table(self.folder / "config.json")

    @cached_property
    def generation_config(self) -> dict[str, Any]:
        """An old checkpoint has no file for it, and keeps the keys in config.json."""
        in_config = {key: self.config[key] for key in NEUTRAL if key in self.config}
        return self.read("generation_config.json") or in_config

    @cached_property
    def chat_template(self) -> str:
        """The text of all its templates, or nothing."""
        in_config = self.read("tokenizer_config.json").get("chat_template") or ""
        return str(in_config) + "".join(map(read_text, self.folder.glob("chat_template.j*")))

    @property
    def short_name(self) -> str:
        return Path(self.adapter.name if self.adapter else self.name).name

    @property
    def tokenizer_file(self) -> Path | None:
        path = self.folder / "tokenizer.json"
        return path if path.exists() else None

    @property
    def model_type(self) -> str:
        return str(self.config.get("model_type", "unknown"))

    @property
    def saved_by(self) -> tuple[int, ...]:
        """The major and minor release of transformers that wrote config.json, if it says."""
        stamp = str(self.config.get("transformers_version"))
        return tuple(map(int, re.findall(r"\d+", stamp)[:2]))

    @property
    def pipeline(self) -> str:
        if self.is_diffusion:
            return diffusers_folders.pipeline_of(self.name, self.config)
        classes = " ".join(self.config.get("architectures") or ())
        if self.model_type == "whisper":
            return "whisper"
        if self.config.keys() & {"vision_config", "mm_vision_tower", "img_processor"}:
            return "vlm"
        if not self.config.get("is_encoder_decoder"):
            if "SequenceClassification" in classes and len(self.config.get("id2label") or ()) == 1:
                return "reranker"
            if self._modules or (self.is_exported and re.search("(?<!Head)Model$", classes)):
                return "embedder"
            if re.search("CausalLM|LMHead|^$", classes):
                return "llm"
        raise BadInput(f"Cannot take {self.name}, a {classes or self.model_type}. {_TAKEN}")

    def encoder_options(self) -> dict[str, Any]:
        """How sentence-transformers runs it, as options of GenAI's pipeline."""
        pooled = self.pipeline == "embedder" and not self.is_exported
        return (self._pooling() if pooled else {}) | {"max_length": self.truncation}

    def _pooling(self) -> dict[str, Any]:
        modules = self._modules
        table = self.read(f"{modules['Pooling']}/config.json") if "Pooling" in modules else {}
        flags = (key.removeprefix("pooling_mode_") for key, on in table.items() if on is True)
        modes = [table.get("pooling_mode"), *(re.sub("_tokens?$", "", flag) for flag in flags)]
        used = [str(mode) for mode in modes if mode and mode != "include_prompt"]
        unknown = [*modules.keys() - {"Transformer", "Pooling", "Normalize"}]
        if unknown or len(used) != 1 or used[0] not in _POOLINGS:
            raise BadInput(
                f"Cannot take {self.name}, whose vectors come from {', '.join(used + unknown)}. "
                "GenAI has one pooling (CLS, mean or last token) and normalization, and no more."
            )
        return {"pooling": _POOLINGS[used[0]], "normalize": "Normalize" in modules}

    @property
    def truncation(self) -> int:
        """The length to which sentence-transformers cuts the input of an encoder."""
        limits = (
            self.read("sentence_bert_config.json").get("max_seq_length"),
            self.read("tokenizer_config.json").get("model_max_length"),
            self.config.get("max_position_embeddings"),
        )
        return int(limits[0] or min(filter(None, limits), default=512))

    @cached_property
    def _modules(self) -> dict[str, str]:
        """The folder of each step of a sentence-transformers model, by its class."""
        path = self.folder / "modules.json"
        try:
            steps = json.loads(read_text(path)) if path.exists() else []
            return {step["type"].rpartition(".")[2]: step["path"] for step in steps}
        except (ValueError, TypeError, KeyError, AttributeError):
            raise BadInput(f"{path} is not a list of sentence-transformers modules.") from None


def describe(model: str, *, trust_remote_code: bool = False, base: str | None = None) -> Described:
    """`base` is the checkpoint under an adapter, in place of the one that the adapter names."""
    found = _found(model, trust_remote_code)
    table = found.read(ADAPTER_CONFIG)
    if not table:
        if base:
            raise BadInput(f"--base is for a PEFT adapter, and {model} has no {ADAPTER_CONFIG}.")
        return found
    if table.get("peft_type") != "LORA" or not (found.folder / ADAPTER_WEIGHTS).exists():
        raise BadInput(f"Cannot take {model}: GenAI applies only LoRA, from {ADAPTER_WEIGHTS}.")
    try:
        under = _found(base or str(table.get("base_model_name_or_path")), trust_remote_code)
    except BadInput as error:
        raise BadInput(f"{error} Name the base of the adapter with --base.") from None
    if under.is_exported or under.pipeline != "llm":
        raise BadInput(f"Cannot take {model}: its base must be a language model's checkpoint.")
    rank = table.get("r") or 8
    scale = table.get("lora_alpha", 8) / (rank**0.5 if table.get("use_rslora") else rank)
    return replace(under, adapter=Adapter(found.name, found.folder, scale))


def _found(model: str, trust_remote_code: bool) -> Described:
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
        return _table(folder if folder.is_file() else folder / "config.json")
    os.environ.update(HUB_TELEMETRY_OFF)
    from huggingface_hub import hf_hub_download

    try:
        path = Path(hf_hub_download(model, "config.json"))
    except Exception as error:
        raise _refusal(model, error) from None
    return _table(path)


def _from_folder(folder: Path) -> Described:
    if (folder / INDEX).exists():
        return _from_diffusers_folder(folder)
    _require_config(str(folder), [path.name for path in folder.iterdir()])
    weights = [path for path in folder.iterdir() if path.suffix in (".safetensors", ".bin")]
    if not weights:
        raise BadInput(f"{folder} holds no weights: no .safetensors or .bin file.")
    size = sum(path.stat().st_size for path in weights)
    exported = any(folder.glob("openvino*model.xml"))
    return Described(str(folder), Local(str(folder)), folder, size, exported)


def _from_hub(repository: str, suffixes: tuple[str, ...]) -> Described:
    os.environ.update(HUB_TELEMETRY_OFF)
    from huggingface_hub import hf_hub_download, model_info

    # The Hub's errors have no common base across releases, nor across its two HTTP clients.
    try:
        info = model_info(repository, files_metadata=True)
    except Exception as error:
        raise _refusal(repository, error) from None
    sizes = {file.rfilename: file.size or 0 for file in info.siblings or ()}
    if INDEX in sizes:
        return _from_diffusers_repository(repository, str(info.sha), sizes)
    names = [name for name in sizes if "/" not in name or _POOLING_FILE.fullmatch(name)]
    _require_config(repository, names)
    small = [name for name in names if name.endswith(suffixes) or name == ADAPTER_WEIGHTS]
    weights = [name for name in names if re.fullmatch(r"model.*\.safetensors", name)] or [
        name for name in names if re.fullmatch(r"pytorch_model.*\.bin", name)
    ]
    if not (weights or ADAPTER_CONFIG in names):
        raise BadInput(f"{repository} holds no PyTorch weights. Download an export to check it.")
    try:
        # A gated model shows its description to anyone, and refuses its files.
        paths = {name: hf_hub_download(repository, name, revision=info.sha) for name in small}
    except Exception as error:
        raise _refusal(repository, error) from None
    folder = Path(paths.get("config.json") or paths[ADAPTER_CONFIG]).parent
    checkpoint = Hub(repository, str(info.sha), (*small, *weights))
    return Described(repository, checkpoint, folder, sum(sizes[name] for name in weights))


def _from_diffusers_folder(folder: Path) -> Described:
    paths = [path.relative_to(folder).as_posix() for path in folder.glob("*/*")]
    exported = [path for path in paths if path.endswith("/openvino_model.bin")]
    weights = exported or diffusers_folders.weight_files(str(folder), _table(folder / INDEX), paths)
    size = sum((folder / name).stat().st_size for name in weights)
    return Described(str(folder), Local(str(folder)), folder, size, bool(exported))


def _from_diffusers_repository(repository: str, commit: str, sizes: dict[str, int]) -> Described:
    from huggingface_hub import hf_hub_download

    small = [INDEX, *(name for name in sizes if name.count("/") == 1 and name.endswith(_SMALL))]
    try:
        index, *_ = [Path(hf_hub_download(repository, name, revision=commit)) for name in small]
    except Exception as error:
        raise _refusal(repository, error) from None
    weights = diffusers_folders.weight_files(repository, _table(index), sizes)
    checkpoint = Hub(repository, commit, (*small, *weights))
    return Described(repository, checkpoint, index.parent, sum(sizes[name] for name in weights))


def _require_config(model: str, files: list[str]) -> None:
    if not {"config.json", ADAPTER_CONFIG}.intersection(files):
        raise BadInput(f"Cannot take {model}, which has no config.json. {_TAKEN}")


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


def _table(path: Path) -> dict[str, Any]:
    try:
        table = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(table, dict):
        raise BadInput(f"{path} is not a JSON object.")
    return table
