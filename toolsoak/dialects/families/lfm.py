"""Liquid's LFM: a Python list of calls between two tokens."""

from toolsoak.dialects.syntax import Dialect

DIALECT = Dialect(
    opens_calls=r"<\|tool_call_start\|>",
    closes_calls=r"<\|tool_call_end\|>",
    call_examples=(
        "<|tool_call_start|>[ping(host='a', count=2)]<|tool_call_end|>",
        '<|tool_call_start|>[{"name": "ping", "arguments": {"host": "a", "count": 2}}]<|tool_call_end|>',
        '[ping(host="a", count=2)]',
    ),
    thinking_examples=("<think>Hm.</think>Yes.",),
)
