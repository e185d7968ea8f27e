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


def flags_without_data(model: str, weight_format: str) -> list[str]:
    """Where the exporter's own recipe for this model needs a data set, the rest of it as flags."""
    from optimum.intel.openvino import configuration

    if weight_format not in ("int4", "int8"):
        return []
    recipe = configuration.get_default_quantization_config(model, weight_format) or {}
    parts = [recipe, *recipe.get("quantization_configs", {}).values()]
    calibrated = next((part for part in parts if part.get("dataset")), None)
    if calibrated is None:
        return []
    plain = {"group_size": 128 if weight_format == "int4" else -1, "ratio": 1.0} | calibrated
    flags = ["--group-size", str(plain["group_size"]), "--ratio", str(plain["ratio"])]
    return flags + ["--sym"] * bool(plain.get("sym"))
