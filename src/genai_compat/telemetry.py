"""The environment variables that stop the libraries from reporting their use."""

# The libraries read these as they are imported, so set them before that.
HUB_TELEMETRY_OFF = {"HF_HUB_DISABLE_TELEMETRY": "1"}
TELEMETRY_OFF = {
    # Recent OpenVINO and nncf obey the first. Older ones send nothing when they see the next two.
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "CI": "true",
    "NNCF_CI": "1",
    "DO_NOT_TRACK": "1",
    **HUB_TELEMETRY_OFF,
}
