"""What all formats share: content as text or as typed parts, calls, tools, and the system prompt."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

from toolsoak.text import as_json, excerpt
from toolsoak.transcript import Call, Offer
from toolsoak.wire.model import Message, Request, Role, Unreadable
from toolsoak.wire.values import dig, parse_call, parsed

Part = dict[str, Any]

_TEXT = ("text", "input_text", "output_text", "refusal")
_THINKING = ("thinking", "redacted_thinking", "reasoning")
_IMAGES = ("image", "image_url", "input_image")
_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}


def read_message(role: Any, content: Any, **fields: Any) -> Message:
    """`content` is text, typed parts, or any other JSON value, which becomes text. Thinking parts are left out."""
    if not isinstance(role, str) or role not in _ROLES:
        return unknown(f"a message with the role {excerpt(str(role), 30)!r}")
    if content is None or isinstance(content, str):
        return Message(_ROLES[role], content or "", **fields)
    if not _is_parts(content, _ROLES[role]):
        return Message(_ROLES[role], as_json(content), **fields)
    texts, other = [], []
    for part in content:
        if isinstance(part, str):
            texts.append(part)
        elif part["type"] in _TEXT and isinstance(text := part.get("text", part.get("refusal")), str):
            texts.append(text)
        elif part["type"] not in _THINKING:
            other.append(_as_image_url(part) if part["type"] in _IMAGES else part)
    return Message(_ROLES[role], "\n".join(texts), other_parts=tuple(other), **fields)


def _is_parts(content: Any, role: Role) -> bool:
    """A result may as well be a list of records that each have a `type`."""
    if not isinstance(content, list):
        return False
    if role != "tool":
        return all(isinstance(part, str) or dig(part, str, "type") for part in content)
    kinds = [dig(part, str, "type") for part in content]
    return all(kinds) and any(
        kind in _IMAGES or (kind in _TEXT and "text" in part) for kind, part in zip(kinds, content, strict=True)
    )


def unknown(what: str) -> Message:
    """Stands where a format held something that is not understood, so that nobody takes the rest for the whole."""
    return Message("unknown", what)


def image(url: str) -> Part:
    return {"type": "image_url", "image_url": {"url": url}}


def _as_image_url(part: Part) -> Part:
    if data := dig(part, str, "source", "data"):
        return image(f"data:{dig(part, str, 'source', 'media_type')};base64,{data}")
    url = dig(part, str, "source", "url") or dig(part, str, "image_url")
    return image(url) if url else part


def read_call(name: Any, arguments: Any, call_id: Any = None) -> Call:
    """`arguments` are an object, or one as text."""
    text = arguments if isinstance(arguments, str) else as_json(arguments)
    call = parse_call(name if isinstance(name, str) else "", text)
    call.id = read_id(call_id)
    return call


def read_id(given: Any) -> str | None:
    return None if given in (None, "") else str(given)


def arguments_text(call: Call) -> str:
    """As the model wrote them, if they were no JSON object."""
    return as_json(call.arguments) if call.arguments is not None else call.unparsed or ""


def call_ids(calls: Iterable[Call], first: int | str) -> list[str]:
    """Kimi goes silent without its own ids. Mistral's templates insist on exactly nine letters and digits."""
    ids: list[str] = []
    for number, call in enumerate(calls):
        made = f"call{first + number:05}" if isinstance(first, int) else f"call_{first}_{number}"
        ids.append(call.id if call.id and call.id not in ids else made)
    return ids


def read_tools(listed: Any) -> tuple[list[Offer], list[Part]]:
    """The functions, in any API's form, and apart from them the tools that the provider itself runs."""
    listed = parsed(listed) or []
    functions: dict[str, Offer] = {}
    hosted: list[Any] = []
    for entry in listed if isinstance(listed, list) else [None]:
        tool: Any = dig(entry, dict, "function") or entry
        if isinstance(tool, dict) and tool.get("type") not in ("function", None) and "input_schema" not in tool:
            hosted.append(entry)
            continue
        if not (name := dig(tool, str, "name")):
            raise Unreadable("its `tools` are not a list of functions, each with a name")
        schema = parsed(tool.get("parameters") or tool.get("input_schema") or tool.get("inputSchema") or {})
        if not isinstance(schema, dict):
            raise Unreadable("the `parameters` of one of its tools are not a JSON Schema")
        functions[name] = Offer(name=name, description=dig(tool, str, "description") or "", parameters=schema)
    return list(functions.values()), hosted


def joined(messages: Iterable[Message]) -> Iterator[Message]:
    """For the formats that write a reply's text and each of its calls apart."""
    last = None
    for message in messages:
        if last and last.role == message.role == "assistant":
            text = "\n".join(filter(None, (last.text, message.text)))
            parts = last.other_parts + message.other_parts
            last = replace(last, text=text, calls=last.calls + message.calls, other_parts=parts)
            continue
        if last:
            yield last
        last = message
    if last:
        yield last


def request_of(
    messages: Iterable[Message], tools: Any = None, options: Mapping[str, Any] | None = None, model: Any = None
) -> Request:
    """The leading system messages become the system prompt. Hosted tools are kept as the option `tools`."""
    every = list(messages)
    leading = list(takewhile(lambda message: message.role == "system" and not message.other_parts, every))
    system = "\n\n".join(message.text for message in leading if message.text)
    functions, hosted = read_tools(tools)
    given = {name: value for name, value in (options or {}).items() if value is not None}
    given |= {"tools": hosted} if hosted else {}
    return Request(str(model or ""), system or None, every[len(leading) :], functions, options=given)


def other_fields(body: Mapping[str, Any], *read: str) -> dict[str, Any]:
    return {name: value for name, value in body.items() if name not in read}


def json_schema_format(schema: Any, name: Any = None, strict: Any = None) -> dict[str, Any]:
    """A `response_format`."""
    given = {"name": name or "response", "schema": schema} | ({"strict": True} if strict else {})
    return {"type": "json_schema", "json_schema": given}


def named_tool_choice(name: Any) -> dict[str, Any]:
    return {"type": "function", "function": {"name": name}}
