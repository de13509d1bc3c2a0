"""What a model is shown of a tool's result."""

import json
from typing import Any

from mcp import types

from toolsoak.environments.protocol import failure
from toolsoak.environments.secrets import Secrets
from toolsoak.text import as_json
from toolsoak.transcript import ToolResult

MAX_RESULT_CHARACTERS = 200_000


def text_of(result: types.CallToolResult) -> str:
    parts = [_text_of_part(part) for part in result.content]
    if result.structured_content is not None and not _repeats(result, parts):
        parts.append(as_json(result.structured_content))
    return "\n".join(parts)


def as_result(text: str, error: bool, secrets: Secrets) -> ToolResult:
    text = secrets.hide(text)
    if len(text) > MAX_RESULT_CHARACTERS:
        text = f"{text[:MAX_RESULT_CHARACTERS]}\n[cut at {MAX_RESULT_CHARACTERS:,} characters]"
    # No chat protocol has a field for `isError`, so only the text can tell the model.
    return failure(text.removeprefix("Error: ").strip() or "the tool failed") if error else ToolResult(content=text)


def _text_of_part(part: types.ContentBlock) -> str:
    if isinstance(part, types.TextContent):
        return part.text
    if isinstance(part, types.EmbeddedResource) and isinstance(part.resource, types.TextResourceContents):
        return part.resource.text
    return str(part.uri) if isinstance(part, types.ResourceLink) else f"[{part.type}]"


def _repeats(result: types.CallToolResult, parts: list[str]) -> bool:
    """Servers wrap what is no object under one key, and send a list as one part for each item."""
    structured, values = result.structured_content, [_decoded(part) for part in parts]
    if not parts or structured in values:
        return bool(parts)
    blocks = [part.model_dump(mode="json", by_alias=True, exclude_none=True) for part in result.content]
    if isinstance(structured, dict) and len(structured) == 1:
        (structured,) = structured.values()
    return structured in (*parts, *values, parts, values, blocks)


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
