"""Scenarios by file, folder, built-in name, suite or tag."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from toolsoak.errors import InputError
from toolsoak.mistake import closest
from toolsoak.package_data import SCENARIOS
from toolsoak.scenario.assemble import Located, read_scenarios
from toolsoak.scenario.file_kinds import kind_of
from toolsoak.scenario.fixtures import fixture_folders
from toolsoak.scenario.model import Scenario
from toolsoak.text import excerpt

SUFFIXES = (".yaml", ".yml", ".json")
_TAG = "tag:"
_USES = {
    "sweep": "a sweep file: give it without -s",
    "tools": "a tool set: include it in a scenario",
    "agent": "an agent file: name it under `agent` in a scenario",
    "variant": "a variant: give it with --variant",
}


def find_scenarios(references: Sequence[str], base: Path | None = None) -> list[Scenario]:
    """Each scenario once, in the order asked. A relative path starts at `base`."""
    return distinct(found for reference in references for found in locate_scenarios(reference, base))


def find_builtin(references: Sequence[str]) -> list[Scenario]:
    """Like `find_scenarios`, but no reference is ever taken for a path."""
    return distinct(found for reference in references for found in _builtin(reference) or _unknown(reference))


def builtin_scenarios() -> list[Scenario]:
    return distinct(found for path in _builtin_files() for found in _read_builtin(path))


def files_in(folder: Path) -> list[Path]:
    """The YAML and JSON files at any depth, but for hidden ones and fixtures, with chain-5 before chain-10."""
    paths: list[Path] = []
    fixtures: set[Path] = set()
    for root, folders, names in os.walk(folder):
        here = [Path(root, name) for name in names if not name.startswith(".") and name.lower().endswith(SUFFIXES)]
        if folders:  # a fixture lies below the file that names it
            fixtures.update(*map(fixture_folders, here))
        folders[:] = [name for name in folders if name[0] != "." and Path(root, name).resolve() not in fixtures]
        paths += here
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(path)))


def distinct(located: Iterable[Located]) -> list[Scenario]:
    """Results are filed by name, so two different scenarios may not share one."""
    by_name: dict[str, Located] = {}
    for found in located:
        first = by_name.setdefault(found.scenario.name, found)
        if first is not found and first.scenario.hash != found.scenario.hash:
            message = f"a different scenario is also called {found.scenario.name!r}, at {first.place()}. Rename one."
            raise found.place().error(message)
    return [found.scenario for found in by_name.values()]


def locate_scenarios(reference: str, base: Path | None = None) -> list[Located]:
    # A built-in name wins, so that it means the same in every folder; ./name is the way to a folder of that name.
    if builtin := _builtin(reference):
        return builtin
    base = base or Path()
    location, _, selector = reference.rpartition("#")
    if reference and os.path.exists(path := base / os.path.expanduser(reference)):  # noqa: PTH110, PTH111 (these never raise)
        return _read(path)
    if location and os.path.exists(path := base / os.path.expanduser(location)):  # noqa: PTH110, PTH111
        if selected := _select(_read(path), selector):
            return selected
        raise InputError(f"{path} has no scenario, suite or tag that matches {selector!r}.", "scenarios")
    if "/" in reference or reference.lower().endswith(SUFFIXES):
        raise InputError(f"There is no file or folder {excerpt(str(base / reference), 300)}.", "scenarios")
    return _unknown(reference)


def selector_prefix(reference: str) -> str:
    """What must come before a suite or a tag, for `-s` to find it where this reference points."""
    if _builtin(reference):
        return ""
    return f"{reference if os.path.exists(os.path.expanduser(reference)) else reference.rpartition('#')[0]}#"  # noqa: PTH110, PTH111


def _read(path: Path) -> list[Located]:
    if path.is_dir():
        found = [each for file in files_in(path) if kind_of(file) == "scenarios" for each in read_scenarios(file)]
    elif (kind := kind_of(path)) != "scenarios":
        raise InputError(f"{path} has no prompt or expect, so it looks like {_USES[kind]}.", "scenarios")
    else:
        found = read_scenarios(path)
    if not found:
        raise InputError(f"{path} holds no scenario.", "scenarios")
    return found


def _select(located: Iterable[Located], selector: str) -> list[Located]:
    return [found for found in located if selector in _selectors(found.scenario)]


def _selectors(scenario: Scenario) -> list[str]:
    return [scenario.name, *scenario.suites, *(_TAG + tag for tag in scenario.tags)]


def _builtin(reference: str) -> list[Located]:
    """Parses only the files in which the word stands where a name, suite or tag can."""
    word = re.escape(reference.removeprefix(_TAG)[:200])
    mention = re.compile(rf"(?:\b(?:name|suites|tags):.*|^ *- )(?<![\w-]){word}(?![\w-])", re.MULTILINE)
    paths = [path for path, text in _builtin_files().items() if word and mention.search(text)]
    return _select((found for path in paths for found in _read_builtin(path)), reference)


@cache
def _builtin_files() -> dict[Path, str]:
    paths = [path for path in files_in(SCENARIOS) if path.relative_to(SCENARIOS).parts[0] not in ("tools", "sweeps")]
    return {path: path.read_text(encoding="utf-8") for path in paths if path.suffix == ".yaml"}


@cache
def _read_builtin(path: Path) -> list[Located]:
    return read_scenarios(path)


def _unknown(reference: str) -> list[Located]:
    if reference in {path.stem for path in (SCENARIOS / "sweeps").iterdir()}:
        raise InputError(f"{reference} is a built-in sweep file, not a scenario. Give it without -s.", "scenarios")
    meant = closest(reference, (each for scenario in builtin_scenarios() for each in _selectors(scenario)))
    hint = f"Did you mean {meant!r}? " if meant else ""
    message = f"There is no scenario or suite called {excerpt(reference)!r}. {hint}`toolsoak scenarios` lists them."
    raise InputError(message, "scenarios")
