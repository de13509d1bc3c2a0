"""Find out which local model calls tools reliably, how the others fail, and which remedy works."""

import importlib
from typing import TYPE_CHECKING

from toolsoak.errors import InputError, ToolsoakError, UnavailableError

if TYPE_CHECKING:
    from toolsoak.python_api import (
        find_model,
        find_model_async,
        read_report,
        read_search,
        read_transcript,
        read_trials,
        run_sweep,
        run_sweep_async,
    )

__all__ = [
    "InputError",
    "ToolsoakError",
    "UnavailableError",
    "find_model",
    "find_model_async",
    "read_report",
    "read_search",
    "read_transcript",
    "read_trials",
    "run_sweep",
    "run_sweep_async",
]


def __getattr__(name: str) -> object:
    """The functions load on first use, so that the command line starts fast."""
    if name not in __all__:
        raise AttributeError(f"module 'toolsoak' has no attribute {name!r}")
    return getattr(importlib.import_module("toolsoak.python_api"), name)
