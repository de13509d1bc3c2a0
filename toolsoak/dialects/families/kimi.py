"""Kimi: K2 names the tool in the call's id, `functions.name:0`. K3 builds tags from three special tokens."""

from functools import partial

from toolsoak.dialects.syntax import NAME, CallSyntax, Dialect, ThinkingSyntax, read_json, read_tags

_ARGUMENT = (
    r'<\|open\|>argument key="(?P<key>[^"]+)"(?: type="(?:(?P<string>string)|(?P<json>\w+))")?<\|sep\|>'
    r"(?P<value>.*?)<\|close\|>argument<\|sep\|>"
)

DIALECT = Dialect(
    opens_calls=r"<\|open\|>tools<\|sep\|>",
    closes_calls=r"<\|close\|>(?:call|tools)<\|sep\|>",
    calls=(
        CallSyntax(
            rf"<\|tool_call_begin\|>\s*(?:functions\.)?{NAME}(?::\d+)?(?=\s*(?:<\|tool_call_|\{{|$))", read_json
        ),
        CallSyntax(rf"functions\.{NAME}:\d+(?=\s*[<{{])", read_json),
        CallSyntax(
            rf'<\|open\|>call tool="{NAME}"[^<>]*<\|sep\|>(?:<\|open\|>json[^<>]*<\|sep\|>)?',
            partial(read_tags, _ARGUMENT),
        ),
    ),
    thinking=(
        ThinkingSyntax("◁think▷", "◁/think▷"),
        ThinkingSyntax(r"<\|open\|>think<\|sep\|>", r"<\|close\|>think<\|sep\|>"),
    ),
    around_answer=r"<\|(?:open|close)\|>(?:response|message)<\|sep\|>",
    glued_to_name=r":\d+$",
    call_examples=(
        "<|tool_calls_section_begin|><|tool_call_begin|>functions.ping:0<|tool_call_argument_begin|>"
        '{"host": "a", "count": 2}<|tool_call_end|><|tool_calls_section_end|>',
        'functions.ping:0{"host": "a", "count": 2}',
        '<|open|>tools<|sep|><|open|>call tool="ping" index="1"<|sep|>'
        '<|open|>argument key="host" type="string"<|sep|>a<|close|>argument<|sep|>'
        '<|open|>argument key="count" type="number"<|sep|>2<|close|>argument<|sep|>'
        "<|close|>call<|sep|><|close|>tools<|sep|>",
    ),
    thinking_examples=(
        "◁think▷Hm.◁/think▷Yes.",
        "Hm.<|close|>think<|sep|><|open|>response<|sep|>Yes.<|close|>response<|sep|>",
    ),
)
