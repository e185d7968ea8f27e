"""The planted faults of the catalogue, and of each `*_faults.py` beside it."""

from importlib import import_module
from pathlib import Path

_MORE = sorted({path.stem for path in Path(__file__).parent.glob("*_faults.py")} - {"test_faults"})
FAULTS = [fault for name in ("catalogue", *_MORE) for fault in import_module(name).FAULTS]
