"""What a check returns."""

from dataclasses import dataclass

from toolsoak.matching.matchers import describe
from toolsoak.outcome import ArgumentError, Outcome, Question
from toolsoak.scenario.model import ANY_TOOL, ExpectedCall
from toolsoak.text import as_json
from toolsoak.transcript import Call


@dataclass(frozen=True)
class Place:
    """A point in a trial."""

    turn: int
    """The index in `Transcript.turns`."""
    step: int
    """The number of the call, from 1. An answer is the step after the last call."""
    calls_right: int
    """How many expected calls had been made."""
    pending: list[ExpectedCall]
    """The calls that could come next."""

    @property
    def expected(self) -> str:
        return ", ".join(map(show_expected, self.pending)) or "no call"

    @property
    def expected_tools(self) -> str:
        return " or ".join(dict.fromkeys("any tool" if call.tool == ANY_TOOL else call.tool for call in self.pending))


@dataclass(frozen=True)
class Finding:
    """One thing that went wrong, or that may have."""

    outcome: Outcome
    at: Place
    what: str
    """The end of a sentence whose subject is the step."""
    expected: str | None = None
    actual: str | None = None
    argument_errors: tuple[ArgumentError, ...] = ()
    hides_effect: bool = False
    """The reason tells of it even where another finding gives the outcome."""
    question: Question | None = None
    """With `Outcome.UNDECIDED`, and only with it. `what` must then also read well once the answer is "wrong"."""
    waits: bool = False
    """Its question is put only once the trial's others are settled, so that a "wrong" meant for them cannot hit it."""
    calls: tuple[int, ...] = ()
    """The steps of the calls that it says were not wanted, where the route allows any call."""


def show_call(call: Call) -> str:
    if call.arguments is None:
        return f"{call.name}({call.unparsed or '?'})"
    return f"{call.name}({', '.join(f'{name}={as_json(value)}' for name, value in call.arguments.items())})"


def show_expected(call: ExpectedCall) -> str:
    return f"{call.tool}({', '.join(f'{name}: {describe(matcher)}' for name, matcher in call.arguments.items())})"
