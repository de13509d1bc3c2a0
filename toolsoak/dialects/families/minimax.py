"""MiniMax: `invoke` tags. M2 has a `parameter` tag for each argument; M3 nests XML, with a token before every tag."""

import re
from typing import Any

from toolsoak.dialects.syntax import NAME, Arguments, CallSyntax, Dialect, branches, schema_of, typed, types_of

_TOKEN = r"\]<\]minimax\[>\["
_TAG = re.compile(rf"(?P<text>.*?){_TOKEN}<(?P<closes>/?)(?P<key>[^<>]+)>", re.DOTALL)


def _read_nested(body: str, parameters: dict[str, Any]) -> Arguments:
    open_tags: list[tuple[str, Any, list[tuple[str, Any]]]] = [("invoke", parameters, [])]
    end = 0
    while tag := _TAG.match(body, end):
        end, (key, schema, children) = tag.end(), open_tags[-1]
        if not tag["closes"]:
            items: Any = next((branch["items"] for branch in branches(schema) if "items" in branch), {})
            open_tags.append((tag["key"], items if "array" in types_of(schema) else schema_of(tag["key"], schema), []))
            continue
        open_tags.pop()
        if tag["key"] != key:
            break
        if not open_tags:
            return dict(children), end
        open_tags[-1][2].append((key, _value(tag["text"], children, schema)))
    return None, 0


def _value(text: str, children: list[tuple[str, Any]], schema: Any) -> Any:
    allowed = types_of(schema)
    if not children and (text.strip() or not allowed & {"array", "object"}):
        return typed(text, schema)
    is_list = "array" in allowed or ("object" not in allowed and all(key == "item" for key, _ in children))
    return [value for _, value in children] if is_list else dict(children)


DIALECT = Dialect(
    opens_calls=rf"{_TOKEN}<tool_call>",
    closes_calls=rf"{_TOKEN}</(?:invoke|tool_call)>",
    calls=(CallSyntax(rf'{_TOKEN}<invoke\s+name="{NAME}">', _read_nested),),
    call_examples=(
        '<minimax:tool_call>\n<invoke name="ping">\n<parameter name="host">a</parameter>\n'
        '<parameter name="count">2</parameter>\n</invoke>\n</minimax:tool_call>',
        ']<]minimax[>[<tool_call>\n]<]minimax[>[<invoke name="ping">]<]minimax[>[<host>a]<]minimax[>[</host>'
        "]<]minimax[>[<count>2]<]minimax[>[</count>]<]minimax[>[</invoke>\n]<]minimax[>[</tool_call>",
        '<tool_calls>\n{"name": "ping", "arguments": {"host": "a", "count": 2}}\n</tool_calls>',
    ),
    thinking_examples=("<mm:think>Hm.</mm:think>Yes.", "Hm.</mm:think>Yes.", "<think>\nHm.\n</mm:think>\nYes."),
)
