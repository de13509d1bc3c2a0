"""Traces: OpenTelemetry's GenAI messages and spans, and Langfuse's observations."""

from collections.abc import Iterator
from typing import Any

from toolsoak.importers.chats.formats.logged import LoggedRequest, unknown_part
from toolsoak.wire.content import joined, read_call, read_id, read_message, request_of
from toolsoak.wire.model import Message, Unreadable
from toolsoak.wire.values import dig, entries, parsed

_MODEL_CALLS = (None, "chat", "generate_content", "text_completion")
_OTHER_CONVENTIONS = {"llm.input_messages": "OpenInference's", "gen_ai.prompt": "the older `gen_ai.prompt`"}
_ROLES = ("system", "developer", "user", "assistant", "tool", "function")


def is_genai_message(item: dict[str, Any]) -> bool:
    return "role" in item and "parts" in item


def read_genai_messages(items: list[Any]) -> Iterator[LoggedRequest]:
    yield LoggedRequest(request_of(_messages(items)), "OpenTelemetry")


def _messages(items: Any) -> Iterator[Message]:
    for item in items:
        role, texts, said = item["role"], [], []
        for part in item["parts"]:
            if (kind := part.get("type")) == "text" and "content" in part:
                texts.append(part["content"])
            elif kind == "tool_call":
                call = read_call(part.get("name"), part.get("arguments"), part.get("id"))
                said.append(Message("assistant", calls=(call,)))
            elif kind == "tool_call_response":
                result = part.get("response", part.get("result"))
                yield read_message("tool", result, call_id=read_id(part.get("id")), tool=dig(part, str, "name"))
            elif kind not in ("reasoning", "thinking"):
                said.append(unknown_part(kind or ", ".join(part)))
        yield from joined([read_message(role, texts), *said] if texts else said)


def is_span(record: dict[str, Any]) -> bool:
    return "resourceSpans" in record or ("attributes" in record and "name" in record)


def read_spans(record: dict[str, Any]) -> Iterator[LoggedRequest]:
    """One span as an SDK prints it, or a batch in OTLP's JSON. Only the calls to a model are read."""
    scopes = (scope for resource in entries(record, "resourceSpans") for scope in entries(resource, "scopeSpans"))
    spans = [span for scope in scopes for span in entries(scope, "spans")] or [record]
    for span in sorted(spans, key=lambda span: int(span.get("startTimeUnixNano", 0))):
        told = dig(span, dict, "attributes") or _from_otlp({"kvlistValue": {"values": entries(span, "attributes")}})
        if told.get("gen_ai.operation.name") not in _MODEL_CALLS:
            continue
        if "gen_ai.input.messages" in told:
            yield _read_span(told)
        elif found := [name for key, name in _OTHER_CONVENTIONS.items() if any(each.startswith(key) for each in told)]:
            raise Unreadable(f"its spans follow {found[0]} conventions, and only `gen_ai.input.messages` is read")
        elif "gen_ai.request.model" in told:
            raise Unreadable("its span holds no messages. Switch on the capture of content where it is traced")


def _from_otlp(value: dict[str, Any]) -> Any:
    kind, inner = next(iter(value.items()), (None, None))
    if kind == "kvlistValue":
        return {each["key"]: _from_otlp(each["value"]) for each in entries(inner, "values")}
    if kind == "arrayValue":
        return [*map(_from_otlp, entries(inner, "values"))]
    return parsed(inner) if kind == "intValue" else inner


def _read_span(told: dict[str, Any]) -> LoggedRequest:
    asked, answered, system = (
        parsed(told.get(f"gen_ai.{key}")) or [] for key in ("input.messages", "output.messages", "system_instructions")
    )
    if isinstance(asked, str) or isinstance(answered, str):
        raise Unreadable("the messages of its span are cut off. Raise the tracer's limit on an attribute's length")
    parts = [{"type": "text", "content": system}] if isinstance(system, str) else system
    messages = _messages([{"role": "system", "parts": parts}, *asked, *answered[:1]])
    prefix = "gen_ai.request."
    options = {key.removeprefix(prefix): value for key, value in told.items() if key.startswith(prefix)}
    options["stop"] = options.pop("stop_sequences", None)
    # pydantic-ai's own attribute.
    output = parsed(told.get("model_request_parameters"))
    final = {tool["name"] for tool in entries(output, "output_tools")}
    if final and dig(output, bool, "allow_text_output") is False:
        options["tool_choice"] = "required"
    return LoggedRequest(
        request_of(messages, told.get("gen_ai.tool.definitions"), options), "OpenTelemetry", final_tools=final
    )


def is_langfuse(record: dict[str, Any]) -> bool:
    return isinstance(record.get("observations"), list) or ("traceId" in record and "startTime" in record)


def langfuse_requests(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each generation as `{messages, tools}`. Its messages are in whichever form the traced library has."""
    observations = entries(record, "observations") or [record]
    for each in sorted(observations, key=lambda each: str(each.get("startTime"))):
        if each.get("type") != "GENERATION":
            continue
        given, output = parsed(each.get("input")), parsed(each.get("output"))
        body = given if isinstance(given, dict) else {"messages": given}
        messages = body.get("messages") or body.get("input")
        if not isinstance(messages, list):
            raise Unreadable("a generation in it has no list of messages as its input")
        # Its LangChain handler lists the tools as messages, and gives a result its tool's name as the role.
        tools = [message["content"] for message in messages if dig(message, dict, "content", "function")]
        messages = [one for one in messages if not dig(one, dict, "content", "function")]
        defined = [{"name": name} | parsed(tool) for name, tool in (dig(each, dict, "toolDefinitions") or {}).items()]
        chosen = dig(each, dict, "modelParameters") or {}
        tools = body.get("tools") or tools or chosen.get("tools") or defined
        yield chosen | body | {"messages": [*map(_in_openais_form, messages + _as_messages(output))], "tools": tools}


def _in_openais_form(message: Any) -> Any:
    if calls := dig(message, list, "additional_kwargs", "tool_calls"):
        return message | {"tool_calls": message.get("tool_calls") or calls}
    text = dig(message, str, "content")
    if text and message.get("finish_reason") == "tool_calls" and "tool_calls" not in message:
        raise Unreadable("a generation in it has its calls as text")
    role = dig(message, str, "role")
    is_result = role and role not in _ROLES and ("additional_kwargs" in message or "tool_call_id" in message)
    return message | {"role": "tool", "name": role} if is_result else message


def _as_messages(output: Any) -> list[Any]:
    if isinstance(output, list):
        return [dig(each, dict, "message") or each for each in output]
    if (chosen := dig(output, dict, "message")) and "role" in chosen:  # one choice
        return [chosen]
    if not isinstance(output, dict) or not {"role", "type", "choices", "output"} & output.keys():
        return [] if output is None else [{"role": "assistant", "content": output}]
    return [choice["message"] for choice in entries(output, "choices")[:1]] or entries(output, "output") or [output]
