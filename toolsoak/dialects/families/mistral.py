"""Mistral: control tokens in square brackets."""

from toolsoak.dialects.syntax import NAME, CallSyntax, Dialect, ThinkingSyntax, read_json

DIALECT = Dialect(
    calls=(CallSyntax(rf"\[TOOL_CALLS\]\s*{NAME}(?:\[CALL_ID\]\w+)?(?=\s*(?:[\[{{]|$))", read_json),),
    thinking=(ThinkingSyntax(r"\[THINK\]", r"\[/THINK\]"),),
    call_examples=(
        '[TOOL_CALLS] [{"name": "ping", "arguments": {"host": "a", "count": 2}}]',
        '[TOOL_CALLS]ping{"host": "a", "count": 2}',
        '[TOOL_CALLS]ping[CALL_ID]a1b2c3d4e[ARGS]{"host": "a", "count": 2}',
    ),
    thinking_examples=("[THINK]Hm.[/THINK]Yes.",),
)
