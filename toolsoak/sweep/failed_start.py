"""A run that cannot start is stored as a sweep, or `gate` would pass the one before it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from pydantic import ValidationError

from toolsoak.errors import InputError, ToolsoakError
from toolsoak.scenario.validation import read_tree
from toolsoak.store.database import open_database
from toolsoak.store.enqueue import save_failed_start
from toolsoak.store.sweeps import list_sweeps
from toolsoak.sweep.spec import SweepSpec


@contextmanager
def starting(engine: sa.Engine, spec: SweepSpec) -> Iterator[None]:
    """Stores an outage always, and bad input only under a name that has run before: otherwise it is just a typo."""
    try:
        yield
    except ToolsoakError as error:
        with suppress(ToolsoakError):  # the database may be what is down, and the first error is the one to show
            if not isinstance(error, InputError) or _has_run(engine, spec.name):
                save_failed_start(engine, spec.to_stored(), str(error))
        raise


@contextmanager
def preparing(file: str | Path | None, options: Mapping[str, Any], database_url: str | None = None) -> Iterator[None]:
    """While only a sweep's name is known. Stores any failure under a name that has run before."""
    try:
        yield
    except ToolsoakError as error:
        if name := options.get("name") or (file and _name_in(file)):
            with suppress(ToolsoakError, ValidationError):
                spec, engine = SweepSpec(name=name, scenarios=[]), open_database(database_url)
                if _has_run(engine, spec.name):
                    save_failed_start(engine, spec.to_stored(), str(error))
        raise


def _name_in(file: str | Path) -> str:
    path = Path(os.path.expanduser(file))  # noqa: PTH111 (this one never raises)
    with suppress(InputError):
        tree, _ = read_tree(path)
        if isinstance(tree, Mapping) and isinstance(name := tree.get("name"), str):
            return name
    return path.stem


def _has_run(engine: sa.Engine, name: str | None) -> bool:
    return bool(name and list_sweeps(engine, limit=1, name=name))
