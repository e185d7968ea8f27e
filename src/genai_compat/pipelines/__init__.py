"""One package for each kind of pipeline. The fixtures and the suites are derived from them.

Each package has `PIPELINES` in its `__init__.py`, the library calls in `calls.py`, and in
`subject.py` its requests and `SUBJECT`, the class that its fixture gives.
"""

import pkgutil
from importlib import import_module

from genai_compat.errors import BadInput, suggestion
from genai_compat.pipelines.description import Pipeline

PIPELINES: dict[str, Pipeline] = {
    pipeline.name: pipeline
    for module in pkgutil.iter_modules(__path__, f"{__name__}.")
    if module.ispkg
    for pipeline in import_module(module.name).PIPELINES
}
SUITES = tuple(sorted({pipeline.suite for pipeline in PIPELINES.values()}))


def pipeline_named(name: str) -> Pipeline:
    if name not in PIPELINES:
        raise BadInput(
            f"{name!r} is not one of {', '.join(PIPELINES)}.{suggestion(name, PIPELINES)}"
        )
    return PIPELINES[name]
