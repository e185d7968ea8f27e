"""Plain twins of the functions that do much more than a reader needs to see.

A twin returns NotImplemented for a case that it does not cover. `repro` runs each script before
it hands it over, and writes it again without twins if its answers are not the test's.
"""

import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from genai_compat.stages.workers import hf_text, optimum_export, tokenizer_files
from genai_compat.stages.workers.hf_adapter import load_tokenizer

if TYPE_CHECKING:
    import openvino
    from openvino_tokenizers import convert_tokenizer


def plain_generate(
    model: Any, tokenizer: Any, inputs: Any, arguments: dict[str, Any], extras: dict[str, Any]
) -> Any:
    if extras.keys() - {"apply_chat_template", "logprobs"} or "num_beams" in arguments:
        return NotImplemented
    output = model.generate(**inputs, **arguments, return_dict_in_generate=True, output_logits=True)
    tokens = output.sequences[0, inputs["input_ids"].shape[1] :].tolist()
    steps = zip(output.logits, tokens)  # noqa: B905 - shorter to read, and they are of one length
    score = sum(float(logits[0].double().log_softmax(0)[token]) for logits, token in steps)
    text = tokenizer.decode(tokens, skip_special_tokens=True)
    prompt = inputs["input_ids"][0].tolist()
    return [{"prompt_tokens": prompt, "tokens": tokens, "text": text, "score": score}]


def plain_export(
    output: str, folder: str, arguments: list[str], attention: str, ignore_caps: bool
) -> Any:
    if attention == "eager" or ignore_caps:
        return NotImplemented
    command = ["optimum-cli", "export", "openvino", "--model", folder, *arguments, output]
    subprocess.run(command, check=True)
    return None


def plain_export_by_id(
    output: str, folder: str, repository: str, arguments: list[str], ignore_caps: bool
) -> Any:
    if ignore_caps:
        return NotImplemented
    Path(repository).parent.mkdir(exist_ok=True)
    Path(repository).symlink_to(folder)
    return plain_export(output, repository, arguments, "default", ignore_caps)


def plain_convert(output: str, folder: str) -> None:
    tokenizer = load_tokenizer(folder, trust_remote_code=False)
    tokenizer.save_pretrained(output)
    encoder, decoder = convert_tokenizer(tokenizer, with_detokenizer=True)
    openvino.save_model(encoder, f"{output}/openvino_tokenizer.xml")
    openvino.save_model(decoder, f"{output}/openvino_detokenizer.xml")


TWINS: dict[Callable[..., object], Callable[..., object]] = {
    hf_text.generate: plain_generate,
    optimum_export.export: plain_export,
    optimum_export.export_by_id: plain_export_by_id,
    tokenizer_files.convert: plain_convert,
}
