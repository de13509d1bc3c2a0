"""A user's own variants from files. The API never comes here, so a request can make it read nothing."""

import os
from pathlib import Path
from typing import Any

from toolsoak.errors import InputError
from toolsoak.scenario.text_files import TextFile, read_text_at
from toolsoak.scenario.tree import Mapping, Place
from toolsoak.scenario.validation import read_tree, validate
from toolsoak.text import excerpt
from toolsoak.variants.own import FILE_SUFFIXES, OwnVariant
from toolsoak.variants.presets import preset_name


def names_a_file(text: str) -> bool:
    return "/" in text or text.lower().endswith(FILE_SUFFIXES)


def variant_name(text: str) -> str:
    """The name under which results are stored, from any spelling of a built-in variant, a name or a file."""
    return read_variant_file(text, Path()).name if names_a_file(text) else preset_name(text) or text


def read_variant_file(reference: str, folder: Path) -> OwnVariant:
    """Without a `name`, it goes by its file's."""
    path = folder / os.path.expanduser(reference)  # noqa: PTH111 (this one never raises)
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(f"There is no variant's file {excerpt(str(path), 300)}.", "variants")
    tree, place = read_tree(path)
    if isinstance(tree, Mapping) and "name" not in tree:
        tree.put("name", path.stem, place)
    return read_variant(tree, place)


def read_variant(tree: Any, place: Place) -> OwnVariant:
    """From its place in a file, with the texts that it names."""
    if isinstance(tree, Mapping):
        files: list[TextFile] = []
        tree = _with_texts(tree, ["system", "system_suffix"], files)
        if isinstance(descriptions := tree.get("descriptions"), Mapping):
            tree["descriptions"] = _with_texts(descriptions, list(descriptions), files)
        if any(file.fill for file in files):
            tree.put("fill", True, place)
    return validate(tree, place, OwnVariant)


def _with_texts(tree: Mapping, keys: list[str], files: list[TextFile]) -> Mapping:
    tree = tree.without()
    for key in keys:
        if isinstance(tree.get(key), Mapping):
            file, tree[key] = read_text_at(tree, key)
            files.append(file)
    return tree
