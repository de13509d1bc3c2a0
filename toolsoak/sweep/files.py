"""A sweep from a sweep file, from options, or from both."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from toolsoak.errors import InputError
from toolsoak.package_data import SCENARIOS
from toolsoak.scenario.assemble import kind_of
from toolsoak.scenario.catalog import find_scenarios
from toolsoak.scenario.files import read_document
from toolsoak.scenario.mistake import suggest
from toolsoak.scenario.model import Scenario
from toolsoak.sweep.spec import SweepSpec
from toolsoak.text import excerpt


def shipped_sweeps() -> dict[str, Path]:
    return {path.stem: path for path in sorted((SCENARIOS / "sweeps").glob("*.yaml"))}


def load_sweep(file: str | Path | None, options: Mapping[str, Any]) -> tuple[SweepSpec, list[Scenario]]:
    """Options, by their names in SweepSpec, beat the file. One that is None or empty was not given."""
    given = {name: value for name, value in options.items() if value not in (None, (), [])}
    path = None if file is None else _locate(str(file))
    written = {} if path is None else {"name": excerpt(path.stem, 200)} | _read(path)
    try:
        spec = SweepSpec.model_validate(written | given)
    except ValidationError as failure:
        error = failure.errors()[0]
        field = str(error["loc"][0])
        if field not in SweepSpec.model_fields:
            raise InputError(f"There is no option {field!r}. {suggest(field, list(SweepSpec.model_fields))}") from None
        raise InputError(f"{field} cannot be {excerpt(repr(error['input']))}. {error['msg']}.", field) from None
    # A path in the file starts at the file, and one in an option at the current folder.
    return spec, find_scenarios(spec.scenarios, path.parent if path and "scenarios" not in given else None)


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


def _read(path: Path) -> dict[str, Any]:
    try:
        return read_document(path, SweepSpec).model_dump(exclude_unset=True)
    except InputError as error:
        if kind_of(path) == "scenarios":
            raise InputError(f"{error}\nIf this is a scenario and not a sweep file, give it with -s.") from None
        raise
