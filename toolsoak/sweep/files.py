"""A sweep from a sweep file, from options, or from both."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from toolsoak.errors import InputError
from toolsoak.installation import SCENARIOS
from toolsoak.mistake import suggest
from toolsoak.scenario import tree as trees
from toolsoak.scenario.catalog import find_scenarios, kind_of
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.validation import read_tree, validate
from toolsoak.sweep.spec import SweepSpec
from toolsoak.text import excerpt
from toolsoak.variants.files import names_a_file, read_variant, read_variant_file
from toolsoak.variants.own import OwnVariant

# A sweep file may come from a stranger, so it cannot choose where prompts and keys are sent.
_SERVER_KEYS = {"server": "--server", "servers": "--server", "url": "--server", "host": "--server", "map": "--map"}
_SERVER_KEYS["judge_server"] = "--judge-server"


def shipped_sweeps() -> dict[str, Path]:
    return {path.stem: path for path in sorted((SCENARIOS / "sweeps").glob("*.yaml"))}


def load_sweep(
    file: str | Path | None, options: Mapping[str, Any], earlier: SweepSpec | None = None
) -> tuple[SweepSpec, list[Scenario]]:
    """Options, by their names in SweepSpec, beat the file, or without one the `earlier` sweep.

    An option that is None or empty was not given.
    """
    path = None if file is None else _locate(str(file))
    base = read_sweep_file(path) if path else earlier or SweepSpec()
    if path and "name" not in base.model_fields_set:
        base = base.model_copy(update={"name": excerpt(path.stem, 200)})
    spec = with_options(base, options)
    # A path in the file starts at the file, and one in an option at the current folder.
    return spec, find_scenarios(spec.scenarios, path.parent if path and not options.get("scenarios") else None)


def with_options(base: SweepSpec, options: Mapping[str, Any]) -> SweepSpec:
    given = {name: value for name, value in options.items() if value not in (None, (), [])}
    if isinstance(given.get("scenarios"), list | tuple):
        given["scenarios"] = [str(each) if isinstance(each, Path) else each for each in given["scenarios"]]
    if isinstance(given.get("variants"), list | tuple):
        given["variants"] = [_option_variant(each, base.variants) for each in given["variants"]]
    try:
        return SweepSpec.model_validate(dict(base) | given)
    except ValidationError as failure:
        raise _bad_option(failure) from None


def read_sweep_file(path: Path) -> SweepSpec:
    try:
        tree, place = read_tree(path)
        if isinstance(tree, trees.Mapping):
            _refuse_servers(tree)
            if isinstance(variants := tree.get("variants"), trees.Items):
                tree["variants"] = trees.Items((_file_variant(each, at), at) for each, at in variants.entries())
        return validate(tree, place, SweepSpec)
    except InputError as error:
        if kind_of(path) == "scenarios":
            raise InputError(f"{error}\nIf this is a scenario and not a sweep file, give it with -s.") from None
        raise


def _refuse_servers(tree: trees.Mapping) -> None:
    for key, option in _SERVER_KEYS.items():
        if key in tree:
            raise tree.places[key].error(f"a sweep file cannot hold {key!r}. Give {option} to `run` or to the worker.")


def _file_variant(given: Any, place: trees.Place) -> Any:
    if isinstance(given, str) and names_a_file(given):
        try:
            return read_variant_file(given, place.path.parent)
        except InputError as error:
            raise place.error(str(error)) from None
    return read_variant(given, place) if isinstance(given, trees.Mapping) else given


def _option_variant(given: Any, defined: Sequence[str | OwnVariant]) -> Any:
    """A name may also pick one of the sweep's own variants."""
    if isinstance(given, Path) or (isinstance(given, str) and names_a_file(given)):
        return read_variant_file(str(given), Path())
    return next((each for each in defined if isinstance(each, OwnVariant) and each.name == given), given)


def _bad_option(failure: ValidationError) -> InputError:
    error = failure.errors()[0]
    field = str(error["loc"][0])
    if field not in SweepSpec.model_fields:
        return InputError(f"There is no option {field!r}. {suggest(field, list(SweepSpec.model_fields))}")
    if error["loc"][2:3] == ("own",):
        where = "".join(f"{key}: " for key in error["loc"][3:])
        return InputError(f"In a variant of your own, {where}{error['msg'].removeprefix('Value error, ')}", field)
    return InputError(f"{field} cannot be {excerpt(repr(error['input']))}. {error['msg']}.", field)


def _locate(reference: str) -> Path:
    shipped = shipped_sweeps()
    if os.path.isfile(path := os.path.expanduser(reference)):  # noqa: PTH111, PTH113 (these never raise)
        return Path(path)
    if reference in shipped:
        return shipped[reference]
    raise InputError(
        f"There is no sweep file {excerpt(reference, 300)!r}. The built-in ones are {', '.join(shipped)}. "
        "Name a scenario, a suite or a folder with -s, and a model with -m."
    )
