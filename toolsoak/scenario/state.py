"""The files that a trial starts with, and the state that it must leave."""

import unicodedata
from pathlib import PurePosixPath
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Discriminator,
    Field,
    SerializerFunctionWrapHandler,
    Tag,
    field_validator,
    model_serializer,
    model_validator,
)

from toolsoak.matching.matchers import MISSING, is_operation, matches
from toolsoak.matching.scalars import plain
from toolsoak.matching.schema import Structure
from toolsoak.matching.syntax import read_matcher
from toolsoak.mistake import Mistake
from toolsoak.scenario.part import Matcher, Part
from toolsoak.text import excerpt

_TEXT = Structure.of({"type": "string"})


def inside_folder(written: str) -> str:
    """A path in the trial's folder, in its one spelling."""
    path = PurePosixPath(unicodedata.normalize("NFC", written).replace("\\", "/").removeprefix("${TRIAL_DIR}/"))
    if path.is_absolute() or ".." in path.parts or path.parts[:1] == ("~",):
        raise Mistake(f"{excerpt(written)!r} leaves the trial's folder. Give a path inside it, without '..'.")
    if not path.parts or "\0" in written or len(written) > 500 or any(len(part.encode()) > 255 for part in path.parts):
        raise Mistake(f"{excerpt(written)!r} cannot be the name of a file.")
    return str(path)


def is_git(path: str) -> bool:
    return ".git" in path.casefold().split("/")


def folders_above(path: str) -> list[str]:
    return [str(parent) for parent in PurePosixPath(path).parents[:-1]]


TrialPath = Annotated[str, AfterValidator(inside_folder)]


class FileState(Part):
    file: TrialPath
    """A file or folder that must exist."""
    content: Matcher = None
    """What its text must match."""
    absent: bool = False
    """It must not exist."""

    @field_validator("content")
    @classmethod
    def _read_content(cls, content: Any) -> Any:
        if content is None:
            raise Mistake("'content' is empty. Give it a matcher, or \"\" for an empty file.")
        return read_matcher(content, _TEXT, ())

    @model_validator(mode="after")
    def _absent_or_there(self) -> Self:
        if self.absent and self.content is not None:
            raise Mistake("give either content or absent, not both.", ("absent",))
        return self

    @model_serializer(mode="wrap")
    def _without_empty_content(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """So that a whole dump can be read again."""
        return {key: value for key, value in dump(self).items() if value is not None}

    @property
    def may_be_missing(self) -> bool:
        """Only where it says so: `{not: {contains: draft}}` is no leave to delete the file."""
        says_so = is_operation(self.content) and self.content.keys() & {"absent", "optional"}
        return self.absent or (bool(says_so) and matches(self.content, MISSING))


class PlainCall(Part):
    tool: str
    arguments: dict[str, Any] = Field(default={})
    """Values, not matchers."""

    @field_validator("arguments")
    @classmethod
    def _read_arguments(cls, arguments: Any) -> Any:
        return plain(arguments)


class ToolState(PlainCall):
    """A read-only tool on offer, which toolsoak calls itself. It must answer without an error."""

    result: Matcher
    """What the text of its result must match."""

    @field_validator("result")
    @classmethod
    def _read_result(cls, result: Any) -> Any:
        if result is None:
            raise Mistake("'result' is empty. Give it a value.")
        return read_matcher(result, _TEXT, ())


def _kind_of_state(state: Any) -> str:
    asks = isinstance(state, ToolState) or (isinstance(state, dict) and state.keys() & ToolState.model_fields.keys())
    return "of a tool" if asks else "of a file"


State = Annotated[
    Annotated[FileState, Tag("of a file")] | Annotated[ToolState, Tag("of a tool")], Discriminator(_kind_of_state)
]
