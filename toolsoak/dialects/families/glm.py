"""GLM 4.5 and later: the name straight after the tag, then keys and values in tags of their own."""

from functools import partial

from toolsoak.dialects.syntax import NAME, CallSyntax, Dialect, read_tags

_ARGUMENT = r"<arg_key>\s*(?P<key>[^<>]+?)\s*</arg_key>\s*<arg_value>(?P<value>.*?)</arg_value>"

DIALECT = Dialect(
    calls=(
        CallSyntax(rf"<tool_call>\s*{NAME}(?=\s*(?:[<{{(]|$))", partial(read_tags, _ARGUMENT)),
        CallSyntax(rf"(?<![\w.-]){NAME}(?=\n?<arg_key>)", partial(read_tags, _ARGUMENT)),
    ),
    call_examples=(
        "<tool_call>ping\n<arg_key>host</arg_key>\n<arg_value>a</arg_value>\n"
        "<arg_key>count</arg_key>\n<arg_value>2</arg_value>\n</tool_call>",
        "<tool_call>ping<arg_key>host</arg_key><arg_value>a</arg_value>"
        "<arg_key>count</arg_key><arg_value>2</arg_value></tool_call>",
        "ping<arg_key>host</arg_key><arg_value>a</arg_value><arg_key>count</arg_key><arg_value>2</arg_value>",
    ),
    thinking_examples=("Hm.</think>Yes.",),
)
