"""What this installation has: its migrations, its built-in scenarios and its optional libraries."""

import shlex
import sys
from importlib.metadata import requires
from importlib.util import find_spec
from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel holds them inside the package; a checkout holds them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent

MIGRATIONS = _ROOT / "migrations"
SCENARIOS = _ROOT / "scenarios"

_MODULES = {
    "email": ("aiosmtpd",),
    "demo": ("huggingface_hub", "rattler"),
    "demo-3b": ("huggingface_hub", "rattler", "gguf"),
}


def has_extra(extra: str) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def install_command(extra: str) -> str:
    """It names the libraries themselves, because toolsoak is on no package index."""
    declared = (line.partition(";") for line in requires("toolsoak") or ())
    libraries = [library.strip() for library, _, marker in declared if marker.strip() == f"extra == '{extra}'"]
    return shlex.join([sys.executable, "-m", "pip", "install", *libraries])
