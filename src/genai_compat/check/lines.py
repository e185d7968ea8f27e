"""The lines that install, export and run a model just as `check` did."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from genai_compat import shell
from genai_compat.check import diffusion
from genai_compat.check.question import ENCODERS, Question
from genai_compat.check.verdict import Trial
from genai_compat.matrix.spec import OPTIMUM_INTEL, TRANSFORMERS, Spec, name_of
from genai_compat.models.described import ADAPTER_WEIGHTS
from genai_compat.models.settings import DEFAULT_TOP_K, needs_top_k
from genai_compat.pipelines.folders import export_arguments
from genai_compat.samples.questions import QUESTIONS
from genai_compat.versions import OPENVINO_TRIO

# These decide the export. pip would otherwise bring today's, with which an old one does not import.
_EXPORTING = (
    *(TRANSFORMERS, OPTIMUM_INTEL, "optimum", "tokenizers", "nncf", "onnx"),
    *("torch", "torchvision", "pillow", "sentencepiece", "protobuf"),
)
_CLASSES = {
    "llm": "LLMPipeline",
    "vlm": "VLMPipeline",
    "whisper": "WhisperPipeline",
    "embedder": "TextEmbeddingPipeline",
    "reranker": "TextRerankPipeline",
}
_POOLING_TYPES = "genai.TextEmbeddingPipeline.PoolingType"
_ANSWER_TOKENS = 100


def shell_lines(trial: Trial) -> Iterator[str]:
    result, question, combination = trial.result, trial.question, trial.combination
    assert result
    cell, runtime = combination.cell, combination.runtime
    words = zip(cell.arguments, cell.arguments[1:], strict=False)
    builds = [value for option, value in words if option == "--with" and "/" in value]
    runs_as_it_is = question.model.is_exported or question.model.gguf
    if not runs_as_it_is:
        painting = ("diffusers", "accelerate") if question.source.is_diffusion else ()
        yield _pip(result.packages, (*_EXPORTING, *painting, *OPENVINO_TRIO), cell.spec, builds)
        options = ["--model", question.model.name, *export_arguments(question.shipped)]
        yield shell.join(["optimum-cli", "export", "openvino", *options, _folder(question)])
    if runtime or runs_as_it_is:
        if runtime:
            builds = [runtime.argument] if "/" in runtime.argument else []
        line = _pip(result.runtime_packages, OPENVINO_TRIO, (runtime or cell).spec, builds)
        tokenizers = f"tokenizers=={result.packages.get('tokenizers')}"
        extras = {tokenizers: trial.needs_own_tokenizer, "pillow": _is_vision(question)}
        yield " ".join([line, *filter(extras.get, extras), " # where it is to run"])


def python_lines(trial: Trial, device: str) -> Iterator[str]:
    question, properties = trial.question, dict(trial.question.ov_config)
    source, adapter = question.source, question.model.adapter
    use = _use(trial)
    yield from (line for line in use if line.startswith("import "))
    yield "import openvino_genai as genai"
    arguments = [repr(_folder(question)), repr(device), *_encoder_options(question)]
    if scheduler := properties.pop("scheduler_config", None):
        yield "scheduler = genai.SchedulerConfig()"
        yield from (f"setattr(scheduler, {name!r}, {value!r})" for name, value in scheduler.items())
        arguments.append("scheduler_config=scheduler")
    if adapter:
        yield f"adapter = genai.Adapter({str(adapter.folder / ADAPTER_WEIGHTS)!r})"
        arguments.append(f"adapters=genai.AdapterConfig(adapter, {adapter.scale!r})")
    arguments += [f"**{properties!r}"] if properties else []
    name = diffusion.genai_class(source) if source.is_diffusion else _CLASSES[source.pipeline]
    yield f"pipe = genai.{name}({', '.join(arguments)})"
    yield from (line for line in use if not line.startswith("import "))


def _pip(packages: dict[str, str], names: Sequence[str], spec: Spec, builds: list[str]) -> str:
    """A build is named by where it came from: its version would install a release."""
    built = {name_of(line) for line in spec.requirements if "@" in line}
    released = [name for name in names if name in packages and name not in built]
    pins = [f"{name}=={packages[name].split('+')[0]}" for name in released]
    wheels = [each for build in builds for each in _files(build)]
    return shell.join(["pip", "install", *pins, *wheels])


def _files(build: str) -> list[str]:
    """pip takes a wheel, a checkout or a git URL as it is, and no folder of wheels."""
    wheels = sorted(Path(build).glob("*.whl")) if Path(build).is_absolute() else []
    return list(map(str, wheels)) or [build]


def _folder(question: Question) -> str:
    model = question.model
    if model.is_exported or model.gguf:
        return model.name
    return re.sub("^-", "_", f"{Path(model.name).name}-ov")


def _is_vision(question: Question) -> bool:
    return question.source.pipeline == "vlm" or question.source.is_diffusion


def _encoder_options(question: Question) -> Iterator[str]:
    source = question.source
    for name, value in source.encoder_options().items() if source.pipeline in ENCODERS else ():
        is_pooling = name == "pooling"
        yield f"pooling_type={_POOLING_TYPES}.{value}" if is_pooling else f"{name}={value}"


def _use(trial: Trial) -> list[str]:
    source, asked = trial.question.source, repr(QUESTIONS[0])
    if source.is_diffusion and trial.result:
        return list(diffusion.use(source, trial.result.runtime_packages))
    options = f"max_new_tokens={_ANSWER_TOKENS}"
    options += f", top_k={DEFAULT_TOP_K}" * needs_top_k(source.generation_config)
    if trial.needs_own_tokenizer:
        return _with_own_tokenizer(trial.question, options)
    return {
        "llm": [f"print(pipe.generate({asked}, {options}))"],
        "vlm": [
            "import numpy, openvino, PIL.Image",
            "picture = numpy.array(PIL.Image.open('picture.png').convert('RGB'))",
            f"print(pipe.generate('Describe it.', image=openvino.Tensor(picture), {options}))",
        ],
        "whisper": [
            "import numpy, wave",
            "with wave.open('speech.wav') as file:  # mono, 16 bits, 16 kHz",
            "    speech = numpy.frombuffer(file.readframes(file.getnframes()), '<i2') / 32768",
            "print(pipe.generate(speech.tolist()))",
        ],
        "embedder": [f"print(pipe.embed_documents([{asked}]))"],
        "reranker": [f"print(pipe.rerank({asked}, ['Air scatters light.', 'Cats purr.']))"],
    }[source.pipeline]


def _with_own_tokenizer(question: Question, options: str) -> list[str]:
    """The export's copy of tokenizer.json will not do: transformers may have rewritten it."""
    source, prompt = question.source, repr(QUESTIONS[0])
    is_local = Path(source.name).is_absolute()
    load = (
        f"from_file({str(source.tokenizer_file)!r})"
        if is_local
        else f"from_pretrained({source.name!r})"
    )
    if source.chat_template:
        messages = f"[{{'role': 'user', 'content': {prompt}}}]"
        prompt = f"pipe.get_tokenizer().apply_chat_template({messages}, True)"
    return [
        "import numpy, openvino, tokenizers",
        f"tokenizer = tokenizers.Tokenizer.{load}",
        "tokenizer.no_truncation()",
        "tokenizer.no_padding()",
        f"prompt = {prompt}",
        f"ids = tokenizer.encode(prompt, add_special_tokens={not source.chat_template}).ids",
        f"answer = pipe.generate(openvino.Tensor(numpy.array([ids])), {options})",
        "print(tokenizer.decode(answer.tokens[0]))",
    ]
