"""Harmony, of gpt-oss: a reply is several messages, each on a channel. One with a recipient is a call.

A server that strips special tokens leaves the headers' words run together, as in `assistantfinal`.
"""

from toolsoak.dialects.syntax import NAME, CallSyntax, Dialect, ThinkingSyntax, read_json

_START = r"(?:<\|start\|>assistant\s?)?"
_CHANNEL = r"<\|channel\|>\s?"
_FORMAT = r"(?:\s*+(?:<\|constrain\|>)?\s*+(?:json|code))?(?:\s*+(?=<))?"
_REST_OF_HEADER = rf"(?:\s*+(?:{_CHANNEL})?(?:commentary|analysis))?{_FORMAT}(?:<\|message\|>)?"
_BARE_HEADER = r"assistant(?:final|commentary|analysis| to=)"

DIALECT = Dialect(
    closes_calls=r"<\|call\|>",
    calls=(
        CallSyntax(
            rf"{_START}(?:{_CHANNEL}\w+\s+to=|<\|start\|>assistant to=|(?:assistant)?(?:commentary |analysis )?"
            rf"to=(?=functions\.))(?:functions\.)?{NAME}{_REST_OF_HEADER}",
            read_json,
        ),
        CallSyntax(rf"{_START}{_CHANNEL}commentary{_FORMAT}<\|message\|>(?=\s*+\{{)", read_json),  # it names no tool
    ),
    thinking=(
        ThinkingSyntax(
            rf"{_START}{_CHANNEL}analysis\s*+<\|message\|>|\A(?=[^<]+<\|end\|>\s*+<\|start\|>assistant)",
            rf"<\|(?:end|return)\|>|(?=<\|start\|>|{_CHANNEL}(?:final|commentary))",
            template_opens=False,
        ),
        ThinkingSyntax(
            rf"\A\s*+analysis(?! to=)(?=[A-Z]|(?s:.*){_BARE_HEADER})|assistantanalysis(?! to=)",
            rf"(?={_BARE_HEADER})",
            template_opens=False,
        ),
    ),
    around_answer=(
        rf"(?:<\|end\|>)?{_START}{_CHANNEL}(?:final{_FORMAT}<\|message\|>|commentary<\|message\|>(?!\s*+\{{))"
        r"|assistantfinal|<\|(?:return|end)\|>\s*+\Z"
    ),
    glued_to_name=r"[a-z\d](?:commentary|analysis)(?:json)?$|^to=",
    call_examples=(
        '<|channel|>commentary to=functions.ping <|constrain|>json<|message|>{"host": "a", "count": 2}<|call|>',
        '<|start|>assistant to=functions.ping<|channel|>commentary json<|message|>{"host": "a", "count": 2}<|call|>',
        '<|channel|>analysis to=ping code<|message|>{"host": "a", "count": 2}<|call|>',
        'assistantcommentary to=functions.ping json{"host": "a", "count": 2}',
    ),
    thinking_examples=(
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.<|return|>",
        "<|channel|>analysis<|message|>Hm.<|channel|>final<|message|>Yes.",
        "Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.",
        "analysisHm.assistantfinalYes.",
    ),
)
