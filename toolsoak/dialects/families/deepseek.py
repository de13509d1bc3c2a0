"""DeepSeek: special tokens around JSON up to V3.1, and DSML from V3.2 on."""

from functools import partial

from toolsoak.dialects.syntax import NAME, CallSyntax, Dialect, read_json, read_tags

# The bars are full-width. Servers and models also double them, space them, or turn them into ASCII.
_DSML = r"\s?[|｜]{1,2}\s?DSML\s?[|｜]{1,2}\s?"
_ARGUMENT = (
    rf'<(?:{_DSML})?parameter\s+name="(?P<key>[^"]+)"(?:\s+string="(?:(?P<string>true)|(?P<json>false))")?\s*>'
    rf"(?P<value>.*?)</(?:{_DSML})?parameter>"
)

DIALECT = Dialect(
    opens_calls=rf"<{_DSML}\w*>?",
    closes_calls=rf"</{_DSML}(?:invoke|\w*calls)>",
    calls=(
        CallSyntax(rf'<{_DSML}invoke\s+name="{NAME}"\s*>', partial(read_tags, _ARGUMENT)),
        CallSyntax(rf"(?:<[|｜]tool.call.begin[|｜]>)?function<[|｜]tool.sep[|｜]>{NAME}", read_json),
        CallSyntax(rf"<[|｜]tool.call.begin[|｜]>(?!function<){NAME}<[|｜]tool.sep[|｜]>", read_json),
    ),
    call_examples=(
        '<｜DSML｜function_calls>\n<｜DSML｜invoke name="ping">\n'
        '<｜DSML｜parameter name="host" string="true">a</｜DSML｜parameter>\n'
        '<｜DSML｜parameter name="count" string="false">2</｜DSML｜parameter>\n'
        "</｜DSML｜invoke>\n</｜DSML｜function_calls>",
        '<｜DSML｜ calls>\n<｜DSML｜ invoke name="ping">\n'
        '<｜DSML｜ parameter name="host" string="true">a</｜DSML｜ parameter>\n'
        '<｜DSML｜ parameter name="count" string="false">2</｜DSML｜ parameter>\n'
        "</｜DSML｜ invoke>\n</｜DSML｜ calls>",
        '<||DSML||invoke name="ping">{"host": "a", "count": 2}</||DSML||invoke>',
        '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>ping<｜tool▁sep｜>{"host": "a", "count": 2}<｜tool▁call▁end｜>',
        '<｜tool▁call▁begin｜>function<｜tool▁sep｜>ping\n```json\n{"host": "a", "count": 2}\n```<｜tool▁call▁end｜>',
    ),
    thinking_examples=("Hm.</think>Yes.",),
)
