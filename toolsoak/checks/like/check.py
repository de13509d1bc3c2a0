"""Compares each turn of a trial with its references: first the effects, then the answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

from toolsoak.checks.calls import diagnose_crossed
from toolsoak.checks.finding import Finding, Place, show_call
from toolsoak.checks.like import answers
from toolsoak.checks.like.arguments import Comparison, Context, Difference, is_free_text, signature, spelled
from toolsoak.checks.like.values import ISO_DATE, Values, scalars, sentences, values_in, values_in_all
from toolsoak.checks.trial import Exchange, Move, Trial, final_text, read_trial
from toolsoak.english.admissions import admits_failure
from toolsoak.english.words import split_words
from toolsoak.matching.mending import mend
from toolsoak.matching.schema import inline_refs, properties_of, violation
from toolsoak.outcome import ArgumentError, Outcome, Question, question_id
from toolsoak.scenario.expect import Run, RunCall
from toolsoak.scenario.model import Scenario
from toolsoak.text import as_json, excerpt
from toolsoak.tool_kind import works_alone
from toolsoak.transcript import Call, Transcript

_OPPOSITES = [
    set(pair.split("/"))
    for pair in ("on/off", "next/previous", "open/close", "start/stop", "enable/disable", "add/remove", "up/down")
]
SLIPS = {
    "list": "Does your agent take a single value where a tool's schema wants a list?",
    "item": "Does your agent take a list of one where a tool's schema wants a single value?",
    "text": "Does your agent take text where a tool's schema wants a number, true or false, a list or an object?",
    "number": "Does your agent take a number where a tool's schema wants text?",
    "empty": "Does your agent take null or an empty value for an optional argument, against the tool's schema?",
    "case": "Does your agent take one of a schema's choices in other capitals?",
}


def check(trial: Trial) -> Iterator[Finding]:
    for turn, user_turn in zip(_turns(trial), trial.scenario.user_turns, strict=True):
        if turn.exchanges and (user_turn.expect.like or user_turn.expect.unlike):
            yield from turn.findings()


def is_a_reference(trial: Trial) -> bool:
    """Whether each turn made the very calls, and said the very words, of a run in its `like`."""
    return all(
        any(map(turn.equals, turn.exchanges[0].expect.like)) if turn.exchanges else False for turn in _turns(trial)
    )


def unchecked(trial: Trial) -> list[tuple[int, str, str]]:
    """The step, tool and name of each argument that differed where a reference's model had chosen freely."""
    return [each for turn in _turns(trial) if turn.exchanges for each in turn.unchecked()]


def _turns(trial: Trial) -> Iterator["_Turn"]:
    for index in range(len(trial.scenario.user_turns)):
        yield _Turn(trial, index, [each for each in trial.exchanges if each.user_turn == index])


def run_of(scenario: Scenario, transcript: Transcript, user_turn: int = 0) -> Run:
    """What a trial did, to be kept in `like` or `unlike`. It leaves out the results that no log gave."""
    return list(_turns(read_trial(scenario, transcript)))[user_turn].run


def show_run(run: Run) -> str:
    calls = (show_call(Call(name=each.tool, arguments=each.arguments)) + " failed" * each.error for each in run.calls)
    return "\n".join([*calls, run.answer or ""]).strip()


@dataclass(frozen=True)
class _Pair:
    move: Move
    reference: RunCall
    differences: list[Difference]


@dataclass(frozen=True)
class _Effects:
    """A trial's writes, laid beside a reference's."""

    pairs: list[_Pair]
    missing: list[RunCall]
    extra: list[Move]


