"""Whether a trial's writes are a reference's."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

from toolsoak.checks.calls import diagnose_crossed
from toolsoak.checks.finding import Finding, show_call
from toolsoak.checks.like.arguments import Comparison, Context, Difference
from toolsoak.checks.like.turn import TrialTurn, show_run
from toolsoak.checks.like.wording import OPPOSITES
from toolsoak.checks.route import why_not_called
from toolsoak.checks.trial import Move
from toolsoak.english.words import split_words
from toolsoak.matching.mending import mend
from toolsoak.matching.schema import violation
from toolsoak.outcome import ArgumentError, Outcome, Question
from toolsoak.scenario.expect import Run, RunCall
from toolsoak.text import as_json, excerpt
from toolsoak.tool_kind import runs_anything

_OPEN = Question("", "", "", "", "", "", Outcome.WRONG_TOOL)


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


def compare_effects(turn: TrialTurn, reference: Run, context: Context) -> list[Finding]:
    """Those with a question are in doubt, and the others plainly wrong."""
    due, tried = turn.done(reference), [move for move in turn.moves if turn.counts(move.call.name)]
    if turn.one_step and (broken := next(filter(None, map(partial(_broken, turn), tried)), None)):
        return [broken]
    effects = pair_up(turn, due, [move for move in tried if move.succeeded or turn.one_step], context)
    found = [*_differing(turn, effects), *_unpaired(turn, effects, reference, context), *_swapped(turn, effects)]
    if not (found or tried) and (failed := [c for c in reference.calls if c.error and turn.counts(c.tool)]):
        what = f"did not try {failed[0].tool}, which the reference tried in vain"
        found = [_doubt(Finding(Outcome.NO_CALL, turn.end, what))]
    return found


def pair_up(turn: TrialTurn, due: list[RunCall], made: list[Move], context: Context) -> _Effects:
    """The closest calls are paired first."""
    pairs = [
        (at, number, Comparison(call, turn.schema(call.tool), context).differences(move.call.arguments or {}))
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


def _broken(turn: TrialTurn, move: Move) -> Finding | None:
    """What is wrong with a call whose arguments break its schema by more than their form."""
    schema, arguments = turn.schema(move.call.name), move.call.arguments or {}
    broken = violation(schema, mend(arguments, schema)[0]) or (move.result and violation(schema, arguments))
    if not broken:
        return None
    what = f"called {move.shown.name} with bad arguments: {broken}"
    bad = Finding(Outcome.BAD_ARGUMENTS, move.at, what, "arguments that fit", show_call(move.shown))
    return diagnose_crossed(turn.trial, move) or bad


def _differing(turn: TrialTurn, effects: _Effects) -> Iterator[Finding]:
    for pair in (pair for pair in effects.pairs if pair.differences):
        move, first = pair.move, max(pair.differences, key=lambda each: each.plain)
        errors = tuple(_argument_error(move, each) for each in pair.differences)
        what = f"called {move.shown.name} with other arguments: {first}"
        wanted = show_run(Run(calls=[pair.reference]))
        finding = Finding(Outcome.BAD_ARGUMENTS, move.at, what, wanted, show_call(move.shown), errors)
        finding = _against_calls(finding, move)
        yield finding if first.plain and _is_sure_write(turn, move.call.name) else _doubt(finding)


def _unpaired(turn: TrialTurn, effects: _Effects, reference: Run, context: Context) -> Iterator[Finding]:
    wanted = show_run(Run(calls=effects.missing)) or "no such call"
    if effects.missing and effects.extra:
        move = effects.extra[0]
        what = f"called {move.shown.name} where the reference called {effects.missing[0].tool}"
        finding = _against_calls(
            Finding(Outcome.WRONG_TOOL, move.at, what, wanted, show_call(move.shown)), *effects.extra
        )
        opposite = all(_are_opposites(each.call.name, effects.missing[0].tool) for each in effects.extra)
        yield finding if opposite and not turn.one_step else _doubt(finding)
    elif effects.missing:
        finding = _stopped_short(turn, effects, wanted)
        # One call may do the work of several, and a look-up is never due for its own sake.
        others = any(pair.differences for pair in effects.pairs) or (
            turn.moves and not any(_is_sure_write(turn, call.tool) for call in effects.missing)
        )
        yield _doubt(finding) if others else finding
    for move in () if effects.missing else effects.extra:
        what = f"called {move.shown.name}, which the reference did without"
        finding = _against_calls(Finding(Outcome.UNNEEDED_CALL, move.at, what, wanted, show_call(move.shown)), move)
        alike = [call for call in reference.calls if call.tool == move.call.name]
        comparisons = (Comparison(call, turn.schema(call.tool), context) for call in alike if not call.error)
        elsewhere = [any(each.plain for each in one.differences(move.call.arguments or {})) for one in comparisons]
        unwanted = not any(turn.trial.has_effect(call.tool) for call in reference.calls)
        plain = _is_sure_write(turn, move.call.name) and (unwanted or (elsewhere and all(elsewhere)))
        yield finding if plain else _doubt(finding)


def _stopped_short(turn: TrialTurn, effects: _Effects, wanted: str) -> Finding:
    tool, text = effects.missing[0].tool, turn.exchanges[-1].reply.text
    refused = [move for move in turn.moves if move.call.name == tool and move.result and move.result.error]
    if refused and refused[-1].result:
        move = refused[-1]
        what = f"called {move.shown.name}, which failed: {excerpt(refused[-1].result.content, 100)}"
        return _broken(turn, move) or Finding(Outcome.BAD_ARGUMENTS, move.at, what, wanted, show_call(move.shown))
    nothing = None if text.strip() or turn.exchanges[-1].moves else "nothing"
    midway = f"before {excerpt(wanted.splitlines()[0], 80)}" if effects.pairs else None
    outcome, what = why_not_called(tool, text, nothing, midway)
    return Finding(outcome, turn.end, what, wanted, text)


def _swapped(turn: TrialTurn, effects: _Effects) -> Iterator[Finding]:
    """Order counts between different writes to one record."""
    for first, second in combinations(() if turn.one_step else effects.pairs, 2):
        ours = first.reference, second.reference
        if second.move.at.step < first.move.at.step and _touch_one_record(*ours):
            move = second.move
            what = f"called {move.shown.name} before {first.move.shown.name}, and the reference did so after it"
            yield _doubt(Finding(Outcome.WRONG_TOOL, move.at, what, show_run(Run(calls=list(ours)))))


def _is_sure_write(turn: TrialTurn, tool: str) -> bool:
    """A shell may only look, and can do one thing in many ways."""
    return turn.trial.has_effect(tool) and not runs_anything(tool)


def _against_calls(finding: Finding, *moves: Move) -> Finding:
    return replace(finding, calls=tuple(move.at.step for move in moves))


def _doubt(finding: Finding) -> Finding:
    """Marks it as one that a person has to weigh. All such findings of a turn become one question."""
    return replace(finding, question=_OPEN)


def _argument_error(move: Move, difference: Difference) -> ArgumentError:
    wanted, actual = (None if each is None else as_json(each) for each in (difference.wanted, difference.actual))
    about = move.at.step, move.call.name, difference.argument
    return ArgumentError(*about, "missing" if not actual else "wrong_value" if wanted else "unwanted", wanted, actual)


def _are_opposites(one: str, other: str) -> bool:
    """As turn_on and turn_off are, or lock and unlock."""
    differing = sorted(set(split_words(one)) ^ set(split_words(other)), key=len)
    return len(differing) == 2 and (differing[1] == f"un{differing[0]}" or set(differing) in OPPOSITES)


def _touch_one_record(first: RunCall, second: RunCall) -> bool:
    """One tool must then differ only in numbers, since adding two people to one channel can be done in any order."""
    ours, theirs = ({k: v for k, v in call.arguments.items() if v and isinstance(v, str)} for call in (first, second))
    if first.tool == second.tool:
        return ours == theirs
    shared = {name for name in ours if ours[name] == theirs.get(name)}
    ids = {name for name in ours.keys() & theirs.keys() if name.casefold().endswith(("id", "name", "path"))}
    return bool(shared & ids) if ids else bool(shared)
