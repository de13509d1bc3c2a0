"""The options that the commands which read results share."""

import functools
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from io import StringIO
from pathlib import Path
from typing import Any

import click
from pydantic import BaseModel
from rich.console import Console

from toolsoak.cli.terminal import console
from toolsoak.errors import ToolsoakError
from toolsoak.report.samples import Selection
from toolsoak.variants.files import variant_name
from toolsoak.whole_file import write_whole

_Command = Callable[..., None]


def rate(value: str | float) -> float:
    """The type of an option that is a share, written 0.9 or 90%."""
    text = str(value).strip()
    with suppress(ValueError):
        share = round(float(text[:-1]) / 100, 12) if text.endswith("%") else float(text)
        if 0 <= share <= 1:
            return share
    raise click.BadParameter(f"{text!r} is not a rate between 0 and 1. Write it like 0.9 or 90%.")


def selection_options(command: _Command) -> _Command:
    """Passes them on as `only`."""

    @click.option("-m", "--model", "models", multiple=True, metavar="NAME", help="Only this model; * is a wildcard.")
    @click.option("-s", "--scenario", "scenarios", multiple=True, metavar="NAME", help="Only this scenario or suite.")
    @click.option("--variant", "variants", multiple=True, metavar="NAME", help="Only this variant.")
    @functools.wraps(command)
    def selecting(models: tuple[str, ...], scenarios: tuple[str, ...], variants: tuple[str, ...], **rest: Any) -> None:
        command(only=Selection(models, scenarios, [*map(variant_name, variants)]), **rest)

    return selecting


def format_option(*more: str) -> Callable[[_Command], _Command]:
    formats = click.Choice(["table", "json", *more])
    return click.option("--format", "form", type=formats, default="table", show_default=True)


def as_document(data: BaseModel) -> str:
    """ASCII only, so that no name or reason in it can act on a terminal."""
    return json.dumps(data.model_dump(mode="json"), indent=2) + "\n"


def write(path: Path | None, chunks: Iterable[str]) -> None:
    """As UTF-8, to the file or else to standard output."""
    encoded = (chunk.encode(errors="backslashreplace") for chunk in chunks)
    if path is None or str(path) == "-":
        sys.stdout.flush()
        sys.stdout.buffer.writelines(encoded)
        sys.stdout.flush()
        return
    try:
        write_whole(path, encoded, private=True)  # results quote prompts and replies
    except BrokenPipeError:
        raise  # click ends quietly on it
    except OSError as error:
        raise ToolsoakError(f"Cannot write {path}: {error.strerror}.") from error


@contextmanager
def console_into(path: Path | None) -> Iterator[Console]:
    """What is printed on it goes to the file as plain text, or else to the terminal."""
    screen = console()
    if path:
        screen.record, screen.file = True, StringIO()
    yield screen
    if path:
        write(path, [screen.export_text()])
