"""What is wrong with a reply that makes no call."""

from collections.abc import Sequence

from toolsoak.checks.calls import Mistake, show_expected, tool_names
from toolsoak.checks.claims import admits_failure
from toolsoak.dialects.written import Written, echoed_tool, find_calls
from toolsoak.outcome import Outcome
from toolsoak.route import Route
from toolsoak.scenario.matchers import describe, matches
from toolsoak.scenario.model import Matcher
from toolsoak.text import excerpt, plural
from toolsoak.transcript import Offer, Reply


def diagnose_markup(reply: Reply, route: Route, tools: Sequence[Offer]) -> Mistake | None:
    """A tool's definition or a call, written as text."""

    def mistake(outcome: Outcome, what: str) -> Mistake:
        return Mistake(outcome, what, show_expected(route.pending), reply.text)

    if echoed := echoed_tool(reply.text, tools):
        return mistake(Outcome.SCHEMA_ECHO, f"wrote the definition of {echoed} as text")
    names = {tool.name for tool in tools}
    call = next((call for call in find_calls(reply.text, tools) if _meant_as_call(call, route, names)), None)
    if call is None:
        return None
    name = excerpt(call.name or "a tool", 40)
    if call.name and call.name not in names:
        return mistake(Outcome.UNKNOWN_TOOL, f"wrote, as text, a call to {name}, which was never offered")
    if call.marked and call.arguments is None:
        return mistake(Outcome.MALFORMED_CALL, f"wrote a call to {name} that cannot be parsed")
    return mistake(Outcome.LEAKED_CALL, f"wrote a call to {name} as text, so it was never executed")


def _meant_as_call(call: Written, route: Route, names: set[str]) -> bool:
    """An answer may mention a call, as in "I ran ping(host='a')". With nothing left to call, that is no leak."""
    if call.marked:
        return True
    if route.pending:
        return not call.in_prose or (call.name in names and bool(call.arguments))
    if call.in_prose:
        return False
    if route.made:  # the answer to a finished task may be JSON, or show a call on a line of its own
        return call.name in names and call.comes_first
    return call.name in names or (call.comes_first and call.arguments is not None)


def diagnose_stop(reply: Reply, route: Route) -> Mistake:
    """The model stopped while calls were still expected."""
    wanted = tool_names(route.pending)
    if not reply.text.strip():
        outcome, what = Outcome.EMPTY_REPLY, f"delivered {_nothing(reply)} instead of calling {wanted}"
    elif admits_failure(reply.text):
        outcome, what = Outcome.GAVE_UP, f'gave up instead of calling {wanted}: "{excerpt(reply.text, 60)}"'
    elif route.made:
        outcome, what = Outcome.INCOMPLETE, f"stopped after {plural(route.made, 'right call')}, before {wanted}"
    else:
        outcome, what = Outcome.NO_CALL, f"answered without calling {wanted}"
    return Mistake(outcome, what, show_expected(route.pending), reply.text)


def diagnose_answer(reply: Reply, answer: Matcher) -> Mistake | None:
    """The model answered once every expected call had been made."""
    expected = "an answer" if answer is None else "exactly " * isinstance(answer, str) + describe(answer)
    if not reply.text.strip():
        return Mistake(Outcome.EMPTY_REPLY, f"delivered {_nothing(reply)} instead of an answer", expected, reply.text)
    if answer is None or matches(answer, reply.text.strip()):
        return None
    what = f'answered "{excerpt(reply.text, 60)}", expected {excerpt(expected, 60)}'
    return Mistake(Outcome.WRONG_ANSWER, what, expected, reply.text)


def _nothing(reply: Reply) -> str:
    if reply.thinking.strip():
        return "only thinking"
    return f'nothing (it wrote "{excerpt(reply.raw, 40)}")' if reply.raw and reply.raw.strip() else "nothing"
