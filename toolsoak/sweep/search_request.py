"""A search from a sweep file and options, for this process or for the workers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from toolsoak.errors import InputError
from toolsoak.scenario.model import Scenario
from toolsoak.search.goal import DEFAULT_RELIABILITY, Goal
from toolsoak.store.clock import current_time
from toolsoak.store.sweeps import Sweep
from toolsoak.sweep.files import load_sweep
from toolsoak.sweep.search_plan import Question, parse_budget, plan_search
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.status import unserved
from toolsoak.sweep.submit import checked_broker, wake_workers, write_sweep
from toolsoak.sweep.timing import next_occurrence, parse_until
from toolsoak.variants.variant import BASELINE


def load_search(
    sweep_file: str | Path | None,
    *,
    here: bool,
    reliability: float | None,
    overall: bool,
    max_memory: int | None,
    budget: str | int | None,
    has_slots: bool = False,
    **options: Any,
) -> tuple[SweepSpec, list[Scenario], Question]:
    """`here` is true when a server was named. A file's `repetitions` are those of its grid, and so are no cap."""
    if here and options.get("on"):
        raise InputError("Workers have their own servers. Give --on, or --server and --map, but not both.", "on")
    if options.get("decide") is not None:
        raise InputError("`find` decides by itself when to stop. Give --reliability instead of --decide.", "decide")
    spec, scenarios = load_sweep(sweep_file, options)
    if has_slots and spec.on and not here:
        raise InputError("Workers have their own slots. Leave out --slots, and give it to `toolsoak worker`.", "slots")
    if spec.probe:
        raise InputError("`find` judges whole trials, so it cannot probe. Use `run --probe`.", "probe")
    if reliability is None:
        reliability = spec.decide or DEFAULT_RELIABILITY
    goal = Goal(reliability, overall, max_memory, spec.repetitions if options.get("repetitions") else None)
    question = Question(goal, parse_budget(budget), spec.variants == [BASELINE] and not options.get("variants"))
    return spec.model_copy(update={"on": []}) if here else spec, scenarios, question


def submit_search(
    engine: sa.Engine, spec: SweepSpec, scenarios: Sequence[Scenario], question: Question, until: str | None = None
) -> tuple[Sweep, list[str]]:
    """Returns the warnings too. From here on the workers steer it, each time that they record a result."""
    plan = plan_search(spec, scenarios, question)
    expires_at = None if until is None else next_occurrence(parse_until(until), current_time(engine))
    broker_url = checked_broker(None)
    sweep = write_sweep(engine, plan, expires_at=expires_at)
    wake_workers(engine, broker_url)
    return sweep, plan.warnings + unserved(engine, plan.spec)
