"""Gemma 4 and FunctionGemma: `call:name{key:value}`, with a token of its own for the quotation mark."""

import json
import re
from typing import Any

from toolsoak.dialects.syntax import (
    MAX_DEPTH,
    NAME,
    Arguments,
    CallSyntax,
    Dialect,
    ThinkingSyntax,
    json_at,
    schema_of,
    typed,
)

_CLOSES = r"<tool_call\|>|<end_function_call>"
_PIECE = re.compile(
    r'\s*(?:(?P<quote><\|"\|>|<escape>)(?P<string>.*?)(?P=quote)|(?P<json>"(?:\\.|[^"\\])*+"|[{}\[\],:])'
    r"|(?<=[{,\s])(?P<key>[\w.$@-]+)(?=\s*:(?!//))|(?P<bare>[^{}\[\],<]+))",
    re.DOTALL,
)


def _read_arguments(body: str, parameters: dict[str, Any]) -> Arguments:
    # A server that strips special tokens takes the quotation marks too. Only then is a bare word a string.
    stripped = not re.search(_CLOSES, body)
    pieces: list[str] = []
    depth = end = 0
    key = ""
    while depth < MAX_DEPTH and (piece := _PIECE.match(body, end)):
        end, key = piece.end(), piece["key"] or key
        if piece["bare"] and stripped:
            pieces.append(json.dumps(typed(piece["bare"], schema_of(key, parameters) if depth == 1 else {})))
        else:
            pieces.append(piece["json"] or piece["bare"] or json.dumps(piece["key"] or piece["string"]))
        depth += {"{": 1, "}": -1}.get(piece["json"], 0)
        if depth == 0:
            return json_at("".join(pieces), 0)[0], end
    return None, 0


DIALECT = Dialect(
    closes_calls=_CLOSES,
    calls=(CallSyntax(rf"(?:<\|tool_call>\s*(?:call)?:?|call:)(?:\w+:)?{NAME}\s?(?=\{{)", _read_arguments),),
    thinking=(ThinkingSyntax(r"<\|channel>(?:thought\b)?|\Athought\n(?=(?s:.*)<channel\|>)", r"<channel\|>"),),
    glued_to_name=r"^call:",
    call_examples=(
        '<|tool_call>call:ping{count:2,host:<|"|>a<|"|>}<tool_call|>',
        'call:ping{count:2,host:<|"|>a<|"|>}',
        "call:ping{count:2,host:a}",
        '<|tool_call>call:ping{"host": "a", "count": 2}<tool_call|>',
        "<start_function_call>call:ping{count:2,host:<escape>a<escape>}<end_function_call>",
    ),
    thinking_examples=("<|channel>thought\nHm.\n<channel|>Yes.", "Hm.<channel|>Yes.", "thought\nHm.<channel|>Yes."),
)
