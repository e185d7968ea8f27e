"""From a recipe to its checkpoint and its export."""

from functools import cache
from pathlib import Path

from genai_compat.models.recipe import Adapted, Edited, Hub, Local, Recipe, Tiny
from genai_compat.pipelines import pipeline_named
from genai_compat.results.format import Stage
from genai_compat.stages.artifacts import OUTPUT, Artifacts, local_folder
from genai_compat.stages.calls import Folder, call
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.workers import gguf_writing, hf_checkpoint, optimum_export, tokenizer_files


@cache
def checkpoint_of(recipe: Recipe, artifacts: Artifacts) -> Folder:
    match recipe.checkpoint:
        case Local(folder=folder):
            return local_folder(folder)
        case Hub() as pinned:
            return artifacts.download(pinned)
        case Tiny(files=files) if recipe.gguf:
            content = files[recipe.gguf]
            return artifacts.checkpoint(call(gguf_writing.build, OUTPUT, recipe.gguf, content))
        case Tiny(files=files) if recipe.pipeline == "tokenizer":
            return artifacts.checkpoint(call(tokenizer_files.write, OUTPUT, files))
        case Tiny(files=files) if build := pipeline_named(recipe.pipeline).build:
            return artifacts.checkpoint(call(build, OUTPUT, files))
        case Tiny(files=files, token_scales=scales):
            classes = list(pipeline_named(recipe.pipeline).transformers_classes)
            return artifacts.checkpoint(
                call(hf_checkpoint.build, OUTPUT, classes, files, list(scales))
            )
        case Adapted(base=base, rank=rank):
            plain = checkpoint_of(base, artifacts).argument
            return artifacts.checkpoint(call(hf_checkpoint.merge_adapter, OUTPUT, plain, rank))
        case Edited(base=base, edit=edit):
            return artifacts.checkpoint(call(edit, OUTPUT, checkpoint_of(base, artifacts).argument))


@cache
def export_of(recipe: Recipe, artifacts: Artifacts) -> Folder:
    if recipe.exported:
        return local_folder(recipe.exported)
    if recipe.gguf:
        return checkpoint_of(recipe, artifacts)
    source, pipeline = checkpoint_of(recipe, artifacts).argument, pipeline_named(recipe.pipeline)
    if recipe.is_tiny and recipe.pipeline == "tokenizer":
        converting = call(tokenizer_files.convert, OUTPUT, source)
        return _unless_refused(artifacts.export(converting, recipe.name, is_traced=False))
    if pipeline.export:
        work = call(pipeline.export, OUTPUT, source, export_arguments(recipe))
    elif pipeline.export_task is None:
        work = call(optimum_export.export_tokenizer_only, OUTPUT, source, recipe.trust_remote_code)
    elif recipe.is_exported_by_id and isinstance(recipe.checkpoint, Hub):
        arguments, lifted = export_arguments(recipe), artifacts.ignore_caps
        repository = recipe.checkpoint.repository
        work = call(optimum_export.export_by_id, OUTPUT, source, repository, arguments, lifted)
    else:
        arguments, lifted = export_arguments(recipe), artifacts.ignore_caps
        work = call(optimum_export.export, OUTPUT, source, arguments, recipe.attention, lifted)
    return artifacts.export(work, recipe.name, is_traced=pipeline.export_task is not None)


def _unless_refused(converted: Folder) -> Folder:
    def fetch() -> Path:
        refusal = converted.fetch() / tokenizer_files.REFUSAL
        if refusal.exists():
            raise StageFailure(Stage.EXPORT, refusal.read_text(encoding="utf-8"))
        return refusal.parent

    return Folder(converted.origin, converted.identity, fetch)


def export_arguments(recipe: Recipe) -> list[str]:
    """The options of `optimum-cli export openvino`, but for the model and the output."""
    return [
        *("--task", str(pipeline_named(recipe.pipeline).export_task)),
        *(("--weight-format", recipe.weight_format) if recipe.weight_format else ()),
        *recipe.export_flags,
        *["--trust-remote-code"] * recipe.trust_remote_code,
    ]
