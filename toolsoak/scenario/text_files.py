"""Texts that a document takes from a file, as in `system: {file: system.md}`."""

import os
import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from toolsoak.errors import InputError
from toolsoak.field_docs import describe_fields
from toolsoak.matching.scalars import PLACEHOLDER, as_text
from toolsoak.scenario.tree import Mapping, read_text
from toolsoak.scenario.validation import validate
from toolsoak.text import excerpt

_PATH = re.compile(r"[\w~./\\:-]+\.(?:md|markdown|txt|text|prompt|j2|jinja2?)", re.IGNORECASE)


class TextFile(BaseModel):
    """A text in a file of its own. Only a document that is itself a file can name one."""

    model_config = ConfigDict(extra="forbid", frozen=True, json_schema_extra=describe_fields)

    file: str
    """Under the folder of the document that names it."""
    fill: bool = False
    """Fill in the {{placeholders}} that the scenario's `values` name. Otherwise the text is literal."""

    def read(self, folder: Path) -> str:
        return read_text(file_under(folder, self.file))


def read_text_at(tree: Mapping, key: str) -> tuple[TextFile, str]:
    """The file that this key names, and its text. The path starts at the document in which the key was written."""
    place = tree.places[key]
    file = validate(tree[key], place, TextFile)
    try:
        text = file.read(place.path.parent)
    except InputError as error:
        raise place.error(str(error)) from None
    if not text.strip():
        raise place.error(f"{excerpt(file.file, 200)} is empty.")
    return file, text


def file_under(folder: Path, name: str) -> Path:
    if not os.path.isfile(path := path_under(folder, name)):  # noqa: PTH113 (this one never raises)
        raise InputError(f"there is no file {excerpt(name, 200)!r} in {folder.absolute()}.")
    return path


def path_under(folder: Path, name: str) -> Path:
    """A document may come from a stranger, so neither `..` nor a link may lead out of its folder."""
    if "\0" not in name:
        path = Path(os.path.realpath(folder / name.replace("\\", "/")))
        if path.is_relative_to(folder.resolve()):
            return path
    raise InputError(f"{excerpt(name, 200)!r} lies outside {folder.absolute()}. Copy it into that folder.")


def looks_like_path(text: str) -> bool:
    """As when `system: prompt.md` was written for `system: {file: prompt.md}`."""
    return len(text) < 300 and bool(_PATH.fullmatch(text.strip()))


def fill_known(text: str, values: dict[str, Any]) -> str:
    """Any placeholder that `values` does not name stays as it is."""

    def filled(found: re.Match[str]) -> str:
        value: Any = values
        for key in found[1].split("."):
            if not isinstance(value, dict) or key not in value:
                return found[0]
            value = value[key]
        return as_text(value)

    return PLACEHOLDER.sub(filled, text)
