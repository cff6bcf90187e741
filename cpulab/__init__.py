"""From raw CPU benchmark logs to tidy tables, fitted models and figures."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cpulab import cloud, compare, metrics, models, pitfalls, plots, report
    from cpulab.data.dataset import Dataset
    from cpulab.data.loading import load
    from cpulab.export.notebook import prose, show
    from cpulab.export.saving import save
    from cpulab_parsers import LogError, read, read_text

__all__ = [
    "Dataset",
    "LogError",
    "cloud",
    "compare",
    "load",
    "metrics",
    "models",
    "pitfalls",
    "plots",
    "prose",
    "read",
    "read_text",
    "report",
    "save",
    "show",
]

# Imported on first use, so that `cpulab --help` waits for neither pandas nor matplotlib.
_HOMES = {
    "Dataset": "cpulab.data.dataset",
    "LogError": "cpulab_parsers",
    "load": "cpulab.data.loading",
    "prose": "cpulab.export.notebook",
    "read": "cpulab_parsers",
    "read_text": "cpulab_parsers",
    "save": "cpulab.export.saving",
    "show": "cpulab.export.notebook",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    if name in __all__:
        return import_module(f"cpulab.{name}")
    raise AttributeError(f"module 'cpulab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
