"""The docstring under a model's field, as that field's description in a JSON Schema.

pydantic's `use_attribute_docstrings` reads them on import, which took a tenth of every command's start.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel


def describe_fields(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """Give it as a model's `json_schema_extra`."""
    for name, field in model.model_fields.items():
        owner = next(each for each in model.__mro__ if name in inspect.get_annotations(each))
        described = schema.get("properties", {}).get(field.alias or name)
        if described is not None and (text := _docstrings(owner.__module__).get((owner.__name__, name))):
            described["description"] = field.description or text


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    """By the names of the class and of the field."""
    found = {}
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    for owner in (node for node in tree.body if isinstance(node, ast.ClassDef)):
        for pair in pairwise(owner.body):
            match pair:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    found[owner.name, name] = inspect.cleandoc(text)
    return found
