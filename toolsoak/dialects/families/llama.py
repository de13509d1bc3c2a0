"""Llama 3 and 4: JSON or Python, bare or after a token."""

from toolsoak.dialects.syntax import Dialect

DIALECT = Dialect(
    opens_calls=r"<\|python_(?:tag|start)\|>",
    closes_calls=r"<\|python_end\|>|<\|eom_id\|>",
    call_examples=(
        '{"name": "ping", "parameters": {"host": "a", "count": 2}}',
        '<|python_tag|>{"type": "function", "name": "ping", "parameters": {"host": "a", "count": 2}}<|eom_id|>',
        '<|python_start|>[ping(host="a", count=2)]<|python_end|>',
        '<function=ping>{"host": "a", "count": 2}</function>',
    ),
)
