"""A sweep's report: its cells, each model across its scenarios, and what each variant did."""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from statistics import fmean, median_high
from typing import Any

from sqlalchemy import Engine

from toolsoak.outcome import Flag, Outcome
from toolsoak.report.caveats import caveats_of, checked_by, checks_calls_only, identical_cells
from toolsoak.report.chains import probe_curves, survival_of
from toolsoak.report.contrasts import contrasts, match
from toolsoak.report.kinds import failure_groups, rates_by_tag, split_tags, tags_of
from toolsoak.report.samples import (
    EVERYTHING,
    Sample,
    Selection,
    count_failures,
    count_outcomes,
    load_samples,
    may_pass,
    select_cells,
)
from toolsoak.report.scores import Count, Design, design_of, score
from toolsoak.report.shapes import Cell, ModelSummary, Paraphrase, Skipped, SweepReport, Tag
from toolsoak.search.models import supports_tools
from toolsoak.stats.differences import Counts, p_worse
from toolsoak.stats.distributions import ALPHA
from toolsoak.stats.estimates import pass_hat_k, percentile
from toolsoak.stats.intervals import Interval, suite_score, wilson
from toolsoak.stats.sequential import Side, anytime_interval, side_of
from toolsoak.store.results import TrialRow, read_repeated_attempts
from toolsoak.store.scenarios import read_snapshots
from toolsoak.store.sweeps import Sweep
from toolsoak.text import excerpt
from toolsoak.variants.variant import BASELINE

_RUNS = (1, 2, 3, 5, 10, 20)
"""The values of k in pass^k."""
_RETRIED = ("infra_error", "lost", "frozen", "finished")
"""How an attempt ends that fails and is run again. A `finished` one is an error that `resume --retry-errors` took."""


def sweep_report(engine: Engine, sweep: Sweep, only: Selection = EVERYTHING) -> SweepReport:
    rows = select_cells(engine, sweep, only)
    if sweep.probes:  # nothing else counts them
        rows = [row._replace(counted_through=sys.maxsize) for row in rows]
    samples = load_samples(engine, sweep, rows)
    skipped = [
        Skipped(model=row.model, scenario=row.scenario, variant=row.variant, target=row.target, reason=row.skipped)
        for row in rows
        if row.skipped
    ]
    # The same few counts come up in cell after cell.
    interval = cache(wilson if sweep.decide is None else partial(anytime_interval, centre=sweep.decide))
    snapshots = read_snapshots(engine, {row.scenario_hash for row in rows})
    calls_only = {key for key, each in snapshots.items() if checks_calls_only(each, judged=bool(sweep.judge))}
    prompts = {key: _paraphrased_prompts(each) for key, each in snapshots.items()}
    repeated = read_repeated_attempts(engine, [row.id for row in rows])
    cells = [
        _cell(sample, interval, prompts[key], repeated, calls_only=key in calls_only)
        for sample in samples
        for key in [sample.cell.scenario_hash]
    ]
    identical = identical_cells(engine, samples)
    for cell in cells:
        cell.identical = cell.cell_id in identical
    caveats = caveats_of(engine, sweep, cells)
    judges, probes = [sample.judge for sample in samples], []
    reviewed = any(sample.reviewed for sample in samples)
    if sweep.probes:
        probes, samples, cells = probe_curves(samples, cells), [], []
    set_aside = {cell.scenario for cell in cells if _is_set_aside(cell)}
    kept = [row for row in rows if row.scenario not in set_aside]
    planned, tags = len({row.scenario for row in kept}), [] if sweep.probes else tags_of(kept)
    models = [
        _summary(samples, cells, indexes, planned, tags, design_of(sweep)) for indexes in _suites(samples, skipped)
    ]
    baseline = [sample for sample in samples if sample.cell.variant == BASELINE]
    others = [sample for sample in samples if sample.cell.variant != BASELINE]
    return SweepReport(
        sweep_id=sweep.id,
        sweep_name=sweep.name,
        created_at=sweep.created_at,
        finished_at=sweep.finished_at,
        decide=sweep.decide,
        cells=cells,
        models=sorted(models, key=partial(_rank, searched=sweep.kind == "search", drawn=design_of(sweep).drawn)),
        tags=tags,
        variant_effects=contrasts(match(baseline, others, lambda sample: (sample.cell.model, sample.cell.target))),
        probes=probes,
        skipped=skipped,
        checked_by=checked_by(judges, reviewed=reviewed),
        judges=sorted({identity for judge in judges for identity in judge.identities}),
        caveats=caveats,
    )


