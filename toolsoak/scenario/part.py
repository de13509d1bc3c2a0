"""What all parts of the scenario format share."""

import json
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field

from toolsoak.field_docs import describe_fields

Matcher = Any
"""A plain value to equal, or a mapping such as `{contains: backup}`."""
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]+$")]
Phrase = Annotated[str, Field(pattern=r"\S")]

SNAPSHOT = "snapshot"
"""The validation context of a stored scenario. It was checked when stored, and no later rule may refuse it."""


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, json_schema_extra=describe_fields)

    @cached_property
    def dumped(self) -> str:
        """As JSON, without the keys that have their defaults."""
        return json.dumps(self.model_dump(exclude_defaults=True))

    def __copy__(self) -> Self:
        """Leaves cached properties behind, since `model_copy(update=...)` would make them stale."""
        copy = super().__copy__()
        for name in copy.__dict__.keys() - type(self).model_fields.keys():
            del copy.__dict__[name]
        return copy
