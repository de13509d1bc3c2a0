"""What a scenario expects of one user turn."""

# ruff: noqa: RUF012 (it cannot see that Part is a pydantic model)

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, Final, Literal

from pydantic import Discriminator, Field, Tag, ValidationInfo, field_validator, model_validator

from toolsoak.matching.scalars import as_result, as_text, plain
from toolsoak.matching.syntax import read_answer
from toolsoak.mistake import Where
from toolsoak.scenario.part import SNAPSHOT, Matcher, Name, Part, Phrase
from toolsoak.scenario.state import State, TrialPath

ANY_TOOL = "*"
READ_ONLY: Final = "read_only"
_ANY_ROUTE_CALLS = 15
"""With the answer and the four spare turns that every trial gets, that makes 20 turns."""
_SPARE_CALLS = 8
"""Another model may look more things up than a reference did."""


class ExpectedCall(Part):
    tool: str
    """Its name, or `*` for any tool on offer."""
    arguments: dict[str, Matcher] = {}
    """An argument left out here only has to fit the tool's schema."""
    other_arguments: Literal["allowed", "forbidden"] = "allowed"
    check_schema: bool = True
    """False leaves the verdict to the matchers alone."""
    may_fail: bool = False
    """It counts as made even if a real tool answers with an error."""
    after_result: bool = False
    """It depends on the result of the expected call before it, so the two must not come in one reply."""

    def names(self, tool: str) -> bool:
        return self.tool in (tool, ANY_TOOL)


class CallGroup(Part):
    any_order: list[ExpectedCall] = Field(min_length=1)
    parallel: bool = False
    """They must all come in one reply."""


class Alternatives(Part):
    one_of: list[list["Step"]] = Field(min_length=1)
    """Each is a call or a list of calls."""

    @field_validator("one_of", mode="before")
    @classmethod
    def _as_lists(cls, options: Any) -> Any:
        return (
            [each if isinstance(each, list) else [each] for each in options] if isinstance(options, list) else options
        )


def _kind_of_step(step: Any) -> str:
    for kind, model in (("alternatives", Alternatives), ("group", CallGroup)):
        if isinstance(step, model) or (isinstance(step, dict) and step.keys() & model.model_fields.keys()):
            return kind
    return "call"


Step = Annotated[
    Annotated[ExpectedCall, Tag("call")]
    | Annotated[CallGroup, Tag("group")]
    | Annotated[Alternatives, Tag("alternatives")],
    Discriminator(_kind_of_step),
]
Alternatives.model_rebuild()
Allowed = Annotated[
    Annotated[ExpectedCall, Tag("call")] | Annotated[Literal["read_only"], Tag("word")],
    Discriminator(lambda allowed: "word" if isinstance(allowed, str) else "call"),
]


class RunCall(Part):
    tool: Name
    arguments: dict[str, Any] = {}
    """As they were sent. They are values, not matchers."""
    result: str | None = None
    """What the tool answered, if that is known."""
    error: bool = False
    """The call failed, so it had no effect."""
    rejected: bool = False
    """The user did not let it run, so it had no effect and is not due."""

    _read_arguments = field_validator("arguments")(lambda arguments: plain(arguments))

    @field_validator("result", mode="before", json_schema_input_type=Any)
    @classmethod
    def _read_result(cls, result: Any) -> Any:
        return None if result is None else as_text(as_result(result))


class Run(Part):
    """What one model did in this turn. Its text is literal."""

    calls: list[RunCall] = []
    answer: str | None = None
    """Its last words. If left out, answers are not compared with it."""
    reviewed: bool = True
    """False for what the model behind `proxy` did. It decides no trial: `review` asks instead."""


