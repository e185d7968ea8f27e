"""NumPy arrays as JSON, for images and audio."""

import base64
from typing import Any


def encode(array: Any) -> dict[str, Any]:
    data = base64.b64encode(array.tobytes()).decode()
    return {"array": data, "dtype": array.dtype.name, "shape": array.shape}


def decode(table: dict[str, Any]) -> Any:
    if table.keys() != {"array", "dtype", "shape"}:
        return table
    import numpy as np

    data = bytearray(base64.b64decode(table["array"]))
    return np.frombuffer(data, table["dtype"]).reshape(table["shape"])
