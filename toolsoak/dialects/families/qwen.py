"""Qwen and Hermes: JSON in a tag, or, from Qwen3-Coder on, a tag for each argument. Seed puts `seed:` on its tags."""

from functools import partial

from toolsoak.dialects.syntax import NAME, CallSyntax, Dialect, read_json, read_tags

# Models often leave out an argument's closing tag, and parsers allow it.
_ARGUMENT = r"<parameter=(?P<key>[^<>\n]{1,128})>\n?(?P<value>.*?)\n?(?:</parameter>|(?=<parameter=|</function>))"

DIALECT = Dialect(
    opens_calls=r"<function[=\s>]",
    closes_calls=r"</function>",
    calls=(
        CallSyntax(rf"<function[=\s]\s*[\"']?(?!name=){NAME}[\"']?>?", partial(read_tags, _ARGUMENT)),
        CallSyntax(rf"✿FUNCTION✿:\s*{NAME}\s*✿ARGS✿:", read_json),  # Qwen-Agent's
    ),
    call_examples=(
        '<tool_call>\n{"name": "ping", "arguments": {"host": "a", "count": 2}}\n</tool_call>',
        "<tool_call>\n<function=ping>\n<parameter=host>\na\n</parameter>\n<parameter=count>\n2\n</parameter>\n"
        "</function>\n</tool_call>",
        "<function=ping>\n<parameter=host>\na\n<parameter=count>\n2\n</function>",
        "<seed:tool_call><function=ping><parameter=host>a</parameter><parameter=count>2</parameter></function>"
        "</seed:tool_call>",
        '✿FUNCTION✿: ping\n✿ARGS✿: {"host": "a", "count": 2}',
    ),
    thinking_examples=("<think>\nHm.\n</think>\n\nYes.", "Hm.\n</think>\n\nYes.", "<seed:think>Hm.</seed:think>Yes."),
)
