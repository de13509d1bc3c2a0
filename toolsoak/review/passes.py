"""Drawing random passes for a person to check, which measures the grader."""

import random

import sqlalchemy as sa

from toolsoak.choose.findings import SweepFindings
from toolsoak.errors import InputError
from toolsoak.mistake import suggest
from toolsoak.outcome import Outcome
from toolsoak.review.answering import about_trial
from toolsoak.store.questions import add_to_sample, sampled, scored_trials
from toolsoak.store.sweeps import Sweep
from toolsoak.store.transcripts import load_trial
from toolsoak.text import excerpt


def draw_passes(engine: sa.Engine, sweep: Sweep, count: int, model: str | None = None) -> None:
    """Bring the sample up to `count`: of that model's passes, else of the chosen model's, else of all.

    What is drawn stays drawn, so that nobody can draw again until the sample looks good.
    """
    with engine.connect() as connection:
        trials = list(scored_trials(connection, sweep.id).values())
    if model:
        if model not in (models := [*dict.fromkeys(trial.model for trial in trials)]):
            raise InputError(f"Sweep {sweep.id} has no results of {excerpt(model)}. {suggest(model, models)}", "model")
        trials = [trial for trial in trials if trial.model == model]
    elif (verdict := SweepFindings(engine, sweep).verdict) and (choice := verdict.choice):
        chosen = choice.model, choice.variant, choice.target
        trials = [trial for trial in trials if (trial.model, trial.variant, trial.target) == chosen]
    passes = {t.id for t in trials if t.outcome == Outcome.PASS and t.counted and t.has_transcript}
    with engine.connect() as connection:
        drawn = {row.id for row in sampled(connection, sweep.id)} & {trial.id for trial in trials}
    if not passes | drawn:
        raise InputError(f"Sweep {sweep.id} has no such pass with a transcript, so there is nothing to check.")
    new = random.sample(sorted(passes - drawn), max(0, min(count - len(drawn), len(passes - drawn))))
    questions = {trial: about_trial(load_trial(engine, trial)) for trial in new}
    with engine.begin() as connection:
        add_to_sample(connection, questions)
