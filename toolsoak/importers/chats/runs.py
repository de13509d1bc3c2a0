"""What a logged turn gives to test, and which of the runs of one request belong to one test."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from toolsoak.checks.like.arguments import Comparison, Context, signature
from toolsoak.checks.like.values import negations, values_in, yes_or_no
from toolsoak.checks.trial import final_text
from toolsoak.importers.chats.conversation import LoggedCall, LoggedReply, LoggedTurn
from toolsoak.matching.schema import inline_refs
from toolsoak.scenario.expect import RunCall
from toolsoak.text import excerpt
from toolsoak.wire.model import Unreadable

LONGEST_TURN = 20
"""Calls. A longer turn seldom goes the same way twice, so it is tested step by step."""

Tools = dict[str, dict[str, Any]]
"""By name, as the agent file has them."""


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


@dataclass
class LoggedRun:
    """A whole turn, or one reply of it."""

    turn: LoggedTurn
    system: str
    tools: Tools
    start: int = 0
    """How many of the turn's replies are given."""
    one_reply: bool = False

    @cached_property
    def replies(self) -> Sequence[LoggedReply]:
        return self.turn.replies[self.start : self.start + 1 if self.one_reply else None]

    @cached_property
    def calls(self) -> list[LoggedCall]:
        """A failed call to a tool that is not on offer was the logged model's slip."""
        return [call for reply in self.replies for call in reply.calls if call.tool in self.tools]

    @cached_property
    def writes(self) -> list[LoggedCall]:
        return [call for call in self.calls if self.tools[call.tool].get("effect")]

    @cached_property
    def effects(self) -> list[LoggedCall]:
        return self.calls if self.one_reply else [call for call in self.writes if not (call.failed or call.rejected)]

    @cached_property
    def words(self) -> str:
        """What the user is told, in text or by a final call."""
        final = _final_call(self.replies[-1], self.tools)
        return final_text(final.arguments) if final else self.answer or ""

    @property
    def answer(self) -> str | None:
        return None if self.one_reply else self.turn.answer

    @property
    def kind(self) -> Literal["step", "writes", "looks-up", "asks", "answers"]:
        if self.one_reply or self.start:
            return "step"
        if self.writes:
            return "writes"
        if any(not self.tools[call.tool].get("final") for call in self.calls):
            return "looks-up"
        return "asks" if re.search("[?？؟]", self.words) else "answers"

    @cached_property
    def behaviour(self) -> str:
        """A key that is the same for runs that did the same, or that said the same where there was nothing to do."""
        return digest(self.one_reply, sorted(map(self._signature, self.effects)) or self.words.casefold().split())

    @cached_property
    def results(self) -> dict[str, str | None]:
        return {self._signature(call): call.result for call in reversed(self.calls)}

    def _signature(self, call: LoggedCall) -> str:
        return signature(call.tool, call.arguments, self.tools[call.tool].get("parameters", {}))

    def as_reference(self) -> dict[str, Any]:
        calls = [as_run_call(call) for call in self.calls]
        return ({"calls": calls} if calls else {}) | ({} if self.answer is None else {"answer": self.answer})

    def meets_the_same(self, other: "LoggedRun") -> bool:
        """No call had one result here and another there."""
        return all(other.results.get(call, result) == result for call, result in self.results.items())

    def does_the_same(self, other: "LoggedRun") -> bool:
        if len(self.effects) != len(other.effects):
            return False
        if not self.effects:
            return self._says_the_same(other)
        context = Context(self.system, [self.turn.prompt], results=[call.result or "" for call in self.calls])
        for ours, theirs in zip(self.effects, other.effects, strict=True):
            reference = RunCall.model_validate(as_run_call(ours))
            comparison = Comparison(reference, inline_refs(self.tools[ours.tool].get("parameters", {})), context)
            if ours.tool != theirs.tool or comparison.differences(theirs.arguments):
                return False
        return True

    def _says_the_same(self, other: "LoggedRun") -> bool:
        """The answers agree in their values, and in all that differed between the two states."""
        asked, ours, theirs = (values_in(each) for each in (self.turn.prompt, self.words, other.words))
        changed = _changed_words(*(("\n".join([run.system, *map(str, run.results.values())])) for run in (self, other)))
        return (
            (ours.exact ^ theirs.exact) <= asked.exact
            and not (ours.words ^ theirs.words) & changed
            and {yes_or_no(self.words), yes_or_no(other.words)} != {True, False}
            and bool(negations(self.words)) == bool(negations(other.words))
        )


def _changed_words(one: str, other: str) -> set[str]:
    first, second = (re.split(r'\n|\\n|, ?"', text) for text in (one, other))
    if len(first) == len(second):
        pairs = [pair for pair in zip(first, second, strict=True) if pair[0] != pair[1]]
    else:
        pairs = [("\n".join(Counter(first) - Counter(second)), "\n".join(Counter(second) - Counter(first)))]
    return {word for ours, theirs in pairs for word in values_in(ours).words ^ values_in(theirs).words}


def as_run_call(call: LoggedCall) -> dict[str, Any]:
    fields = {"tool": call.tool, "arguments": call.arguments, "result": call.result}
    fields = {key: value for key, value in fields.items() if value is not None and value != {}}
    return fields | ({"rejected": True} if call.rejected else {"error": True} if call.failed else {})


def _final_call(reply: LoggedReply, tools: Tools) -> LoggedCall | None:
    return next((call for call in reply.calls if tools.get(call.tool, {}).get("final") and not call.failed), None)


def is_finished(turn: LoggedTurn, tools: Tools) -> bool:
    return turn.answer is not None or bool(turn.replies and _final_call(turn.replies[-1], tools))


def runs_in(turn: LoggedTurn, system: str, tools: Tools) -> Iterator[LoggedRun]:
    whole = LoggedRun(turn, system, tools)
    for call in turn.calls:
        if call.tool not in tools and not call.failed:
            raise Unreadable(f"its call to {excerpt(call.tool, 40)} fits no tool on offer")
    answered = all(call.result is not None or call.rejected or tools[call.tool].get("final") for call in whole.calls)
    finished = is_finished(turn, tools)
    if answered and (finished or whole.effects) and len(turn.calls) <= LONGEST_TURN:
        yield whole
        return
    for start, reply in enumerate(turn.replies):
        run = LoggedRun(turn, system, tools, start, one_reply=not (finished and reply is turn.replies[-1]))
        if (run.calls or not run.one_reply) and not any(
            call.failed or call.rejected for call in run.calls if tools[call.tool].get("effect")
        ):
            yield run
        if any(call.result is None for call in reply.calls):
            return  # the log does not show what the model went on from


@dataclass
class Test:
    """One request with one right behaviour."""

    request: str
    behaviour: str
    places: list[tuple[int, int, int, bool]]
    """Its references, each as its conversation's number, its turn's, and its own `start` and `one_reply`."""
    distinct: set[str] = field(default_factory=set)
    turns: list[tuple[int, int]] = field(default_factory=list)
    """Each time that it was logged, as its conversation's number and its turn's."""
    file: str | None = None
    """Empty where an earlier import has written it."""
