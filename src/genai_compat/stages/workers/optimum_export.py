"""Exporting, and running an export, with optimum-intel.

Every difference between its releases is in this module.
"""

import argparse
import gc
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from unittest import mock

from genai_compat.stages.workers.hf_adapter import load_tokenizer

if TYPE_CHECKING:
    import optimum.intel
    from optimum.commands.export.openvino import OVExportCommand
    from optimum.exporters.openvino import model_configs
    from optimum.exporters.openvino.convert import export_tokenizer


def run_exporter(output: str, folder: str, arguments: list[str]) -> None:
    """What `optimum-cli export openvino` does, without paying for its imports each time."""
    parser = argparse.ArgumentParser(exit_on_error=False)
    OVExportCommand.parse_args(parser)
    command = OVExportCommand.__new__(OVExportCommand)
    command.args = parser.parse_args([f"--model={folder}", *arguments, output])
    # The exporter collects garbage four times for each graph. Walking all that was imported, or
    # left by earlier exports, would be half of a tiny export.
    gc.freeze()
    try:
        command.run()
    finally:
        gc.collect()
        gc.unfreeze()


def export(
    output: str, folder: str, arguments: list[str], attention: str, ignore_caps: bool
) -> None:
    """For a model with a tokenizer at the top of its folder."""
    with ExitStack() as changes:
        if ignore_caps:
            changes.enter_context(_without_caps())
        if attention == "eager":
            target = "torch.nn.functional.scaled_dot_product_attention"
            changes.enter_context(mock.patch(target, _eager_attention))
        run_exporter(output, folder, arguments)
    if not Path(output, "openvino_tokenizer.xml").exists():
        # The exporter swallows the converter's error, so ask the converter again.
        from openvino_tokenizers import convert_tokenizer

        convert_tokenizer(load_tokenizer(folder, "--trust-remote-code" in arguments))
        raise RuntimeError("optimum-intel wrote no openvino_tokenizer.xml")


def export_by_id(
    output: str, folder: str, repository: str, arguments: list[str], ignore_caps: bool
) -> None:
    """With `--model` set to the Hub id. A link of that name leads to the fetched commit."""
    with TemporaryDirectory() as scratch, chdir(scratch):
        Path(repository).parent.mkdir(exist_ok=True)
        Path(repository).symlink_to(folder)
        export(output, repository, arguments, "default", ignore_caps)


def export_tokenizer_only(output: str, folder: str, trust_remote_code: bool) -> None:
    tokenizer = load_tokenizer(folder, trust_remote_code)
    tokenizer.save_pretrained(output)
    export_tokenizer(tokenizer, output)
    if not Path(output, "openvino_tokenizer.xml").exists():
        raise RuntimeError("optimum-intel wrote no openvino_tokenizer.xml")


def load_export(
    folder: str, class_name: str, properties: dict[str, Any], trust_remote_code: bool
) -> Any:
    """The witness that tells a fault of the export from a fault of the runtime."""
    ov_config = {name: str(value) for name, value in properties.items()}
    return getattr(optimum.intel, class_name).from_pretrained(
        folder, ov_config=ov_config, trust_remote_code=trust_remote_code
    )


@contextmanager
def _without_caps() -> Iterator[None]:
    with ExitStack() as patches:
        for config in list(vars(model_configs).values()):
            if isinstance(config, type) and getattr(config, "MAX_TRANSFORMERS_VERSION", None):
                patches.enter_context(mock.patch.object(config, "MAX_TRANSFORMERS_VERSION", None))
        yield


def _eager_attention(query: Any, key: Any, value: Any, attn_mask: Any = None, **rest: Any) -> Any:
    """Attention as separate operations, with its scores capped as in Gemma 2.

    The exporter overrides a model's own choice of attention, and fuses the plain form again.
    """
    scores = query @ key.transpose(-1, -2) * (rest.get("scale") or query.shape[-1] ** -0.5)
    scores = (scores / 50).tanh() * 50
    if attn_mask is not None:
        is_additive = attn_mask.is_floating_point()
        scores = scores + attn_mask if is_additive else scores.masked_fill(~attn_mask, -1e9)
    return scores.softmax(-1) @ value
