"""Where the migrations and the built-in scenarios are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel holds them inside the package; a checkout holds them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent

MIGRATIONS = _ROOT / "migrations"
SCENARIOS = _ROOT / "scenarios"
