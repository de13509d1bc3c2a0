"""What a person is asked about a sweep, and in which order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from toolsoak.checks.overrule import id_of_test
from toolsoak.choose.findings import SweepFindings
from toolsoak.outcome import Family, Outcome
from toolsoak.store.questions import answers_to, linked_trials, sampled, scored_trials
from toolsoak.store.sweeps import Sweep

_Trial = sa.Row[Any]
_MODELS_OWN_FAULTS = (Family.STUCK, Family.FORMAT)
"""No test is to blame for these."""


@dataclass(frozen=True)
class Item:
    """A question that waits for a person, with the sweep's trials that hang on it."""

    id: str
    trial_ids: list[int]
    """The first is the one to show."""
    models: list[str]
    scenarios: list[str]
    can_change_choice: bool = False
    about_test: bool = False


def open_items(engine: sa.Engine, sweep: Sweep) -> list[Item]:
    """Those that can change the choice come first. Within each part, those that move a rate most, and tests last."""
    with engine.connect() as connection:
        trials = scored_trials(connection, sweep.id)
        waiting = linked_trials(connection, sweep.id, only_open=True)
        suspects = dict(_failed_by_all(trials.values()))
        for key in answers_to(connection, suspects):
            del suspects[key]
    shares = _shares(trials.values())
    in_doubt = _in_doubt(engine, sweep) if waiting else {}
    ranked = []
    for key, ids in (waiting | suspects).items():
        if own := [trials[each] for each in ids if each in trials]:
            about_test = key in suspects
            at_stake = [] if about_test else [each for each in own if _candidate(each) in in_doubt]
            # A candidate that lacks only answers needs no more GPU time, so its questions lead.
            settles = any(in_doubt[_candidate(each)] == "undecided" for each in at_stake)
            rank = not settles, not at_stake, about_test, -sum(shares[each.id] for each in at_stake or own)
            ranked.append((rank, _item(key, own, can_change_choice=bool(at_stake), about_test=about_test)))
    return [item for _, item in sorted(ranked, key=lambda each: each[0])]


def sampled_items(engine: sa.Engine, sweep: Sweep) -> list[Item]:
    """The drawn passes that nobody has checked yet."""
    with engine.connect() as connection:
        drawn = defaultdict(list)
        for row in sampled(connection, sweep.id):
            drawn[row.question_id].append(row)
        answered = answers_to(connection, drawn)
    return [_item(key, rows) for key, rows in drawn.items() if key not in answered]


def judged_items(engine: sa.Engine, sweep: Sweep) -> list[Item]:
    """Those that only the sweep's judge has answered. By id, which is as good as a random order."""
    with engine.connect() as connection:
        trials, linked = scored_trials(connection, sweep.id), linked_trials(connection, sweep.id)
        judged = sorted(key for key, given in answers_to(connection, linked, sweep.judge).items() if given.judge)
    return [_item(key, own) for key in judged if (own := [trials[each] for each in linked[key] if each in trials])]


def _item(key: str, trials: Sequence[_Trial], **marks: bool) -> Item:
    models, scenarios = ([*dict.fromkeys(getattr(each, name) for each in trials)] for name in ("model", "scenario"))
    return Item(key, [each.id for each in trials], models, scenarios, **marks)


def _candidate(trial: _Trial) -> tuple[str, str, str | None]:
    return trial.model, trial.variant, trial.target


def _shares(trials: Iterable[_Trial]) -> dict[int, float]:
    """How much of its candidate's weighted rate each trial makes up. One that does not count makes up none."""
    every = list(trials)
    counted = [trial for trial in every if trial.counted]
    in_cell, weights = Counter(trial.cell_id for trial in counted), defaultdict[object, float](float)
    for trial in counted:
        weights[_candidate(trial)] += trial.weight / in_cell[trial.cell_id]
    shares = {t.id: t.weight / in_cell[t.cell_id] / weights[_candidate(t)] for t in counted if t.weight}
    return {trial.id: shares.get(trial.id, 0.0) for trial in every}


def _in_doubt(engine: sa.Engine, sweep: Sweep) -> dict[object, str]:
    """The status of each candidate that may yet become the choice."""
    verdict = SweepFindings(engine, sweep).verdict
    rulings = verdict.in_doubt if verdict else []
    return {(each.model, each.variant, each.target): each.status for each in rulings}


def _failed_by_all(trials: Iterable[_Trial]) -> Iterator[tuple[str, list[int]]]:
    """The tests that two models or more have tried, and that none has passed or may have."""
    by_test = defaultdict(list)
    for trial in trials:
        if not trial.probe_step:
            by_test[trial.scenario_hash].append(trial)
    for key, own in by_test.items():
        families = {trial.id: Outcome(trial.outcome).family for trial in own}
        if len({trial.model for trial in own}) < 2 or {Family.PASS, Family.UNDECIDED} & {*families.values()}:
            continue
        examples = (t.id for t in own if t.has_transcript and families[t.id] not in _MODELS_OWN_FAULTS)
        if example := next(examples, None):
            yield id_of_test(key), [example, *(trial.id for trial in own if trial.id != example)]