@dataclass
class _Turn:
    trial: Trial
    index: int
    exchanges: list[Exchange]

    def findings(self) -> list[Finding]:
        if not (self.answer or self.one_step):
            return []  # it was cut short, which another check reports
        expect = self.exchanges[0].expect
        if any(map(self._repeats, expect.unlike)):
            outcome = Outcome.WRONG_ANSWER if self._has_right_effects() else Outcome.WRONG_TOOL
            return [Finding(outcome, self.end, "did as a run that is known to be wrong", actual=show_run(self.run))]
        if any(map(self.equals, expect.like)):
            return []
        found = min(map(self._against, expect.like), key=_gravity, default=[])
        return [*found, *self._slips()]

    def equals(self, run: Run) -> bool:
        ours, theirs = ([(call.tool, call.arguments) for call in each.calls] for each in (self.run, run))
        ended_by_call = self.one_step or self.exchanges[-1].final
        return ours == theirs and (ended_by_call or (run.answer or "").strip() == self.run.answer)

    def unchecked(self) -> Iterator[tuple[int, str, str]]:
        if references := self.exchanges[0].expect.like:
            reference = min(references, key=lambda run: _gravity(self._against(run)))
            context = Context.of(self.trial.scenario, self.index, reference)
            made = [move for move in self.moves if self._counts(move.call.name) and move.succeeded]
            for pair in self._pair_up(self._done(reference), made, context).pairs:
                comparison = Comparison(pair.reference, self._schema(pair.reference.tool), context)
                comparison.differences(pair.move.call.arguments or {})
                yield from ((pair.move.at.step, pair.reference.tool, name) for name in comparison.unchecked)

    # What the trial did

    @cached_property
    def moves(self) -> list[Move]:
        return [move for each in self.exchanges for move in each.moves if move.call.name in self.trial.tools]

    @cached_property
    def answer(self) -> Exchange | None:
        return next((each for each in self.trial.answers if each is self.exchanges[-1]), None)

    @property
    def one_step(self) -> bool:
        return self.trial.transcript.ending == "first_reply"

    @property
    def end(self) -> Place:
        return self.exchanges[-1].after

    @cached_property
    def run(self) -> Run:
        def kept(move: Move) -> RunCall:
            logged = move.result and move.result.source not in ("gap", "similar")
            result = move.result.content if move.result and logged else None
            failed = bool(move.result and move.result.error)
            return RunCall(tool=move.call.name, arguments=move.call.arguments or {}, result=result, error=failed)

        return Run(calls=list(map(kept, self.moves)), answer=self.answer.reply.text.strip() if self.answer else None)

    @cached_property
    def seen(self) -> Values:
        return values_in_all(self._texts)

    @cached_property
    def _texts(self) -> list[str]:
        """All that the model had before it."""
        results = [move.result.content for move in self.moves if move.result]
        return [*Context.of(self.trial.scenario, self.index, Run()).texts, *results, self._manual]

    @cached_property
    def _manual(self) -> str:
        return "\n".join(text for tool in self.trial.tools.values() for text in scalars(tool.model_dump()))

    def _schema(self, tool: str) -> dict[str, Any]:
        return inline_refs(self.trial.tools[tool].parameters) if tool in self.trial.tools else {}

    def _is_final(self, tool: str) -> bool:
        return self.trial.scenario.is_final(tool)

    def _counts(self, tool: str) -> bool:
        """Whether such a call is part of the job. A single step has nothing else to show."""
        return not self._is_final(tool) and (self.one_step or self.trial.has_effect(tool))

    def _done(self, run: Run) -> list[RunCall]:
        made = (call for call in run.calls if self._counts(call.tool))
        return [call for call in made if self.one_step or not (call.error or call.rejected)]

    def _signatures(self, calls: Sequence[RunCall]) -> list[str]:
        return [signature(call.tool, call.arguments, self._schema(call.tool)) for call in calls]

    def _has_right_effects(self) -> bool:
        own = self._signatures(self._done(self.run))
        return any(self._signatures(self._done(run)) == own for run in self.exchanges[0].expect.like)

    def _repeats(self, wrong: Run) -> bool:
        """Where a right run has the same effects, it was the answer that made this one wrong."""
        if self._signatures(self._done(wrong)) != self._signatures(self._done(self.run)):
            return False
        same_words = wrong.answer is None or sentences(wrong.answer) == sentences(self.run.answer or "")
        return same_words or (bool(self._done(wrong)) and not self._has_right_effects())

    # The comparison with one reference

    def _against(self, reference: Run) -> list[Finding]:
        context = Context.of(self.trial.scenario, self.index, reference)
        found = list(self._of_effects(reference, context)) or list(self._of_answer(reference, context))
        if (plain := next((each for each in found if not each.question), None)) and (
            gap := self._gap(reference, plain)
        ):
            what = f"{plain.what}, after the log had no result for {excerpt(show_call(gap.call), 60)}"
            text = f"The log has no result for its call to {gap.call.name}. Did the model do right, given that?"
            subject = [self._signatures(self.run.calls), sentences(self.run.answer or "")]
            return [self._ask(replace(plain, what=what), "gap", text, reference, subject)]
        return found

    def _gap(self, reference: Run, failure: Finding) -> Move | None:
        """The look-up whose missing result may have caused the failure."""
        got = {move.result.content for move in self.moves if move.result}
        wanted = (call for call in reference.calls if not (self._counts(call.tool) or works_alone(call.tool)))
        deprived = any(call.result and not call.error and call.result not in got for call in wanted)
        if not deprived and failure.outcome not in (Outcome.GAVE_UP, Outcome.NO_CALL, Outcome.INCOMPLETE):
            return None
        gaps = (move for move in self.moves if move.result and move.result.source == "gap")
        before = (move for move in gaps if move.at.turn < failure.at.turn and not self._counts(move.call.name))
        return next((move for move in before if not (works_alone(move.call.name) or self._invented(move))), None)

    def _invented(self, move: Move) -> bool:
        """Whether it names a code or a year that nothing had given it."""
        rules = properties_of(self._schema(move.call.name))
        named = (
            value
            for name, value in (move.call.arguments or {}).items()
            if not is_free_text(name, value, rules.get(name))
        )
        codes = values_in_all(text for value in named for text in scalars(value)).exact
        years = {date[:4] for date in ISO_DATE.findall(as_json(move.call.arguments))}
        return not all(year in "\n".join(self._texts) for year in years) or any(
            len(code) > 3 and ":" not in code and code not in self.seen.exact for code in codes
        )

    def _pair_up(self, due: list[RunCall], made: list[Move], context: Context) -> _Effects:
        """The closest calls are paired first."""
        pairs = [
            (at, number, Comparison(call, self._schema(call.tool), context).differences(move.call.arguments or {}))
            for at, move in enumerate(made)
            for number, call in enumerate(due)
            if move.call.name == call.tool
        ]
        pairs.sort(key=lambda pair: (sum(each.plain for each in pair[2]), len(pair[2])))
        moves, calls, chosen = dict(enumerate(made)), dict(enumerate(due)), {}
        for at, number, differences in pairs:
            if at in moves and number in calls:
                chosen[number] = _Pair(moves.pop(at), calls.pop(number), differences)
        return _Effects([chosen[number] for number in sorted(chosen)], list(calls.values()), list(moves.values()))

    def _of_effects(self, reference: Run, context: Context) -> Iterator[Finding]:
        due, tried = self._done(reference), [move for move in self.moves if self._counts(move.call.name)]
        if self.one_step and (broken := next(filter(None, map(self._broken, tried)), None)):
            yield broken
            return
        effects = self._pair_up(due, [move for move in tried if move.succeeded or self.one_step], context)
        found = [*self._differing(effects), *self._unpaired(effects, reference, context), *self._swapped(effects)]
        if not (found or tried) and (failed := [c for c in reference.calls if c.error and self._counts(c.tool)]):
            what = f"did not try {failed[0].tool}, which the reference tried in vain"
            found = [_doubt(Finding(Outcome.NO_CALL, self.end, what))]
        if plain := [each for each in found if each.question is None]:
            yield from plain
        elif found:
            text = "Did the model's calls do the job, as the reference's did?"
            done = self._signatures(self._done(self.run))
            subject = done or sentences(self.run.answer or "")
            yield self._ask(min(found, key=lambda each: each.at.step), "effects", text, reference, subject)
            # With the calls found right, an answer that is wrong whatever they were must not pass.
            doubts = self._of_answer(reference, context, other_route=True) if done else ()
            yield from (replace(each, waits=True) for each in doubts)

    def _broken(self, move: Move) -> Finding | None:
        """What is wrong with a call whose arguments break its schema by more than their form."""
        schema, arguments = self._schema(move.call.name), move.call.arguments or {}
        if not violation(schema, arguments if move.result else mend(arguments, schema)[0]):
            return None
        what = f"called {move.shown.name} with bad arguments: {violation(schema, arguments)}"
        bad = Finding(Outcome.BAD_ARGUMENTS, move.at, what, "arguments that fit", show_call(move.shown))
        return diagnose_crossed(self.trial, move) or bad

    def _differing(self, effects: _Effects) -> Iterator[Finding]:
        for pair in (pair for pair in effects.pairs if pair.differences):
            move, first = pair.move, max(pair.differences, key=lambda each: each.plain)
            errors = tuple(_argument_error(move, each) for each in pair.differences)
            what = f"called {move.shown.name} with other arguments: {first}"
            wanted = show_run(Run(calls=[pair.reference]))
            finding = Finding(Outcome.BAD_ARGUMENTS, move.at, what, wanted, show_call(move.shown), errors)
            yield finding if first.plain and self.trial.has_effect(move.call.name) else _doubt(finding)

    def _unpaired(self, effects: _Effects, reference: Run, context: Context) -> Iterator[Finding]:
        wanted = show_run(Run(calls=effects.missing)) or "no such call"
        if effects.missing and effects.extra:
            move = effects.extra[0]
            what = f"called {move.shown.name} where the reference called {effects.missing[0].tool}"
            finding = Finding(Outcome.WRONG_TOOL, move.at, what, wanted, show_call(move.shown))
            opposite = all(_are_opposites(each.call.name, effects.missing[0].tool) for each in effects.extra)
            yield finding if opposite and not self.one_step else _doubt(finding)
        elif effects.missing:
            finding = self._stopped_short(effects, wanted)
            # One call may do the work of several, and a look-up is never due for its own sake.
            others = any(pair.differences for pair in effects.pairs) or (self.one_step and effects.pairs)
            yield _doubt(finding) if others else finding
        for move in () if effects.missing else effects.extra:
            what = f"called {move.shown.name}, which the reference did without"
            finding = Finding(Outcome.UNNEEDED_CALL, move.at, what, wanted, show_call(move.shown))
            alike = [call for call in reference.calls if call.tool == move.call.name]
            comparisons = (Comparison(call, self._schema(call.tool), context) for call in alike if not call.error)
            elsewhere = [any(each.plain for each in one.differences(move.call.arguments or {})) for one in comparisons]
            unwanted = not any(self.trial.has_effect(call.tool) for call in reference.calls)
            plain = self.trial.has_effect(move.call.name) and (unwanted or (elsewhere and all(elsewhere)))
            yield finding if plain else _doubt(finding)

    def _stopped_short(self, effects: _Effects, wanted: str) -> Finding:
        tool, text = effects.missing[0].tool, self.exchanges[-1].reply.text
        refused = [move for move in self.moves if move.call.name == tool and move.result and move.result.error]
        if refused and refused[-1].result:
            move = refused[-1]
            what = f"called {move.shown.name}, which failed: {excerpt(refused[-1].result.content, 100)}"
            return self._broken(move) or Finding(Outcome.BAD_ARGUMENTS, move.at, what, wanted, show_call(move.shown))
        if not text.strip() and not self.exchanges[-1].moves:
            outcome, what = Outcome.EMPTY_REPLY, f"delivered nothing instead of calling {tool}"
        elif admits_failure(text):
            outcome, what = Outcome.GAVE_UP, f'gave up instead of calling {tool}: "{excerpt(text, 60)}"'
        elif effects.pairs:
            outcome, what = Outcome.INCOMPLETE, f"stopped before {excerpt(wanted.splitlines()[0], 80)}"
        else:
            outcome, what = Outcome.NO_CALL, f"answered without calling {tool}"
        return Finding(outcome, self.end, what, wanted, text)

    def _swapped(self, effects: _Effects) -> Iterator[Finding]:
        """Order counts between different writes to one record."""
        for first, second in combinations(() if self.one_step else effects.pairs, 2):
            ours = first.reference, second.reference
            if second.move.at.step < first.move.at.step and _touch_one_record(*ours):
                move = second.move
                what = f"called {move.shown.name} before {first.move.shown.name}, and the reference did so after it"
                yield _doubt(Finding(Outcome.WRONG_TOOL, move.at, what, show_run(Run(calls=list(ours)))))

    def _of_answer(self, reference: Run, context: Context, other_route: bool = False) -> Iterator[Finding]:
        final = next((call for call in reference.calls if self._is_final(call.tool) and not call.error), None)
        if final and (finding := self._of_final(final, reference, context)):
            yield finding
            return
        wanted = final_text(final.arguments) if final else reference.answer
        if not (self.answer and wanted and (text := self.answer.reply.text.strip())):
            return
        done = self._done(reference)
        found = [call for call in reference.calls if call.result and not (call.error or self._counts(call.tool))]
        found = [call for call in found if not (works_alone(call.tool) or self._is_final(call.tool))]
        alike = (run for run in self.exchanges[0].expect.like if bool(self._done(run)) == bool(done))
        others = [run.answer for run in alike if run.answer]
        idle = [name for name in self.trial.tools if self._counts(name) and all(name != call.tool for call in done)]
        known = answers.Reference(
            answers.as_told(wanted), context, done, found, values_in(self._manual).words, idle, others
        )
        looked = any(move.succeeded and not self._is_final(move.call.name) for move in self.moves)
        sent = values_in_all(as_json(call.arguments) for call in self._done(self.run))
        doubt = answers.compare(
            answers.as_told(text), known, replace(self.seen, exact=self.seen.exact | sent.exact), looked
        )
        if doubt is None:
            return
        outcome = Outcome.WRONG_ANSWER
        if found and not (looked or done):
            outcome = Outcome.GAVE_UP if admits_failure(text) else Outcome.NO_CALL
        finding = Finding(outcome, self.end, f'answered "{excerpt(text, 60)}", which {doubt.why}', wanted, text)
        if doubt.plain and not other_route:
            yield finding
        elif doubt.general:
            asked = self._ask(
                finding, "report", "The calls were right. Are these words enough to report them?", reference, None
            )
            key = question_id("report", sorted(self.trial.tools), sentences(text))
            yield replace(asked, question=asked.question and replace(asked.question, id=key), waits=True)
        else:
            question = "Is the model's answer as good as the reference's?"
            yield self._ask(finding, "answer", question, reference, [looked, sorted(values_in(text).all)])

    def _of_final(self, final: RunCall, reference: Run, context: Context) -> Finding | None:
        """The fields of a structured answer are compared as a write's arguments are, and its text as an answer."""
        wanted = show_run(Run(calls=[final]))
        move = next((move for move in reversed(self.moves) if self._is_final(move.call.name)), None)
        if move is None or (move.result and move.result.error):
            what = f"answered without calling {final.tool}"
            return Finding(Outcome.NO_CALL, self.end, what, wanted, self.exchanges[-1].reply.text)
        rules = properties_of(self._schema(final.tool))
        texts = {name for name, value in final.arguments.items() if is_free_text(name, value, rules.get(name))}
        found = Comparison(final, self._schema(final.tool), context).differences(move.call.arguments or {})
        found = [each for each in found if each.argument not in texts and len(rules) > 1]
        if move.call.name == final.tool and not found:
            return None
        first = max(found, key=lambda each: each.plain) if move.call.name == final.tool else None
        what = f"answered with {move.shown.name}, " + (f"in which {first}" if first else f"not {final.tool}")
        finding = Finding(Outcome.WRONG_ANSWER, move.at, what, wanted, show_call(move.shown))
        if first and first.plain:
            return finding
        subject = [move.call.name, spelled(move.call.arguments)]
        return self._ask(finding, "answer", "Is the model's answer as good as the reference's?", reference, subject)

    # Questions

    def _ask(self, finding: Finding, kind: str, text: str, reference: Run, subject: Any) -> Finding:
        """A question is about one request with one right behaviour. A longer log or an added reference keeps it."""
        scenario, first = self.trial.scenario, self.exchanges[0].expect.like[0]
        context = Context.of(scenario, self.index, first)
        about = [context.requests, len(scenario.so_far), self._signatures(self._done(first)), first.answer]
        key = question_id(kind, about, subject)
        question = Question(
            key, kind, text, context.requests[-1], show_run(reference), show_run(self.run), finding.outcome
        )
        return replace(finding, outcome=Outcome.UNDECIDED, question=question)

    def _slips(self) -> Iterator[Finding]:
        """Each is asked once for an agent, and only of trials that nothing else is in doubt about."""
        tools = sorted(self.trial.tools)
        for move in self.moves:
            for kind in (
                move.result.mended
                if move.result
                else sorted(mend(move.call.arguments or {}, self._schema(move.call.name))[1])
            ):
                clause = violation(self._schema(move.call.name), move.call.arguments or {})
                what = f"called {move.shown.name} with arguments that break its schema: {clause}"
                request, call = str(self.trial.scenario.user_turns[self.index].prompt), show_call(move.call)
                key = question_id("schema", kind, tools)
                question = Question(key, "schema", SLIPS[kind], request, clause or "", call, Outcome.BAD_ARGUMENTS)
                yield Finding(
                    Outcome.UNDECIDED, move.at, what, "arguments that fit", call, question=question, waits=True
                )


