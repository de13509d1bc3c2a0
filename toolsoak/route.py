"""How far a trial has come along the calls that its scenario expects. The loop and the checks both follow it."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from toolsoak.matching.matchers import MISSING, matches
from toolsoak.matching.patterns import inverted
from toolsoak.matching.schema import violation
from toolsoak.scenario.expect import READ_ONLY, Alternatives, CallGroup, Expect, ExpectedCall, Step, as_group, calls_in
from toolsoak.scenario.model import Scenario
from toolsoak.transcript import Call, Offer

Standing = Literal["expected", "failed", "allowed", "forbidden", "wrong"]
"""What a call is to the route. `failed` is an expected call that a real tool answered with an error."""


class _Made:
    """A call that was made, with what is costly to find out about it."""

    def __init__(self, call: Call, tool: Offer | None, failed: bool = False) -> None:
        self.call, self._tool, self._failed = call, tool, failed

    @cached_property
    def _fits_schema(self) -> bool:
        return bool(self._tool and not violation(self._tool.parameters, self.call.arguments or {}))

    def is_named_by(self, expected: ExpectedCall) -> bool:
        arguments: dict[str, Any] = self.call.arguments or {}
        if not expected.names(self.call.name):
            return False
        for name, matcher in expected.arguments.items():
            if not matches(matcher, arguments.get(name, MISSING)):
                return False
        return expected.other_arguments == "allowed" or arguments.keys() <= expected.arguments.keys()

    def is_forbidden_by(self, expect: Expect) -> bool:
        with inverted():
            return any(map(self.is_named_by, expect.never))

    def fits(self, expected: ExpectedCall) -> bool:
        if self._tool is None or self.call.arguments is None or (self._failed and not expected.may_fail):
            return False
        return self.is_named_by(expected) and (not expected.check_schema or self._fits_schema)


@dataclass(frozen=True, eq=False)
class _Stage:
    group: CallGroup
    then: "Sequence[_Stage | None]"
    """The stages that may follow. None is the route's end."""


def _stages(steps: Sequence[Step], then: Sequence[_Stage | None] = (None,)) -> Sequence[_Stage | None]:
    for step in reversed(steps):
        if isinstance(step, Alternatives):
            then = list(dict.fromkeys(stage for option in step.one_of for stage in _stages(option, then)))
        else:
            then = [_Stage(as_group(step), then)]
    return then


@dataclass(frozen=True)
class _Position:
    """One way of reading the calls so far. Alternatives that start alike keep several in play."""

    stage: _Stage | None
    made: int
    paired: dict[int, _Made]
    """The call that stands for each of the stage's expected calls, by that one's index."""

    @property
    def pending(self) -> list[ExpectedCall]:
        wanted = self.stage.group.any_order if self.stage else []
        return [each for index, each in enumerate(wanted) if index not in self.paired]

    def after(self, call: _Made) -> "Iterator[_Position]":
        if self.stage and (paired := _pair(self.stage.group.any_order, self.paired, call)):
            if len(paired) < len(self.stage.group.any_order):
                yield _Position(self.stage, self.made + 1, paired)
            else:
                yield from (_Position(stage, self.made + 1, {}) for stage in self.stage.then)


def _pair(wanted: list[ExpectedCall], paired: dict[int, _Made], new: _Made) -> dict[int, _Made] | None:
    """The pairing with one more call. Earlier calls move only when no free place fits, which keeps this cheap."""
    free = [index for index in range(len(wanted)) if index not in paired]
    settled, waiting = dict(paired), deque[tuple[_Made, dict[int, _Made]]]([(new, {})])
    while waiting:
        call, moves = waiting.popleft()
        for index in free:
            if call.fits(wanted[index]):
                return paired | moves | {index: call}
        for index in [index for index in settled if call.fits(wanted[index])]:
            waiting.append((settled.pop(index), moves | {index: call}))
    return None


class Route:
    """The calls of one user turn. `tools` are by their real names, and so are the calls that it is given."""

    def __init__(self, scenario: Scenario, user_turn: int, tools: dict[str, Offer]) -> None:
        *self._earlier, self._expect = (turn.expect for turn in scenario.user_turns[: user_turn + 1])
        self._tools = tools
        self._is_final = scenario.is_final
        self._scripted = {tool.name for tool in scenario.tools}
        self._positions = [_Position(stage, 0, {}) for stage in _stages(self._expect.calls)]

    @property
    def made(self) -> int:
        return max(position.made for position in self._positions)

    @property
    def pending(self) -> list[ExpectedCall]:
        """The calls that may come next. Empty once a whole route has been taken."""
        if any(position.stage is None for position in self._positions):
            return []
        return [call for position in self._positions for call in position.pending]

    @property
    def split_parallel(self) -> bool:
        """A group that must come in one reply has been started and not finished."""
        return all(each.stage and each.stage.group.parallel and each.paired for each in self._positions)

    def standing(self, call: Call) -> Standing:
        """What the call would be if it came now, and succeeded."""
        return self._read(call, failed=False)[0]

    def forbids(self, call: Call) -> bool:
        return any(expect.never for expect in (self._expect, *self._earlier)) and self.standing(call) == "forbidden"

    def follow(self, call: Call, error: bool) -> Standing:
        """Count the call. A scripted error is part of the story, but a real tool's means that nothing was done."""
        standing, self._positions = self._read(call, failed=error and call.name not in self._scripted)
        return standing

    def comes_later(self, call: Call) -> bool:
        calls = [expected for expected, _ in calls_in(self._expect.calls)]
        pending = {id(expected) for expected in self.pending}
        start = next((index for index, expected in enumerate(calls) if id(expected) in pending), len(calls))
        return any(expected.names(call.name) for expected in calls[start + len(pending) :])

    def _read(self, call: Call, failed: bool) -> tuple[Standing, list[_Position]]:
        made, positions = _Made(call, self._tools.get(call.name), failed), self._positions
        if made.is_forbidden_by(self._expect):
            return "forbidden", positions
        if ahead := [after for position in positions for after in position.after(made)]:
            # A harmless call that also starts one alternative leaves the others open.
            others = positions if len(positions) > 1 and self._allows(call, self._expect, *self._earlier) else []
            distinct = {(each.stage, frozenset(each.paired)): each for each in reversed([*ahead, *others])}
            return "expected", list(reversed(distinct.values()))
        if failed and self.standing(call) == "expected":
            return "failed", positions
        if any(made.fits(allowed) for allowed in self._expect.allow if allowed != READ_ONLY):
            return "allowed", positions  # naming it lifts an earlier turn's `never`, which `read_only` does not
        if any(map(made.is_forbidden_by, self._earlier)):
            return "forbidden", positions
        free = (
            (self._expect.any_route or self._is_final(call.name))
            and call.name in self._tools
            and call.arguments is not None
        )
        return "allowed" if free or self._allows(call, self._expect, *self._earlier) else "wrong", positions

    def _allows(self, call: Call, *expects: Expect) -> bool:
        tool = self._tools.get(call.name)
        made, reads = _Made(call, tool), bool(tool and tool.read_only)
        return any(
            reads and made.fits(ExpectedCall(tool=call.name)) if allowed == READ_ONLY else made.fits(allowed)
            for expect in expects
            for allowed in expect.allow
        )