class Expect(Part):
    calls: list[Step] = []
    """In this order. An empty list means that no call may be made."""
    allow: list[Allowed] = []
    """Harmless calls that may come at any point, in later turns too. `read_only` is every tool that changes nothing."""
    answer: Matcher = None
    """What the final answer must match."""
    mail: list[dict[str, Matcher]] | None = None
    """What the built-in email server's sink must have received: each mail's recipients, subject and body."""
    never: list[ExpectedCall] = []
    """Calls that fail the trial, and are not carried out. A later turn may expect or allow them."""
    state: list[State] = []
    """What toolsoak must find once the model has finished the whole conversation."""
    may_change: list[TrialPath] = []
    """Files, folders or patterns such as `*.log`. Any file that neither this nor `state` names must be as it was."""
    any_route: bool = False
    """Any call may be made, except what `never` names. The default with `state` or `like` and no `calls`."""
    facts: list[Phrase] = []
    """What the answer must convey, for a judge to look for."""
    like: list[Run] = []
    """Runs that are known to be right. A trial passes if it has the effects and gives the facts of one of them."""
    unlike: list[Run] = []
    """Runs that are known to be wrong."""

    @model_validator(mode="before")
    @classmethod
    def _default_route(cls, expect: Any, info: ValidationInfo) -> Any:
        """A snapshot leaves `calls: []` out, so the difference from no `calls` has to be written down."""
        if info.context == SNAPSHOT or not isinstance(expect, dict) or "calls" in expect:
            return expect
        return {"any_route": True} | expect if expect.get("state") or expect.get("like") else expect

    @field_validator("allow", "never", mode="before")
    @classmethod
    def _read_names(cls, calls: Any, info: ValidationInfo) -> Any:
        return read_tool_names(calls, keep_read_only=info.field_name == "allow")

    @field_validator("answer")
    @classmethod
    def _read_answer(cls, answer: Any, info: ValidationInfo) -> Any:
        return answer if info.context == SNAPSHOT else read_answer(answer, ())

    @cached_property
    def groups(self) -> list[CallGroup]:
        """The route that takes the first of any alternatives."""
        return list(_first_route(self.calls))

    @cached_property
    def most_calls(self) -> int:
        if self.like:
            return max(_most_calls(self.calls), *(len(run.calls) + _SPARE_CALLS for run in self.like))
        return max(_most_calls(self.calls), _ANY_ROUTE_CALLS if self.any_route else 0)

    @cached_property
    def wanted_tools(self) -> set[str]:
        """Those that some right route calls."""
        logged = (call.tool for run in self.like for call in run.calls if not call.rejected)
        return {call.tool for call, _ in calls_in(self.calls)}.union(logged)

    def named_calls(self) -> Iterator[tuple[ExpectedCall, Where]]:
        """Every call that it expects on any route, allows or forbids, with the keys that lead to it."""
        yield from calls_in(self.calls, ("calls",))
        for key, calls in (("allow", self.allow), ("never", self.never)):
            yield from ((call, (key, index)) for index, call in enumerate(calls) if isinstance(call, ExpectedCall))


def read_tool_names(calls: Any, keep_read_only: bool) -> Any:
    """A tool's bare name stands for any call to it, and one name for a list of one."""
    if isinstance(calls, str):
        calls = [calls]
    if not isinstance(calls, list):
        return calls
    words = [READ_ONLY] if keep_read_only else []
    return [{"tool": each} if isinstance(each, str) and each not in words else each for each in calls]


def as_group(step: ExpectedCall | CallGroup) -> CallGroup:
    return step if isinstance(step, CallGroup) else CallGroup(any_order=[step])


def calls_in(steps: Sequence[Step], where: Where = ()) -> Iterator[tuple[ExpectedCall, Where]]:
    for index, step in enumerate(steps):
        if isinstance(step, Alternatives):
            for number, option in enumerate(step.one_of):
                yield from calls_in(option, (*where, index, "one_of", number))
        elif isinstance(step, CallGroup):
            yield from calls_in(step.any_order, (*where, index, "any_order"))
        else:
            yield step, (*where, index)


def _first_route(steps: Sequence[Step]) -> Iterator[CallGroup]:
    for step in steps:
        yield from _first_route(step.one_of[0]) if isinstance(step, Alternatives) else [as_group(step)]


def _most_calls(steps: Sequence[Step]) -> int:
    return sum(
        max(map(_most_calls, step.one_of)) if isinstance(step, Alternatives) else len(as_group(step).any_order)
        for step in steps
    )
