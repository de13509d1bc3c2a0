"""A scenario's `files`: written out in it, or read from a folder beside it."""

import base64
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, field_validator

from toolsoak.errors import InputError
from toolsoak.mistake import Mistake
from toolsoak.scenario.part import Part
from toolsoak.scenario.state import folders_above, inside_folder, is_git
from toolsoak.scenario.text_files import path_under
from toolsoak.scenario.tree import Mapping, Place, read_trees
from toolsoak.text import excerpt

MAX_FILES = 1_000
MAX_BYTES = 1_000_000
_TOO_LARGE = f"files are over the limit of {MAX_FILES:,} entries or {MAX_BYTES:,} bytes in all."


class Binary(Part):
    base64: str

    @field_validator("base64")
    @classmethod
    def _decodes(cls, text: str) -> str:
        base64.b64decode(text)
        return text


def bytes_of(content: str | Binary) -> bytes:
    return content.encode() if isinstance(content, str) else base64.b64decode(content.base64)


def _read_files(written: dict[str, str | Binary]) -> dict[str, str | Binary]:
    """Sorted, so that the hash does not depend on their order."""
    if len(written) > MAX_FILES or sum(len(bytes_of(content)) for content in written.values()) > MAX_BYTES:
        raise Mistake(_TOO_LARGE)
    paths = {key: _checked_path(key) for key in written}
    # In any case, since macOS takes A.txt and a.txt for one file.
    taken = {folder.casefold() for path in paths.values() for folder in folders_above(path)}
    for key, path in paths.items():
        if key.endswith("/") and written[key]:
            raise Mistake(f'{excerpt(key)!r} is a folder, so its text must be "".', (key,))
        if not key.endswith("/") and path.casefold() in taken:
            raise Mistake(f"{excerpt(key)!r} is also the name of another file or folder. Rename one.", (key,))
        taken.add(path.casefold())
    for key, path in paths.items():
        folder, slash, name = path.casefold().rpartition("/")
        if name == "head" and taken & {f"{folder}{slash}refs", f"{folder}{slash}commondir"}:
            raise Mistake(f"{excerpt(key)!r} would make a git repository. Make it with before_trial.", (key,))
    return dict(sorted((path + "/" * key.endswith("/"), written[key]) for key, path in paths.items()))


def _checked_path(key: str) -> str:
    try:
        path = inside_folder(key)
    except Mistake as mistake:
        raise Mistake(str(mistake), (key,)) from None
    if is_git(path):
        fix = "Make the repository with before_trial in mcp.json."
        raise Mistake(f"files cannot write {excerpt(key)!r}, since git runs what .git says. {fix}", (key,))
    return path


def _not_a_folder(files: Any) -> Any:
    if isinstance(files, str):
        raise Mistake("only a scenario in a file can name a folder. Give the files' paths with their text.")
    return files


Files = Annotated[
    dict[str, str | Binary],
    BeforeValidator(_not_a_folder, json_schema_input_type=str | dict[str, str | int | float | Binary]),
    AfterValidator(_read_files),
]


def with_fixture(tree: Mapping) -> Mapping:
    """The scenario with the contents of the folder that `files` names in place of its path."""
    if not isinstance(name := tree.get("files"), str):
        return tree
    place = tree.places["files"]
    files, size = Mapping(place), 0
    try:
        folder = _folder(name, place)
        for count, path in enumerate(_entries(folder, place), 1):
            size += path.stat().st_size if path.is_file() else 0
            if count > MAX_FILES or size > MAX_BYTES:
                raise place.error(_TOO_LARGE)
            key = path.relative_to(folder).as_posix()
            key, content = (f"{key}/", "") if path.is_dir() else (key, _content(path))
            files.put(key, content, place)
    except OSError as error:
        raise place.error(f"{excerpt(str(error.filename), 300)} cannot be read: {error.strerror}.") from None
    whole = tree.without()
    whole["files"] = files
    return whole


def _folder(name: str, place: Place) -> Path:
    try:
        folder = path_under(place.path.parent, name)
    except InputError as error:
        raise place.error(str(error)) from None
    if folder == place.path.parent.resolve():
        raise place.error("the model would see this very file. Give the files a folder of their own.")
    if not folder.is_dir():
        raise place.error(f"there is no folder {excerpt(name)!r}. Give one, or a mapping of paths to their text.")
    return folder


def _entries(folder: Path, place: Place, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Its files and empty folders."""
    home, above = place.path.parent.resolve(), (*above, folder.resolve())
    for path in sorted(folder.iterdir()):
        target, shown = Path(os.path.realpath(path)), excerpt(str(path.relative_to(home)), 300)
        if home not in target.parents or target in above:
            raise place.error(f"{shown} is a link that leaves this file's folder, or leads in a circle.")
        if not (path.is_file() or path.is_dir()):
            raise place.error(f"{shown} is neither a file nor a folder.")
        has_entries = path.is_dir() and not is_git(path.name) and any(path.iterdir())
        yield from _entries(path, place, above) if has_entries else [path]


def _content(path: Path) -> Any:
    content = path.read_bytes()
    try:
        return content.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(content).decode()}


def fixture_folders(path: Path) -> set[Path]:
    """The folders that a file's scenarios name as `files`. What is wrong with the file is told when it is read."""
    folders = set()
    with suppress(InputError):
        for document in read_trees(path):
            entries = document.get("scenarios") if isinstance(document, dict) else document
            for tree in (document, *(entries if isinstance(entries, list) else ())):
                if isinstance(tree, Mapping) and isinstance(name := tree.get("files"), str):
                    with suppress(InputError, OSError):
                        folders.add(_folder(name, tree.places["files"]))
    return folders