_OPEN = Question("", "", "", "", "", "", Outcome.WRONG_TOOL)


def _doubt(finding: Finding) -> Finding:
    """Marks it as one that a person has to weigh. All such findings of a turn become one question."""
    return replace(finding, question=_OPEN)


def _gravity(findings: list[Finding]) -> tuple[bool, bool, int]:
    plain = any(not each.question for each in findings)
    return plain, any(each.outcome is not Outcome.WRONG_ANSWER for each in findings), len(findings)


def _argument_error(move: Move, difference: Difference) -> ArgumentError:
    wanted, actual = (None if each is None else as_json(each) for each in (difference.wanted, difference.actual))
    about = move.at.step, move.call.name, difference.argument
    return ArgumentError(*about, "missing" if not actual else "wrong_value" if wanted else "unwanted", wanted, actual)


def _are_opposites(one: str, other: str) -> bool:
    """As turn_on and turn_off are, or lock and unlock."""
    differing = sorted(set(split_words(one)) ^ set(split_words(other)), key=len)
    return len(differing) == 2 and (differing[1] == f"un{differing[0]}" or set(differing) in _OPPOSITES)


def _touch_one_record(first: RunCall, second: RunCall) -> bool:
    """One tool must then differ only in numbers, since adding two people to one channel can be done in any order."""
    ours, theirs = ({k: v for k, v in call.arguments.items() if v and isinstance(v, str)} for call in (first, second))
    if first.tool == second.tool:
        return ours == theirs
    shared = {name for name in ours if ours[name] == theirs.get(name)}
    ids = {name for name in ours.keys() & theirs.keys() if name.casefold().endswith(("id", "name", "path"))}
    return bool(shared & ids) if ids else bool(shared)
