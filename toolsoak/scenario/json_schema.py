"""JSON Schemas of the file formats, for editors."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from toolsoak.matching.matchers import TYPES
from toolsoak.matching.prose import PROSE_MATCHERS
from toolsoak.scenario.agent_file import AgentFile
from toolsoak.scenario.log_files import MessagesFile
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.text_files import TextFile
from toolsoak.scenario.tool_sets import Include


class _Untitled(GenerateJsonSchema):
    """An editor shows a key's name already."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _ref(name: str) -> dict[str, Any]:
    return {"$ref": f"#/$defs/{name}"}


def _list_of(item: Any) -> dict[str, Any]:
    return {"type": "array", "items": item}


_MATCHER = _ref("Matcher")
_BY_NAME = {"type": "object", "additionalProperties": _MATCHER}
_OPERANDS = {
    "equals": "Exactly this value, with no matchers inside.",
    "ignore_case": "This text in any case.",
    "lax": "This text, ignoring case, spaces and some punctuation, as BFCL does.",
    "contains": "Text that holds this in any case, or a list with such an item. A list means all of them.",
    "regex": "Text in which this regular expression is found.",
    "near": "A number within `tolerance` of this one.",
    "contains_number": "Text that holds a number within `tolerance` of this one.",
    "tolerance": "How far a number may be off.",
    "at_least": "A number no lower than this.",
    "at_most": "A number no higher than this.",
    "of_type": f"One of {', '.join(TYPES)}.",
    "unordered": "A list of these items in any order.",
    "each": "A list whose every item matches this.",
    "length": "A list or text whose length matches this.",
    "fields": "An object whose named fields match.",
    "only_fields": "An object whose named fields match, and that has no others.",
    "absent": "True if the argument must be left out, false if it must be given.",
    "optional": "Left out, or matching this.",
    "one_of": "Any of these.",
    "all_of": "All of these.",
    "not": "Anything that does not match this.",
    **{name: matcher.help for name, matcher in PROSE_MATCHERS.items()},
    "example": "A value that matches, for `toolsoak check` to replay.",
}


def document_schema(model: type[BaseModel]) -> dict[str, Any]:
    """For a file that holds one such model."""
    schema = {"$schema": _Untitled.schema_dialect, **model.model_json_schema(schema_generator=_Untitled)}
    schema["properties"]["$schema"] = {"type": "string"}
    return schema


def scenario_schema() -> dict[str, Any]:
    """For scenarios, agent files and tool sets: the models, and what a file may write more briefly."""
    models: Any = [(model, "validation") for model in (Scenario, AgentFile, Include, TextFile, MessagesFile)]
    parts = models_json_schema(models, schema_generator=_Untitled)[1]["$defs"]
    _add_matchers(parts)
    _add_openai_form(parts["Tool"])
    parts["Step"] = {"anyOf": [_ref("ExpectedCall"), _ref("CallGroup"), _ref("Alternatives"), _list_of(_ref("Step"))]}
    parts["Alternatives"]["properties"]["one_of"]["items"] = _ref("Step")
    for key in ("allow", "never"):
        described = {"description": parts["Expect"]["properties"][key]["description"]}
        calls = _list_of({"anyOf": [{"type": "string"}, _ref("ExpectedCall")]})
        parts["Expect"]["properties"][key] = described | {"anyOf": [{"type": "string"}, calls]}
    parts["Expect"]["properties"]["calls"]["items"] = _ref("Step")

    scenario, included = parts["Scenario"], {"anyOf": [{"type": "string"}, _ref("Include")]}
    required = scenario.pop("required")
    for key, file in (("history", "MessagesFile"), ("so_far", "MessagesFile"), ("world", "WorldFile")):
        inline = scenario["properties"][key]
        scenario["properties"][key] = {"description": inline.pop("description"), "anyOf": [inline, _ref(file)]}
    scenario["properties"] |= {
        "$schema": {"type": "string"},
        "agent": {"description": "The path of an agent file, whose keys this scenario shares.", "type": "string"},
        "system": {"description": "The system prompt.", "anyOf": [{"type": ["string", "null"]}, _ref("TextFile")]},
        "include": {"description": "Tool sets from other files.", "anyOf": [included, _list_of(included)]},
        "scenarios": {"description": "Several scenarios that share the keys beside this one."}
        | _list_of(_ref("Scenario")),
    }
    parts["AgentFile"]["properties"] |= {key: scenario["properties"][key] for key in ("$schema", "system", "include")}
    for key in ("allow", "never"):
        for rules in (parts[model]["properties"][key] for model in ("Expect", "AgentFile")):
            rules |= {"type": ["array", "string"], "items": {"anyOf": [{"type": "string"}, _ref("ExpectedCall")]}}
    parts["PastMessage"]["properties"]["content"] = {}
    for pasted in ("PastMessage", "PastCall", "PastFunction"):
        del parts[pasted]["additionalProperties"]
    with_task = _ref("Scenario") | {"anyOf": [{"required": required}, {"required": ["scenarios"]}]}
    whole = {"anyOf": [with_task, _ref("AgentFile")]}  # a tool set has some of an agent file's keys
    return {
        "$schema": _Untitled.schema_dialect,
        "title": "toolsoak scenario file",
        "if": {"type": "array"},
        "then": {"items": {"anyOf": [whole, _ref("Tool")]}},
        "else": whole,
        "$defs": parts,
    }


def _add_matchers(parts: dict[str, Any]) -> None:
    # Any mapping is valid, since it may name an object's fields: the keys are here for completion.
    parts["Matcher"] = {
        "description": "A value to equal, a list or object of matchers, or a mapping such as {contains: backup}.",
        "properties": {name: {"description": text} | _MATCHER for name, text in _OPERANDS.items()},
        "additionalProperties": _MATCHER,
        "items": _MATCHER,
    }
    parts["Case"]["properties"]["when"] |= _BY_NAME
    parts["ExpectedCall"]["properties"]["arguments"] |= _BY_NAME
    parts["Expect"]["properties"]["answer"] |= _MATCHER


def _add_openai_form(tool: dict[str, Any]) -> None:
    tool["anyOf"] = [{"required": tool.pop("required")}, {"required": ["function"]}]
    shown = {key: tool["properties"][key] for key in ("name", "description", "parameters")}
    strict = {"strict": {"type": ["boolean", "null"]}}
    function = {"type": "object", "properties": shown | strict, "required": ["name"]}
    tool["properties"] |= {"type": {"const": "function"}, "function": function} | strict
