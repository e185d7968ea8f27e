"""A matrix of stand-in libraries."""

import os
import sys
from pathlib import Path

import genai_compat
from genai_compat.matrix.spec import HARNESS_REQUIREMENTS

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
SOURCE = str(Path(genai_compat.__file__).parents[1])

MATRIX = f"""\
# A comment that must survive.
cells = [
    {{ transformers = "5.1.0", tags = ["pr"] }},
    {{ transformers = "5.2.0", tags = ["edge", "pr"] }},
]

[[companions]]
transformers = ">=5.1,<5.3"
python = "{PYTHON}"
date = 2025-06-01
optimum-intel = "2.0.0"
genai = "2025.2.0.0"
requirements = ["torch==2.8.0", "torchvision==0.23.0"]
"""
RUNTIMES = f"""\
python = "{PYTHON}"
runtimes = [
    {{ genai = "2025.1.0.0", date = 2025-06-01 }},
    {{ genai = "2025.2.0.0", date = 2025-06-01 }},
]
exporters = [{{ transformers = "5.1.0" }}]
"""


def publish_libraries(index):
    for name in HARNESS_REQUIREMENTS:
        if name not in index.projects:
            index.publish(name, "1.0")
    index.publish("nncf", "1.0")
    index.publish("nncf", "2.0", date="2025-05-01")
    index.publish("nncf", "3.0", date="2025-09-01")
    index.publish("tokenizers", "1.0")
    index.publish("tokenizers", "2.0")
    for version in ("5.1.0", "5.2.0"):
        index.publish("transformers", version, "tokenizers", "numpy")
    index.publish("transformers", "5.1.1", "tokenizers", "numpy", date="2025-02-01")
    index.publish("transformers", "5.1.2", date="2025-02-02", yanked=True)
    index.publish("transformers", "5.10.0", "tokenizers>=2", date="2025-07-01")
    index.publish("optimum-intel", "1.9.0", "transformers<5.2", "nncf", date="2025-01-01")
    index.publish(
        "optimum-intel", "2.0.0", "transformers<5.3", "tokenizers<2", "nncf", date="2025-04-01"
    )
    for minor, date in ((7, "2025-01-01"), (8, "2025-05-01"), (9, "2025-10-01")):
        index.publish("torch", f"2.{minor}.0", date=date)
        index.publish("torchvision", f"0.{minor + 15}.0", f"torch==2.{minor}.0", date=date)
    publish_genai(index, "2025.0.0", "2025-01-01")
    publish_genai(index, "2025.1.0", "2025-02-01")
    publish_genai(index, "2025.2.0", "2025-04-15")
    index.publish("openvino", "2025.1.1")
    index.publish("openvino", "2025.2.1")
    if "numpy" not in index.projects:
        index.publish("numpy", "1.0")


def publish_genai(index, release, date):
    index.publish("openvino", release, date=date)
    index.publish("openvino-tokenizers", f"{release}.0", f"openvino~={release}", date=date)
    index.publish("openvino-genai", f"{release}.0", f"openvino-tokenizers~={release}.0", date=date)


def write_matrix(folder, cells=MATRIX, runtimes=RUNTIMES):
    (folder / "runtimes.toml").write_text(runtimes)
    (folder / "transformers.toml").write_text(cells)
    return folder / "transformers.toml"


def point_at(patch, index, folder):
    """No setting of this machine leads anywhere else."""
    for name in [name for name in os.environ if name.startswith(("UV_", "PIP_"))]:
        patch.delenv(name)
    patch.setenv("UV_DEFAULT_INDEX", index.url)
    patch.setenv("UV_CACHE_DIR", str(folder / "uv"))
    patch.setenv("UV_NO_CONFIG", "1")
    patch.setenv("UV_HTTP_RETRIES", "0")
    patch.setenv("UV_PYTHON_DOWNLOADS", "never")
    patch.setenv("NO_PROXY", "127.0.0.1")
    patch.setenv("GENAI_COMPAT_CACHE", str(folder / "cache with spacé"))
    patch.setenv("PYTHONPATH", SOURCE)
    patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
