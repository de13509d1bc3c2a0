"""Finding scenarios by file, folder, built-in name, suite or tag, among the other kinds of file."""

import gc
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

from toolsoak.errors import InputError
from toolsoak.installation import SCENARIOS
from toolsoak.mistake import closest
from toolsoak.progress import tracked
from toolsoak.scenario.fixtures import fixture_folders
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.reader import Located, ScenarioReader
from toolsoak.scenario.tool_sets import OPENAPI_KEYS, ToolSet, exported_tools
from toolsoak.scenario.tree import Place, read_trees
from toolsoak.text import excerpt

SUFFIXES = (".yaml", ".yml", ".json")
_TAG = "tag:"
_USES = {
    "sweep": "a sweep file: give it without -s",
    "tools": "a tool set: include it in a scenario",
    "agent": "an agent file: name it under `agent` in a scenario",
    "variant": "a variant: give it with --variant",
}
Kind = Literal["scenarios", "tools", "agent", "variant", "sweep"]
_TASK_KEYS = frozenset({"prompt", "expect", "followups", "agent"})
_SCENARIO_KEYS = _TASK_KEYS | {"system", "mcp"}
_AGENT_KEYS = frozenset({"system", "mcp", "values", "settings", "allow", "never", "world"})
_VARIANT_KEYS = frozenset({"system_suffix", "descriptions", "options", "with"})


def find_scenarios(references: Sequence[str], base: Path | None = None) -> list[Scenario]:
    """Each scenario once, in the order asked. A relative path starts at `base`."""
    collects = gc.isenabled()
    gc.disable()  # reading makes no garbage, and looking for some took a third of a large folder's time
    try:
        return distinct(found for reference in references for found in locate_scenarios(reference, base))
    finally:
        if collects:
            gc.enable()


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
        here = [Path(root, name) for name in filter(_is_document, names)]
        # A fixture lies below the file that names it. Finding one parses every file here, so only where it matters.
        if any(_is_document(name) for each in folders for *_, below in os.walk(Path(root, each)) for name in below):
            fixtures.update(*map(fixture_folders, here))
        folders[:] = [name for name in folders if name[0] != "." and Path(root, name).resolve() not in fixtures]
        paths += here
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(path)))


def _is_document(name: str) -> bool:
    return not name.startswith(".") and name.lower().endswith(SUFFIXES)


def distinct(located: Iterable[Located]) -> list[Scenario]:
    """Results are filed by name, so two different scenarios may not share one."""
    by_name: dict[str, tuple[Scenario, Place]] = {}
    for found in located:
        first, place = by_name.setdefault(found.scenario.name, (found.scenario, found.place()))
        if first is not found.scenario and first.hash != found.scenario.hash:
            raise found.place().error(f"a different scenario is also called {first.name!r}, at {place}. Rename one.")
    return [scenario for scenario, _ in by_name.values()]


def locate_scenarios(reference: str, base: Path | None = None) -> Iterable[Located]:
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


def _read(path: Path) -> Iterator[Located]:
    """One at a time, so that a large folder's trees are not all held."""
    reader, found = ScenarioReader(), False
    is_folder = path.is_dir()
    for file in tracked(files_in(path), "Reading scenarios") if is_folder else [path]:
        if (kind := kind_of(file)) == "scenarios":
            found = True
            yield from reader.read(file)
        elif not is_folder:
            raise InputError(f"{path} has no prompt or expect, so it looks like {_USES[kind]}.", "scenarios")
    if not found:
        raise InputError(f"{path} holds no scenario.", "scenarios")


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
    return ScenarioReader().read(path)


def _unknown(reference: str) -> list[Located]:
    if reference in {path.stem for path in (SCENARIOS / "sweeps").iterdir()}:
        raise InputError(f"{reference} is a built-in sweep file, not a scenario. Give it without -s.", "scenarios")
    meant = closest(reference, (each for scenario in builtin_scenarios() for each in _selectors(scenario)))
    hint = f"Did you mean {meant!r}? " if meant else ""
    message = f"There is no scenario or suite called {excerpt(reference)!r}. {hint}`toolsoak scenarios` lists them."
    raise InputError(message, "scenarios")


def kind_of(path: Path) -> Kind:
    """Anything unclear counts as scenarios, so that a broken one is reported and not passed over."""
    documents = read_trees(path)
    first = next(iter(documents), None)
    if isinstance(first, list):
        tools = all(isinstance(item, dict) and not item.keys() & _SCENARIO_KEYS for item in first)
        return "tools" if tools else "scenarios"
    if not isinstance(first, dict) or not first:
        return "scenarios"
    keys = first.keys() - {"$schema"}
    if len(documents) == 1 and not _has_any(keys, {*_TASK_KEYS, "scenarios", "models", "variants"}):
        if keys <= {*_VARIANT_KEYS, "name", "system", "fill"} and (keys & _VARIANT_KEYS or keys >= {"name", "system"}):
            return "variant"
        if "name" not in keys and _has_any(keys, _AGENT_KEYS):
            return "agent"
    return _other_kind(first)


def _other_kind(first: dict[str, Any]) -> Kind:
    if not first.keys() & {*_SCENARIO_KEYS, "scenarios"} and exported_tools(first):
        return "tools"
    if _has_any(first, _SCENARIO_KEYS):
        return "scenarios"
    if first.keys() <= ToolSet.model_fields.keys() or first.keys() & OPENAPI_KEYS:
        return "tools"
    entries = first.get("scenarios")
    written_out = isinstance(entries, list) and any(isinstance(entry, dict) for entry in entries)
    foreign = first.keys() - Scenario.model_fields.keys()
    return "sweep" if foreign and not written_out and not first.keys() & {"tools", "include"} else "scenarios"


def _has_any(keys: Iterable[str], wanted: Iterable[str]) -> bool:
    """Even misspelt."""
    return not set(keys).isdisjoint(wanted) or any(closest(key, wanted, 0.8) for key in keys)