def _rank(model: ModelSummary, *, searched: bool, drawn: bool) -> float:
    """A search gives some models only a trial or two, so there the lower bound ranks, and not the rate."""
    rate = model.fixed_low if searched else model.rate
    # A scenario with nothing scored earns no rank, or passing only the easy ones would win. Draws pick none.
    return 1 if rate is None else -rate * (1 if drawn else model.scenarios / model.scenarios_planned)


def _cell(
    sample: Sample,
    interval: Callable[[float, float], Interval],
    prompts: list[str],
    repeated: dict[int, list[str]],
    *,
    calls_only: bool,
) -> Cell:
    passed, scored = sample.passed, len(sample.scored)
    most = passed + sample.undecided
    low, high = (interval(passed, scored).low, interval(most, scored).high) if scored else (None, None)
    measures = _measures([sample])
    shown = measures["commonest_failure"] or next((each for each in measures["outcomes"] if each != Outcome.PASS), None)
    endings = [ending for trial in sample.trials for ending in repeated.get(trial.id, ())] if repeated else []
    broken = measures["outcomes"].get(Outcome.SERVER_BROKE_CALL)
    return Cell(
        **measures,
        retries=sum(ending in _RETRIED for ending in endings),
        waits=endings.count("waited") + endings.count("crowded"),
        rate_with_sound_server=(passed + broken) / scored if broken else None,
        variant_hash=sample.cell.variant_hash,
        paraphrases=_paraphrases(sample, prompts) if prompts else [],
        flaky=passed > 0
        and most < scored
        and any(
            any(t.passed for t in trials) and not all(map(may_pass, trials))
            for trials in _by_paraphrase(sample).values()
        ),
        calls_only=calls_only,
        rate=passed / scored if scored else None,
        rate_high=most / scored if scored else None,
        low=low,
        high=high,
        interval_method="wilson" if sample.decide is None else "confidence_sequence",
        cell_id=sample.cell.id,
        identity_hashes=list(sample.identities),
        scenario=sample.cell.scenario,
        scenario_hash=sample.cell.scenario_hash,
        weight=sample.cell.weight,
        tags=list(split_tags(sample.cell.tags)),
        decision=_decision(sample),
        example_trial=next((trial.id for trial in sample.trials if trial.outcome == shown), None),
        survival=None if sample.cell.probe_step else survival_of(sample, interval),
        probe_step=sample.cell.probe_step,
    )


def _is_set_aside(cell: Cell) -> bool:
    return Outcome.SET_ASIDE in cell.outcomes and not cell.scored


def _decision(sample: Sample) -> Side | None:
    """Above by the low end of its rate, and below only by the high end."""
    if sample.decide is None:
        return None
    ends = (sample.passed, sample.passed + sample.undecided)
    at_worst, at_best = (side_of(passed, len(sample.scored), sample.decide) for passed in ends)
    return at_worst if at_worst == at_best else None


def _paraphrased_prompts(snapshot: dict[str, Any]) -> list[str]:
    """Of the first of the user's turns that has any, as in the `results` view."""
    turns = (snapshot, *snapshot.get("followups", ()))
    return next((turn["prompt"] for turn in turns if isinstance(turn["prompt"], list)), [])


