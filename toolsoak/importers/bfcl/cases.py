"""One BFCL case as a scenario document."""

import re
from typing import Any

from pydantic import ValidationError

from toolsoak.importers.bfcl.answers import Unconvertible, argument_matchers
from toolsoak.matching.schema import map_subschemas
from toolsoak.scenario.model import ANY_TOOL, Scenario

_JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}


def set_of(case_id: str) -> str:
    return re.sub(r"_[\d-]+$", "", case_id)


def needs_answer(set_name: str) -> bool:
    return not set_name.endswith("relevance")


def tool_name(name: str) -> str:
    """OpenAI-style servers allow no dot in a name."""
    return name.replace(".", "_")


def convert(question: dict[str, Any], answer: dict[str, Any] | None) -> dict[str, Any]:
    set_name = set_of(question["id"])
    try:
        document = {
            "name": question["id"],
            "suites": ["bfcl", f"bfcl_{set_name}"],
            **_messages(question["question"]),
            "first_reply_only": True,
            "tools": [_tool(function) for function in question["function"]],
            "expect": _expect(set_name, question["function"], answer),
        }
        Scenario.model_validate(document)
    except ValidationError as error:
        raise Unconvertible(error.errors()[0]["msg"].removeprefix("Value error, ").rstrip(".")) from None
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        raise Unconvertible(f"it is not in BFCL's form ({type(error).__name__}: {error})") from None
    return document


def _messages(turns: list[list[dict[str, str]]]) -> dict[str, str]:
    messages = [message for turn in turns for message in turn]
    if len(turns) != 1 or [message["role"] for message in messages] not in (["user"], ["system", "user"]):
        raise Unconvertible(
            "it starts in the middle of a conversation, and a scenario starts with the user's first turn"
        )
    if not messages[-1]["content"].strip():
        raise Unconvertible("its prompt is empty")
    return {"system" if message["role"] == "system" else "prompt": message["content"] for message in messages}


def _tool(function: dict[str, Any]) -> dict[str, Any]:
    name, description = tool_name(function["name"]), function.get("description", "")
    return {"name": name, "description": description, "parameters": _schema(function["parameters"])}


def _schema(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    result = map_subschemas(schema, lambda child, _: _schema(child))
    if "type" in result:
        result["type"] = _JSON_TYPES.get(result["type"], result["type"])
    return result


def _expect(set_name: str, functions: list[dict[str, Any]], answer: dict[str, Any] | None) -> dict[str, Any]:
    if set_name.endswith("irrelevance"):
        return {"calls": []}
    if not needs_answer(set_name):
        return {key: [{"tool": ANY_TOOL, "check_schema": False}] for key in ("calls", "allow")}
    if answer is None:
        raise Unconvertible("the answers file has no entry for it")
    parameters = {function["name"]: function["parameters"] for function in functions}
    calls = []
    for call in answer["ground_truth"]:
        ((name, accepted),) = call.items()
        if name not in parameters:
            raise Unconvertible(f"no reply can pass: the answer calls {name}, which is not offered")
        arguments = argument_matchers(accepted, parameters[name])
        calls.append(
            {"tool": tool_name(name), "arguments": arguments, "other_arguments": "forbidden", "check_schema": False}
        )
    return {"calls": calls if len(calls) == 1 else [{"any_order": calls, "parallel": True}]}
