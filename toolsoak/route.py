"""How far a trial has come through the calls that one user turn expects."""

from collections.abc import Mapping
from typing import Any

from toolsoak.scenario.matchers import MISSING, describe, matches, pair_up
from toolsoak.scenario.model import Expect, ExpectedCall
from toolsoak.scenario.schema import violation
from toolsoak.text import as_json, excerpt
from toolsoak.transcript import Call

Schemas = Mapping[str, dict[str, Any]]
"""Each tool's parameters, by its real name."""


def mismatches(arguments: dict[str, Any], expected: ExpectedCall, parameters: dict[str, Any]) -> list[str]:
    """Each way in which the arguments are not the expected ones, as a clause."""
    found = []
    if expected.check_schema and (broken := violation(parameters, arguments)):
        found.append(broken)
    for name, matcher in expected.arguments.items():
        value = arguments.get(name, MISSING)
        if not matches(matcher, value):
            actual = "missing" if value is MISSING else excerpt(as_json(value), 60)
            found.append(f"{name} was {actual}, expected {excerpt(describe(matcher), 60)}")
    if expected.other_arguments == "forbidden":
        found += [f"{excerpt(name, 40)} was not wanted" for name in arguments if name not in expected.arguments]
    return found


class Route:
    def __init__(self, expect: Expect, schemas: Schemas) -> None:
        self._expect = expect
        self._schemas = schemas
        self._groups = list(expect.groups)
        self._taken: list[Call] = []
        self.made = 0
        self.pending = self._whole_group()
        """The calls that may come next. Empty once all have been made."""

    @property
    def split_parallel(self) -> bool:
        """A group that must come in one reply has been started and not finished."""
        return bool(self._taken) and self._groups[0].parallel

    def wants(self, call: Call) -> bool:
        return self._left_after(call) is not None

    def allows(self, call: Call) -> bool:
        return any(self._fits(allowed, call) for allowed in self._expect.allow)

    def comes_later(self, call: Call) -> bool:
        return any(expected.names(call.name) for group in self._groups[1:] for expected in group.any_order)

    def take(self, call: Call) -> bool:
        """Count the call if it is one of those that may come next."""
        left = self._left_after(call)
        if left is None:
            return False
        self.made += 1
        self._taken.append(call)
        if not left:
            del self._groups[0]
            self._taken = []
        self.pending = left or self._whole_group()
        return True

    def _whole_group(self) -> list[ExpectedCall]:
        return self._groups[0].any_order if self._groups else []

    def _left_after(self, call: Call) -> list[ExpectedCall] | None:
        group, calls = self._whole_group(), [*self._taken, call]
        pairs = pair_up(group, calls, self._fits)
        return [each for index, each in enumerate(group) if index not in pairs] if len(pairs) == len(calls) else None

    def _fits(self, expected: ExpectedCall, call: Call) -> bool:
        if not expected.names(call.name) or call.name not in self._schemas or call.arguments is None:
            return False
        return not mismatches(call.arguments, expected, self._schemas[call.name])