def _paraphrases(sample: Sample, prompts: list[str]) -> list[Paraphrase]:
    results = {number: trials for number, trials in _by_paraphrase(sample).items() if number}

    def always_fails(trials: list[TrialRow]) -> bool:
        if any(map(may_pass, trials)) or not sample.passed:
            return False
        against_the_rest = Counts(sample.passed, len(sample.scored) - len(trials), 0, len(trials))
        return p_worse([against_the_rest]) <= ALPHA / len(results)

    return [
        Paraphrase(
            number=number,
            prompt=excerpt(prompts[number - 1], 200),
            scored=len(trials),
            passed=sum(trial.passed for trial in trials),
            undecided=sum(trial.outcome == Outcome.UNDECIDED for trial in trials),
            always_fails=always_fails(trials),
        )
        for number, trials in sorted(results.items())
    ]


def _by_paraphrase(sample: Sample) -> dict[int | None, list[TrialRow]]:
    results = defaultdict(list)
    for trial in sample.scored:
        results[trial.paraphrase].append(trial)
    return results


def _suites(samples: list[Sample], skipped: list[Skipped]) -> list[list[int]]:
    """The indexes of each subject's samples, followed by the baseline's where its variant changes nothing."""
    by_subject = defaultdict(list)
    for index, sample in enumerate(samples):
        by_subject[sample.subject_key].append(index)
    unchanged = {(cell.model, cell.variant, cell.target, cell.scenario) for cell in skipped}
    suites = []
    for (model, variant, target, origin), own in by_subject.items():
        baseline = by_subject.get((model, BASELINE, target, origin), [])
        suites.append(own + [i for i in baseline if (model, variant, target, samples[i].cell.scenario) in unchanged])
    return suites


def _summary(
    all_samples: list[Sample], cells: list[Cell], indexes: list[int], planned: int, tags: list[Tag], design: Design
) -> ModelSummary:
    samples = [all_samples[index] for index in indexes]
    scored = [cells[index] for index in indexes if cells[index].scored]
    worst = min(scored, key=lambda cell: (cell.rate, cell.rate_high), default=None)
    unknown = None, (None, None)
    counts = [Count(cell.passed, cell.undecided, cell.scored, cell.weight) for cell in scored]
    weights, fixed = design.weights(counts), score(counts, design) if counts else None
    rate, (low, _) = suite_score([(each.passed, each.scored) for each in counts], weights) or unknown
    rate_high, (_, high) = suite_score([(c.passed + c.undecided, c.scored) for c in counts], weights) or unknown
    if len(scored) == 1:
        low, high = scored[0].low, scored[0].high
    measures = _measures(samples)
    identities = {key: identity for sample in samples for key, identity in sample.identities.items()}.values()
    # The hungriest load is the one that has to fit.
    largest = max(identities, key=lambda identity: identity.memory_bytes or 0, default=None)
    told, refused = (each.supports_tools for each in identities), Outcome.UNSUPPORTED in measures["outcomes"]
    has_tools = supports_tools(told, samples[0].cell.variant, refused=refused, scored=bool(scored))
    at_best = [cell.rate_with_sound_server or cell.passed / cell.scored for cell in scored]
    return ModelSummary(
        **measures,
        retries=sum(cells[index].retries for index in indexes),
        waits=sum(cells[index].waits for index in indexes),
        rate_with_sound_server=fmean(at_best, weights) if Outcome.SERVER_BROKE_CALL in measures["outcomes"] else None,
        rate=rate,
        rate_high=rate_high,
        low=low,
        high=high,
        interval_method=scored[0].interval_method if len(scored) == 1 else "clustered",
        scenarios=len(scored),
        scenarios_planned=sum(bool(sample.trials) for sample in samples) if design.drawn else planned,
        fixed_low=fixed.low if fixed else None,
        fixed_high=fixed.high if fixed else None,
        by_tag=rates_by_tag([cells[index] for index in indexes if not _is_set_aside(cells[index])], tags, design),
        failures=failure_groups(samples, design),
        cell_indexes=indexes,
        worst_scenario=worst and worst.scenario,
        worst_rate=worst and worst.rate,
        worst_rate_high=worst and worst.rate_high,
        parameters=largest and largest.parameters,
        size_bytes=largest and largest.size_bytes,
        memory_bytes=largest and largest.memory_bytes,
        vram_bytes=largest and largest.vram_bytes,
        supports_tools=has_tools,
        identical_repeats=[cell.scenario for cell in scored if cell.identical],
    )


