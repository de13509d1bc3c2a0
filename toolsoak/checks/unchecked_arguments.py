"""The arguments of a passing trial that no check compared with anything."""

from collections.abc import Iterator
from itertools import groupby

from toolsoak.checks import like
from toolsoak.checks.trial import Trial
from toolsoak.scenario.model import ExpectedCall


def unchecked_arguments(trial: Trial) -> Iterator[tuple[int, str, list[str]]]:
    """A call's step, its tool, and their names."""
    for (step, tool), found in groupby(like.unchecked(trial), lambda each: each[:2]):
        yield step, tool, [name for _, _, name in found]
    for move in trial.moves:
        expect = trial.exchanges[move.at.turn].expect
        if expect.like or expect.state or expect.mail:  # each has a check of its own
            continue
        calls = move.at.pending if move.standing == "expected" else expect.allow
        named = {name for c in calls if isinstance(c, ExpectedCall) and c.names(move.call.name) for name in c.arguments}
        if names := [name for name in move.call.arguments or () if name not in named]:
            yield move.at.step, move.call.name, names
