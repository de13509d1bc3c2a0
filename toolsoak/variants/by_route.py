"""The two remedies that read a scenario's expected route. A live agent has none, so no proxy can apply them."""

from collections.abc import Iterator
from itertools import islice, product

from toolsoak.matching.matchers import example, matches, mismatch
from toolsoak.matching.scalars import as_text
from toolsoak.scenario.model import ExpectedCall, Response, Scenario, Tool
from toolsoak.scenario.values import bind, draw
from toolsoak.variants.transforms import Transform

# With generated values, one repetition's result may hold the right answer by chance.
_SEEDS = range(1, 6)
_MOST_COMBINATIONS = 100


class DirectResult(Transform):
    deployable = False
    in_your_loop = "Show the tool's result to the user as the answer, and do not send it back to the model."

    def no_effect(self, scenario: Scenario) -> str | None:
        if scenario.first_reply_only:
            return "it ends at the first reply already"
        if scenario.followups or len(scenario.expect.groups) > 1:
            return "it has more than one round of calls"
        if not scenario.expect.groups:
            return "it expects no call"
        return None if _result_can_be_the_answer(scenario) else "the tool's result cannot pass the answer's check"


class PhaseTools(Transform):
    deployable = False
    in_your_loop = "Offer only the current phase's tools in each request, as the scenario's `phases` list them."

    def offered(self, scenario: Scenario, calls_made: int) -> list[str] | None:
        """The real names of the tools on offer now. None is all of them."""
        for phase in scenario.phases:
            calls_made -= phase.calls
            if calls_made < 0:
                return phase.tools
        return scenario.phases[-1].tools if scenario.phases else None

    def no_effect(self, scenario: Scenario) -> str | None:
        if not scenario.phases:
            return "it declares no phases"
        names = {tool.name for tool in scenario.tools}
        narrows = scenario.mcp or any(set(phase.tools) != names for phase in scenario.phases)
        return None if narrows else "each of its phases offers every tool"


def _result_can_be_the_answer(scenario: Scenario) -> bool:
    """For a scenario with one round of calls. A real tool's result is not known beforehand, so it may."""
    if scenario.expect.answer is None:
        return True
    repetitions = (bind(scenario, draw(scenario, seed)) for seed in _SEEDS) if scenario.values else [scenario]
    return all(map(_can_pass, repetitions))


def _can_pass(scenario: Scenario) -> bool:
    by_call = [
        [_text(response) for tool in scenario.tools if call.names(tool.name) for response in _responses(tool, call)]
        for call in scenario.expected_calls
    ]
    if not all(by_call):
        return True
    shown = ("\n".join(results).strip() for results in islice(product(*by_call), _MOST_COMBINATIONS))
    return any(matches(scenario.expect.answer, text) for text in shown)


def _responses(tool: Tool, call: ExpectedCall) -> Iterator[Response]:
    """Those that a right call may get. There are several where a case depends on an argument that is left free."""
    arguments = {name: example(matcher) for name, matcher in call.arguments.items()}
    for case in tool.cases:
        fixed = {name: matcher for name, matcher in case.when.items() if name in arguments}
        allowed = all(matches(call.arguments[name], example(matcher)) for name, matcher in fixed.items())
        answers_the_example = mismatch(fixed, arguments) is None
        if allowed or answers_the_example:
            yield case
        if answers_the_example and len(fixed) == len(case.when):
            return
    yield tool


def _text(response: Response) -> str:
    if response.error is not None:
        return f"Error: {response.error}"
    return "OK" if response.returns is None else as_text(response.returns)