@lru_cache(maxsize=4096)
def _pass_hat_k(passed: int, scored: int) -> dict[int, float]:
    return {k: pass_hat_k(passed, scored, k) or 0 for k in _RUNS if k <= scored}


def _measures(samples: Sequence[Sample]) -> dict[str, Any]:
    """The fields that a cell and a model's summary work out alike."""
    scored = [trial for sample in samples for trial in sample.scored]
    outcomes = samples[0].outcomes if len(samples) == 1 else count_outcomes(t for each in samples for t in each.trials)
    # On a server that only queues, the few trials with which --slots auto finds that out would spoil the times.
    alone = [trial for trial in scored if (trial.slots or 1) == 1]
    typical = alone if 4 * len(alone) >= len(scored) else scored
    seconds = sorted(trial.seconds for trial in typical if trial.seconds is not None)
    slots = [trial.slots or 1 for trial in typical if trial.seconds is not None]
    timed = [trial for trial in typical if trial.output_tokens and trial.generation_seconds]
    generating = sum(trial.generation_seconds or 0 for trial in timed)
    flagged = [(trial.outcome, trial.flags.split(",")) for trial in scored if trial.flags]
    after_result = sum(outcome == Outcome.NEVER_FINISHED and Flag.AFTER_RESULT in flags for outcome, flags in flagged)
    chances = [_pass_hat_k(sample.passed, len(sample.scored)) for sample in samples if sample.scored]
    runs = min(chances, key=len, default={})
    harmful = [trial for trial in scored if trial.unwanted_writes]
    return {
        **samples[0].subject_fields,
        "trials": sum(outcomes.values()),
        "scored": len(scored),
        "passed": outcomes.get(Outcome.PASS, 0),
        "undecided": outcomes.get(Outcome.UNDECIDED, 0),
        "outcomes": outcomes,
        "commonest_failure": next(iter(count_failures(scored)), None),
        "unscored": sum(outcomes.values()) - len(scored),
        "unjudged": sum(sample.unjudged for sample in samples),
        "unwanted_writes": sum(trial.unwanted_writes or 0 for trial in harmful),
        "unwanted_write_trials": len(harmful),
        "unwanted_write_example": harmful[0].id if harmful else None,
        "writes_unknown": sum(trial.unwanted_writes is None and not trial.passed for trial in scored),
        "not_run": sum(sample.not_run for sample in samples),
        "pending": sum(sample.pending for sample in samples),
        "pass_hat_k": runs if len(chances) == 1 else {k: fmean(each[k] for each in chances) for k in runs},
        "seconds_p50": percentile(seconds, 0.5),
        "seconds_p90": percentile(seconds, 0.9),
        "seconds_p99": percentile(seconds, 0.99),
        "tokens_per_second": sum(trial.output_tokens or 0 for trial in timed) / generating if generating else None,
        "slots": median_high(slots) if slots else None,
        "fewest_slots": min(slots, default=None),
        "most_slots": max(slots, default=None),
        "never_finished_before_result": outcomes.get(Outcome.NEVER_FINISHED, 0) - after_result,
        "never_finished_after_result": after_result,
        "thought_anyway": sum(Flag.THOUGHT_ANYWAY in flags for _, flags in flagged),
        "slow_host": sum(Flag.SLOW_HOST in flags for _, flags in flagged),
        "grader_versions": sorted({version for sample in samples for version in sample.grader_versions}),
    }
