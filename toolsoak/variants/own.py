"""The format of a user's own variant."""

import json
import re
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from toolsoak.errors import InputError
from toolsoak.field_docs import describe_fields
from toolsoak.matching.scalars import plain
from toolsoak.mistake import Mistake
from toolsoak.scenario.text_files import TextFile, looks_like_path
from toolsoak.scenario.tree import MAX_BYTES
from toolsoak.text import as_json, excerpt
from toolsoak.variants.presets import BASELINE, preset_name, read_presets

FILE_SUFFIXES = (".yaml", ".yml", ".json")
# With one of these the trial would be another than the one that is recorded, or its reply could not be read.
_REFUSED_OPTIONS = {"model", "messages", "prompt", "tools", "functions", "stream", "stream_options", "seed", "n"}
# toolsoak itself acts on these, so they become the setting that they name.
_SETTING_OF_OPTION = {
    "temperature": "temperature",
    "top_p": "top_p",
    "think": "think",
    "num_ctx": "context",
    **dict.fromkeys(("max_tokens", "max_completion_tokens", "num_predict", "n_predict"), "max_tokens"),
}


def _text_at_hand(text: Any) -> Any:
    if isinstance(text, dict) and "file" in text:
        raise Mistake("{file: ...} is read only from a sweep file or a variant's file. Give the text itself here.")
    if isinstance(text, str) and looks_like_path(text):
        raise Mistake(f"the model would be sent this path, not the file's text. Write {{file: {text.strip()}}}.")
    return text


Text = Annotated[str, BeforeValidator(_text_at_hand, json_schema_input_type=str | TextFile)]


class OwnVariant(BaseModel):
    """A variant of your own."""

    model_config = ConfigDict(extra="forbid", frozen=True, json_schema_extra=describe_fields, serialize_by_alias=True)

    name: str = Field(min_length=1, max_length=200)
    system: Text | None = None
    """Replaces the scenario's system prompt. An empty text removes it."""
    system_suffix: Text | None = None
    """Is added to the system prompt, after an empty line."""
    descriptions: dict[str, Text] = {}
    """New descriptions, by the tool's name."""
    fill: bool = False
    """In these texts, fill in the {{placeholders}} that the scenario's `values` name."""
    options: dict[str, Any] = {}
    """Sent with every request, under the server's own names."""
    presets: list[str] = Field(default=[], alias="with")
    """Built-in remedies and settings, such as window=4."""

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if preset_name(name):
            raise Mistake(f"{name!r} is a built-in variant. Choose another name, and list that one under `with`.")
        if not re.fullmatch(r"\w([\w .:@+=-]*\w)?", name) or name.lower().endswith(FILE_SUFFIXES):
            raise Mistake(f"{excerpt(name)!r} is not a name. Use letters, digits and . _ - as in short-prompt.")
        return name

    @field_validator("options")
    @classmethod
    def _read_options(cls, options: dict[str, Any]) -> dict[str, Any]:
        for key in options:
            if key.strip().lower() in _REFUSED_OPTIONS:
                raise Mistake(f"`options` may not set {key!r}: toolsoak sends that itself.", (key,))
        return {key: plain(options[key]) for key in sorted(options) if options[key] is not None}

    @field_validator("presets", mode="before", json_schema_input_type=list[str] | str)
    @classmethod
    def _one_or_several(cls, presets: Any) -> Any:
        return [presets] if isinstance(presets, str) else presets

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        try:
            definition = self.definition()
        except InputError as error:
            raise Mistake(str(error), ("with",) if self.presets else ("options",)) from None
        if definition == {"name": self.name, "with": []}:
            raise Mistake("it changes nothing. Give it a system, system_suffix, descriptions, options or with.")
        if len(json.dumps(definition)) > 6 * MAX_BYTES:
            raise Mistake("its texts are too long. The limit is about 1,000,000 characters in all.")
        if re.search(r"(?<!\\)(\\\\)*\\u0000|[\ud800-\udfff]", as_json(definition)):
            raise Mistake("one of its texts holds a NUL or half of a surrogate pair. Save it as UTF-8.")
        return self

    def definition(self) -> dict[str, Any]:
        """As it is stored: the same however it was spelled."""
        given = self.model_dump(exclude_defaults=True, exclude={"options", "presets"})
        options = {key: value for key, value in self.options.items() if key not in _SETTING_OF_OPTION}
        settings = [f"{_SETTING_OF_OPTION[key]}={value}" for key, value in self.options.items() if key not in options]
        presets = read_presets("+".join([*self.presets, *settings]) or BASELINE)
        return given | ({"options": options} if options else {}) | {"with": presets.parts}
