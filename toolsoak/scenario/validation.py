"""Files to validated models, with errors that name the file, the line and the fix."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from toolsoak.errors import InputError
from toolsoak.matching.scalars import as_text
from toolsoak.mistake import Mistake, Where, suggest
from toolsoak.scenario.tree import Items, Mapping, Place, read_trees
from toolsoak.text import excerpt

Model = TypeVar("Model", bound=BaseModel)

_MAX_ERRORS = 5
_SHAPES = {
    "list_type": "a list, such as [a, b]",
    "dict_type": "a mapping of `key: value` lines",
    "model_type": "a mapping of `key: value` lines",
    "string_type": "text (quote it if it holds ': ' or starts with { or [)",
    "int_parsing": "a whole number, without separators or units",
    "float_parsing": "a number such as 0.5, without units",
    "bool_parsing": "true or false",
}


def read_tree(path: Path) -> tuple[Any, Place]:
    """Of a file that holds one document. A mapping is a copy at its top level."""
    documents = read_trees(path)
    if not documents:
        raise InputError(f"{path}: is empty.")
    if len(documents) > 1:
        raise documents.places[1].error("a second document starts here, and this kind of file holds only one.")
    tree = documents[0]
    return tree.without("$schema") if isinstance(tree, Mapping) else tree, documents.places[0]


def validate(tree: Any, place: Place, model: type[Model], ready: dict[str, Any] | None = None) -> Model:
    """`ready` holds what is validated already, in place of those keys of the tree."""
    try:
        return model.model_validate(tree | ready if ready else tree)
    except ValidationError as failure:
        errors = failure.errors()
    # A misspelt key also makes the right one missing, which is no news.
    misspelt = {error["loc"][:-1] for error in errors if error["type"] == "extra_forbidden"}
    messages: dict[Where, str] = {}
    for error in errors:
        if error["type"] != "missing" or error["loc"][:-1] not in misspelt:
            cause = error.get("ctx", {}).get("error")
            found, where = locate(tree, place, error["loc"] + (cause.where if isinstance(cause, Mistake) else ()))
            if type(tree) is dict:  # a line of JSON, whose keys have no places of their own
                where = error["loc"]
            messages.setdefault(where, f"{found}: {_explain(error, where, model)}")
    raise InputError("\n".join(list(messages.values())[:_MAX_ERRORS]))


def place_in(path: Path, where: Where) -> Place:
    """For a file that `read_tree` has read."""
    documents = read_trees(path)
    return locate(documents[0], documents.places[0], where)[0]


def locate(tree: Any, place: Place, where: Where) -> tuple[Place, Where]:
    """The place of the deepest entry on the way, and the keys that lead to it."""
    reached: list[str | int] = []
    for step in where:
        if isinstance(tree, Mapping) and step not in tree and isinstance(tree.get("function"), Mapping):
            tree = tree["function"]  # a tool in OpenAI's form
        steps = tree if isinstance(tree, Mapping) else range(len(tree) if isinstance(tree, Items) else 0)
        if step in steps:  # else it is the name of a union's branch, or a key that is missing
            tree, place = tree[step], tree.places[step]
            reached.append(step)
    return place, tuple(reached)


def _explain(error: ErrorDetails, where: Where, model: type[BaseModel]) -> str:
    kind, given = error["type"], error["input"]
    subject = next((repr(step) for step in reversed(where) if isinstance(step, str)), "the file")
    if where and isinstance(where[-1], int):
        subject = f"this entry of {subject}"
    if kind == "extra_forbidden":
        key = str(error["loc"][-1])
        return f"unknown key {excerpt(key)!r}. {suggest(key, _keys_at(model, error['loc'][:-1]))}"
    if kind == "missing":
        return f"{error['loc'][-1]!r} is missing."
    if kind == "value_error":
        return str(error["ctx"]["error"])
    if given is None:
        return f"{subject} is empty. Give it a value."
    shown = excerpt(repr(given) if isinstance(given, str) else as_text(given), 60)
    if kind in _SHAPES:
        return f"{subject} must be {_SHAPES[kind]}, not {shown}."
    return f"{subject} cannot be {shown}. {error['msg']}."


def _keys_at(model: type[BaseModel], where: Where) -> list[str]:
    models = [model]
    for step in where:
        if fields := [each.model_fields[str(step)] for each in models if step in each.model_fields]:
            models = [inner for field in fields for inner in _models_in(field.annotation)]
    return [field.alias or key for each in models for key, field in each.model_fields.items()]


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    for argument in get_args(annotation):
        yield from _models_in(argument)
    if not get_args(annotation) and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
