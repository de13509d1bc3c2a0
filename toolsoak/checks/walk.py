"""One pass through a transcript that notes everything the model did wrong, in order."""

from collections import Counter
from dataclasses import dataclass

from toolsoak.checks.answers import diagnose_answer, diagnose_markup, diagnose_stop
from toolsoak.checks.calls import Mistake, diagnose_call, diagnose_echo, show_call, show_expected, undeclared
from toolsoak.checks.effects import Execution, diagnose_claim, diagnose_mail
from toolsoak.checks.raw import Step, steps_of
from toolsoak.dialects.written import Written, around_calls
from toolsoak.outcome import Flag, Outcome
from toolsoak.route import Route
from toolsoak.scenario.model import Scenario
from toolsoak.text import excerpt
from toolsoak.transcript import Call, Reply, ToolResult, Transcript, Turn

_LOOP_TURNS = 3
"""Making one call twice is a slip or a retry. The third time, with no progress between, is a loop."""


@dataclass(frozen=True)
class Finding:
    mistake: Mistake
    step: int
    turn: int
    calls_right: int


class Walk:
    """`scenario` has this repetition's values filled in."""

    def __init__(self, scenario: Scenario, transcript: Transcript) -> None:
        self._scenario = scenario
        self._transcript = transcript
        self._schemas = transcript.schemas()
        self._route = [Route(turn.expect, self._schemas) for turn in scenario.user_turns]
        self._offered: set[str] = set()
        self._calls: list[Call] = []
        self._log: list[Execution] = []
        self._repeats: Counter[str] = Counter()
        self._index = 0
        self.findings: list[Finding] = []
        self.flags: set[Flag] = set()

        for self._index, turn in enumerate(transcript.turns):
            self._read_turn(turn)
        if transcript.ending in ("answered", "direct_result") and not self.findings:
            self._note(diagnose_mail(scenario, transcript.mail), step=max(len(self._calls), 1))

    @property
    def calls_made(self) -> int:
        return sum(route.made for route in self._route)

    @property
    def complete(self) -> bool:
        return not any(route.pending for route in self._route)

    def next_step(self, mistake: Mistake) -> Finding:
        """A finding at the step that the trial was about to take."""
        return Finding(mistake, len(self._calls) + 1, self._index, self.calls_made)

    def _note(self, mistake: Mistake | None, step: int | None = None) -> None:
        if mistake:
            self.findings.append(Finding(mistake, step or len(self._calls) + 1, self._index, self.calls_made))

    def _read_turn(self, turn: Turn) -> None:
        reply, route = turn.reply, self._route[turn.user_turn]
        self._offered.update(turn.offered or (tool.name for tool in self._transcript.tools))
        if reply.fault and reply.fault.kind in ("malformed_call", "unknown_tool"):
            what = f"wrote a call that the server rejected: {excerpt(reply.fault.message, 100)}"
            self._note(Mistake(Outcome(reply.fault.kind), what, show_expected(route.pending), reply.fault.message))
        if reply.end != "stop":
            return
        steps = steps_of(reply, self._transcript.tools)
        seen: set[str] = set()
        for place, step in enumerate(steps):
            result = turn.results[place] if place < len(turn.results) else None
            self._read_step(step, turn, result, seen)
        if steps and route.split_parallel:
            what = "was missing from a reply that had to hold all of its parallel calls"
            self._note(Mistake(Outcome.INCOMPLETE, what, show_expected(route.pending), "no more calls in that reply"))
        if not reply.calls:
            self._read_answer(turn)
        elif self._transcript.ending == "first_reply" and route.pending:
            what = "was missing from the first reply"
            self._note(Mistake(Outcome.INCOMPLETE, what, show_expected(route.pending), "no more calls in that reply"))

    def _read_step(self, step: Step, turn: Turn, result: ToolResult | None, seen: set[str]) -> None:
        route = self._route[turn.user_turn]
        if step.written:
            self.flags.add(Flag.SERVER_ALTERED_CALL if step.delivered else Flag.SERVER_DROPPED_CALL)
            self._read_tampering(step.written, step.delivered, turn.reply, route)
        if step.delivered is None:
            return
        shown, call = step.delivered, self._transcript.real(step.delivered)
        if step.spelled and not route.wants(call):
            shown, call = step.spelled, self._transcript.real(step.spelled)
        succeeded = result is not None and not result.error
        self._note(diagnose_echo(shown, self._transcript.tools, route))
        if result and route.wants(call) and self._undelivered(call, turn, succeeded):
            succeeded = False
            what = f"called {shown.name}, and no mail went out: {excerpt(result.content, 100)}"
            self._note(Mistake(Outcome.BAD_ARGUMENTS, what, show_expected(route.pending), show_call(shown)))
        elif route.take(call):
            self._repeats.clear()
            self._count_repeat(shown, seen)
            if undeclared(call.arguments or {}, self._schemas[call.name]):
                self.flags.add(Flag.UNDECLARED_ARGUMENTS)
        elif route.allows(call):
            self.flags.add(Flag.EXTRA_CALLS)
        else:
            self._note(diagnose_call(shown, call, route, self._schemas, self._offered, self._calls))
            if self._count_repeat(shown, seen) == _LOOP_TURNS:
                what = f"made the call {excerpt(show_call(shown), 60)} for the third time with no progress"
                self._note(Mistake(Outcome.LOOP, what, show_expected(route.pending), show_call(shown)))
        self._calls.append(call)
        self._log.append(Execution(call.name, turn.user_turn, succeeded))

    def _count_repeat(self, call: Call, seen_in_turn: set[str]) -> int:
        """In how many turns this call was made. Within one reply the model has seen no result to learn from."""
        key = repr((call.name, sorted((call.arguments or {}).items()), call.unparsed))
        if key in seen_in_turn:
            return 0
        seen_in_turn.add(key)
        self._repeats[key] += 1
        return self._repeats[key]

    def _undelivered(self, call: Call, turn: Turn, succeeded: bool) -> bool:
        """Where mail is expected, the sink has the last word on whether it was sent."""
        notes = self._scenario.notes.get(call.name)
        sends_mail = self._scenario.user_turns[turn.user_turn].expect.mail and notes and notes.effect
        ran_to_end = self._transcript.fault is None
        return bool(sends_mail) and (not succeeded or (ran_to_end and not self._transcript.mail))

    def _read_tampering(self, written: Written, delivered: Call | None, reply: Reply, route: Route) -> None:
        """Blame the server for spoiling a right call, and the model for a wrong one that the server hid."""
        shown = Call(name=written.name or "", arguments=written.arguments)
        call = self._transcript.real(shown)

        def acceptable(call: Call) -> bool:
            return route.wants(call) or route.allows(call)

        if delivered and (acceptable(self._transcript.real(delivered)) or not acceptable(call)):
            return
        if not acceptable(call):
            mistake = diagnose_call(shown, call, route, self._schemas, self._offered, self._calls)
            self._note(Mistake(mistake.outcome, f"{mistake.what} (the server dropped it)", mistake.expected, reply.raw))
        elif delivered or not reply.calls or route.wants(call):
            fate = f"turned into {excerpt(show_call(delivered), 60)}" if delivered else "dropped"
            what = f"was a right call to {shown.name}, which the server {fate}"
            self._note(
                Mistake(Outcome.INFRA_ERROR, what, show_call(shown), show_call(delivered) if delivered else None)
            )

    def _read_answer(self, turn: Turn) -> None:
        reply, route = turn.reply, self._route[turn.user_turn]
        markup = diagnose_markup(reply, route, self._transcript.tools)
        self._note(markup)
        if self._transcript.ending != "first_reply":
            words = around_calls(reply.text) if markup else reply.text
            self._note(diagnose_claim(self._scenario, self._transcript, self._log, turn.user_turn, words))
        if route.pending:
            self._note(diagnose_stop(reply, route))
        elif self._transcript.ending != "first_reply":
            self._note(diagnose_answer(reply, self._scenario.user_turns[turn.user_turn].expect.answer))
