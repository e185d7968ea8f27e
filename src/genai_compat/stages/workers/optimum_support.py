"""Whether this cell can export an architecture, asked before its weights are fetched."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import transformers
    from optimum.exporters.openvino import utils
    from optimum.exporters.tasks import TasksManager


def refusal(model_type: str, trust_remote_code: bool, ignore_caps: bool) -> str:
    """Why not, or nothing."""
    from optimum.exporters.openvino import model_configs  # noqa: F401 - fills the registry

    # Before 2.0 the registry spells names with hyphens.
    known = TasksManager._SUPPORTED_MODEL_TYPE
    exporters = known.get(model_type) or known.get(model_type.replace("_", "-")) or {}
    if not exporters.keys() & {"openvino", "onnx"}:
        return f"this optimum-intel cannot export {model_type} models"
    if model_type not in transformers.CONFIG_MAPPING and not trust_remote_code:
        return (
            f"this transformers has no {model_type} model; its own code needs --trust-remote-code"
        )
    # Earlier releases check the version only in the middle of the export.
    check = getattr(utils, "check_transformers_version_compatibility", None)
    if check and "openvino" in exporters and not ignore_caps:
        try:
            check(next(iter(exporters["openvino"].values())))
        except ValueError as error:
            return str(error).partition(" Please")[0]
    return ""
