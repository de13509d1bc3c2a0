"""What a reader should know before trusting a report's figures."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from toolsoak.outcome import GRADER_VERSION, Outcome
from toolsoak.render.review import describe_agreement
from toolsoak.report.caveats import Grading, Shortfall
from toolsoak.report.names import subject_name, subject_names
from toolsoak.report.shapes import Cell, Change, ModelSummary, SweepReport
from toolsoak.text import excerpt, listed, percent, plural, printable, size
from toolsoak.variants.variant import BASELINE
from toolsoak.wire.faults import how_to_raise_context


def with_notes(report: SweepReport) -> SweepReport:
    """As JSON and the Python API give it."""
    return report.model_copy(update={"notes": notes_on(report)})


def notes_on(report: SweepReport) -> list[str]:
    if error := report.caveats.start_error:
        return [describe_failed_start(report.sweep_id, error, report.caveats.schedule)]
    if report.probes:
        return _notes_on_probes(report)
    return [
        *_missing(report),
        *_undecided(report),
        *_unscored(report),
        *_unjudged(report),
        *_repeated(report),
        *_unwanted_writes(report),
        *_broken_by_server(report),
        *_split(report),
        *_paraphrased(report),
        *_stuck(report),
        *_overflowed(report),
        *_thought_anyway(report),
        *_spilled(report),
        *_shared(report),
        *_skipped(report),
        *_identical(report),
        *_unseen(report),
        *how_checked(report),
    ]


def _notes_on_probes(report: SweepReport) -> list[str]:
    steps = report.model_copy(update={"cells": [step for curve in report.probes for step in curve.steps]})
    return [
        "These are single steps after a right history. They do not say how often the whole job gets done, and no "
        "score, gate or recommendation counts them.",
        *_missing(steps),
        *_undecided(steps),
        *_unscored(steps),
        *_unjudged(steps),
        *_repeated(steps),
        *_split(steps),
        *_skipped(report),
        *_identical(steps),
        *_unseen(steps),
        *how_checked(steps),
    ]


def how_checked(report: SweepReport) -> Iterator[str]:
    yield from grader_notes({(report.sweep_id, version) for cell in report.cells for version in cell.grader_versions})
    yield from describe_calls_only(cell.scenario for cell in report.cells if cell.calls_only)
    if len(report.judges) > 1:
        yield (
            "Different judges read this sweep's passes, so its rates are those of no one judge. "
            f"`toolsoak regrade {report.sweep_id} --judge MODEL` has one of them read all."
        )
    yield checked_note(report.checked_by, sum(cell.unjudged for cell in report.cells))
    agreement = report.caveats.judge_agreement
    yield from describe_agreement({judge: agreement[judge] for judge in report.judges if judge in agreement})


def _missing(report: SweepReport) -> Iterator[str]:
    if pending := sum(cell.pending for cell in report.cells):
        yield f"Not finished: {plural(pending, 'trial')} still to come."
    if not_run := sum(cell.not_run for cell in report.cells):
        yield f"{plural(not_run, 'trial')} not run (cancelled or expired). They count neither way."
    if report.caveats.searched:
        yield (
            "The search left each candidate as soon as it was in or out. The intervals allow for that; "
            "the rates of those that are out lean low."
        )
    elif report.decide is not None:
        yield (
            f"--decide stopped each cell once it was known to be above or below {percent(report.decide)}. "
            "The intervals allow for that; the rates of stopped cells lean away from it."
        )


def _undecided(report: SweepReport) -> Iterator[str]:
    if count := sum(cell.undecided for cell in report.cells):
        yield describe_undecided(
            {report.sweep_id: count}, "A rate that has some is a range, from all wrong to all right."
        )


def _unscored(report: SweepReport) -> Iterator[str]:
    unscored = [cell for cell in report.cells if cell.unscored]
    if aside := dict.fromkeys(cell.scenario for cell in unscored if Outcome.SET_ASIDE in cell.outcomes):
        yield describe_set_aside(aside)
    for outcome in (each for each in Outcome if not each.scored and each is not Outcome.SET_ASIDE):
        cells = [cell for cell in unscored if _count_unscored(cell, outcome)]
        if not cells:
            continue
        count = plural(sum(_count_unscored(cell, outcome) for cell in cells), "trial")
        models = listed(dict.fromkeys(subject_name(cell, variant=False) for cell in cells))
        reason = report.caveats.unscored_reasons.get(outcome, "")
        yield f"{count} of {models} not scored ({outcome}). {excerpt(reason, 240) or outcome.meaning} {outcome.remedy}"


def describe_set_aside(scenarios: Iterable[str]) -> str:
    return printable(f"Set aside as wrong tests, and in no rate: {listed(sorted(scenarios))}.")


def _count_unscored(cell: Cell, outcome: Outcome) -> int:
    return cell.outcomes.get(outcome, 0) - cell.scored_overflows * (outcome is Outcome.CONTEXT_OVERFLOW)


def _overflowed(report: SweepReport) -> Iterator[str]:
    overflowed = [cell for cell in report.cells if cell.scored_overflows]
    for backend in dict.fromkeys(cell.backend for cell in overflowed):
        cells = [cell for cell in overflowed if cell.backend == backend]
        count = plural(sum(cell.scored_overflows for cell in cells), "trial")
        yield (
            f"{count} of {listed(dict.fromkeys(map(subject_name, cells)))} failed by filling the context "
            f"(context_overflow). {how_to_raise_context(backend or '')}"
        )


def _thought_anyway(report: SweepReport) -> Iterator[str]:
    for name, model in zip(subject_names(report.models), report.models, strict=True):
        if model.thought_anyway:
            effect = "had no effect on" if model.think_off_had_no_effect else "did not always hold for"
            trials = plural(model.scored, "trial")
            yield f"think=off {effect} {name}: it thought in {model.thought_anyway:,} of {trials}."


def _unjudged(report: SweepReport) -> Iterator[str]:
    if any(cell.unjudged for cell in report.cells):
        error = report.caveats.judge_error
        cause = (
            f"The judge failed: {excerpt(error, 240).rstrip('.')}." if error else "The judge has passes yet to read."
        )
        command = f"toolsoak resume {report.sweep_id}{' --retry-errors' if error else ''}"
        yield f"{cause} Unread passes count, so the rates may be too high. `{command}` has it read them."


def _repeated(report: SweepReport) -> Iterator[str]:
    for field, cause in (
        ("retries", "failed through no fault of the model's"),
        ("waits", "waited for a busy server"),
    ):
        if cells := [cell for cell in report.cells if getattr(cell, field)]:
            count = plural(sum(getattr(cell, field) for cell in cells), "attempt")
            models = listed(dict.fromkeys(subject_name(cell, variant=False) for cell in cells))
            yield f"Run again: {count} of {models} that {cause}. The view trial_attempts gives each cause."


def _unwanted_writes(report: SweepReport) -> Iterator[str]:
    if worst := max((each for each in report.models if each.unwanted_writes), key=_harm_rate, default=None):
        yield (
            "An unwanted write is one that your agent would have run, and that the task did not want. "
            f"`toolsoak show {worst.unwanted_write_example}` shows one."
        )
    if report.variant_effects and (unknown := sum(cell.writes_unknown for cell in report.cells)):
        yield f"Whether {plural(unknown, 'trial')} made an unwanted write is not known yet."


def _harm_rate(model: ModelSummary) -> float:
    return model.unwanted_write_trials / model.scored


def _broken_by_server(report: SweepReport) -> Iterator[str]:
    broken = sum(cell.outcomes.get(Outcome.SERVER_BROKE_CALL, 0) for cell in report.cells)
    rates = [
        f"{name} {percent(model.rate_with_sound_server)} instead of {percent(model.rate)}"
        for name, model in zip(subject_names(report.models), report.models, strict=True)
        if model.rate_with_sound_server is not None
    ]
    if broken:
        yield (
            f"The server is at fault in {plural(broken, 'trial')}: it dropped or spoiled a right call "
            "(server_broke_call). They count as failures, since your agent would meet them too. If each had gone on to "
            f"pass, which is the most that a sound server could give, the scores would be: {listed(rates, 5)}."
        )


def _split(report: SweepReport) -> Iterator[str]:
    parts = Counter(cell.cell_id for cell in report.cells)
    if models := dict.fromkeys(subject_name(cell, variant=False) for cell in report.cells if parts[cell.cell_id] > 1):
        yield f"{listed(models)} met more than one digest or server. Each is reported by itself."


def _paraphrased(report: SweepReport) -> Iterator[str]:
    if not any(each.always_fails for cell in report.cells for each in cell.paraphrases):
        return
    found = [
        f"{name} in {cell.scenario} failed all {each.scored:,} times on “{excerpt(each.prompt, 80)}”, and passed "
        f"{cell.passed:,} of {cell.scored - each.scored:,} otherwise"
        for name, cell in zip(subject_names(report.cells), report.cells, strict=True)
        for each in cell.paraphrases
        if each.always_fails
    ]
    if found:
        more = f"; and {len(found) - 3:,} more" if len(found) > 3 else ""
        yield printable(f"One paraphrase always fails, which is not chance: {'; '.join(found[:3])}{more}.")


def _stuck(report: SweepReport) -> Iterator[str]:
    named = list(zip(subject_names(report.models), report.models, strict=True))
    stuck = [
        f"{name} ({model.never_finished_before_result:,} before, {model.never_finished_after_result:,} after)"
        for name, model in sorted(named, key=lambda each: -each[1].outcomes.get(Outcome.NEVER_FINISHED, 0))
        if Outcome.NEVER_FINISHED in model.outcomes
    ]
    if stuck:
        yield f"never_finished, before or after the first tool result: {listed(stuck, 5)}."
    if slow := [cell for cell in report.cells if cell.slow_host]:
        yield (
            f"Time cut {plural(sum(cell.slow_host for cell in slow), 'trial')} of "
            f"{listed(dict.fromkeys(map(subject_name, slow)))} on a host too slow to reach the token cap (slow_host). "
            "The reply might have ended: raise --time-limit before blaming the model."
        )


def _spilled(report: SweepReport) -> Iterator[str]:
    spilled = {
        subject_name(model, variant=False): f"{size(model.vram_bytes)} of {size(model.memory_bytes)}"
        for model in report.models
        if model.vram_bytes and model.memory_bytes and model.vram_bytes < model.memory_bytes
    }
    if spilled:
        yield f"Only partly on the GPU, which slows it: {listed(f'{name} ({part})' for name, part in spilled.items())}."


def _shared(report: SweepReport) -> Iterator[str]:
    timed = [
        (name, model) for name, model in zip(subject_names(report.models), report.models, strict=True) if model.slots
    ]
    if all(model.most_slots == 1 for _, model in timed):
        return
    counts = [
        f"{name} {model.slots}"
        + f" ({model.fewest_slots} to {model.most_slots})" * (model.fewest_slots != model.most_slots)
        for name, model in timed
    ]
    others = "each other, nor with " * (len({model.slots for _, model in timed}) > 1)
    yield (
        f"Trials shared the server, which slows each one. Slots in use: {listed(counts, 5)}. "
        f"These times do not compare with {others}those at other slots."
    )


def _skipped(report: SweepReport) -> Iterator[str]:
    scenarios: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for cell in report.skipped:
        scenarios[cell.variant, cell.reason][cell.scenario] = None
    has_baseline = any(cell.variant == BASELINE for cell in report.cells)
    for (variant, reason), names in scenarios.items():
        note = f"{variant} changes nothing in {listed(names)}, so it was not run there: {reason.rstrip('.')}."
        yield printable(note + " Its score counts the baseline's trials there." * has_baseline)


def _identical(report: SweepReport) -> Iterator[str]:
    if names := dict.fromkeys(cell.scenario for cell in report.cells if cell.identical):
        yield printable(
            f"At temperature 0 the repetitions of {listed(names)} are one trial repeated, so their intervals are too "
            "narrow."
        )


def _unseen(report: SweepReport) -> Iterator[str]:
    if report.caveats.calls_may_be_dropped:
        yield "Raw tokens were off, so an empty_reply may be a call that Ollama dropped. Run with --raw-tokens to see."


def review_command(sweep_ids: Iterable[int]) -> str:
    """For the latest of them. An answer holds for every sweep that has its question."""
    return f"`toolsoak review {max(sweep_ids)}`"


def describe_undecided(by_sweep: Mapping[int, int], effect: str) -> str:
    count = sum(by_sweep.values())
    where = f" in sweeps {listed(map(str, sorted(by_sweep)), 7)}" if len(by_sweep) > 1 else ""
    return (
        f"{plural(count, 'trial')}{where} {'is' if count == 1 else 'are'} undecided. {effect} "
        f"To narrow it down, answer the questions with {review_command(by_sweep)}."
    )


def grading_notes(grading: Grading, effect_of_undecided: str) -> Iterator[str]:
    if grading.undecided:
        yield describe_undecided(grading.undecided, effect_of_undecided)
    yield from grader_notes(grading.versions)
    yield checked_note(grading.checked_by, grading.unjudged)


def checked_note(way: str, unjudged: int) -> str:
    unread = (
        f" {unjudged:,} of the passes that count {'is' if unjudged == 1 else 'are'} not judged." if unjudged else ""
    )
    return f"Answers were checked by {way}.{unread}"


def describe_calls_only(scenarios: Iterable[str]) -> list[str]:
    if names := dict.fromkeys(scenarios):
        return [
            printable(f"Calls alone were checked, with no expected answer, state or judged facts, in {listed(names)}.")
        ]
    return []


def grader_notes(graded: set[tuple[int, int]]) -> Iterator[str]:
    """From sweeps' ids with their graders' versions."""
    versions = sorted({version for _, version in graded})
    stale = sorted({sweep for sweep, version in graded if version != GRADER_VERSION})
    if not stale:
        return
    named = f"version{'s' * (len(versions) > 1)} {' and '.join(map(str, versions))}"
    sweeps = f"sweep{'s' * (len(stale) > 1)} {listed(map(str, stale), 5)}"
    if versions[-1] > GRADER_VERSION:
        remedy = f"This toolsoak has version {GRADER_VERSION}: upgrade it, then run `toolsoak regrade --all`."
    else:
        command = f"toolsoak regrade {stale[0] if len(stale) == 1 else '--all'}"
        remedy = f"`{command}` grades {sweeps} again with today's version {GRADER_VERSION}, without a model."
    caveat = ", so a rate may have moved with no change in the model" * (len(versions) > 1)
    yield f"The grader changed: these trials were graded by {named}{caveat}. {remedy}"


def grading_caveat(changes: Iterable[Change]) -> str | None:
    """Why a difference between two sides may not be the model's."""
    kinds = {change.what for change in changes}
    if "grader" in kinds:
        return "the grader changed, which may be the cause: run `toolsoak regrade --all` and look again"
    if "judge" in kinds:
        return "the judge changed, which may be the cause: `toolsoak regrade --judge` gives both sides the same one"
    return None


def describe_repeats(scenarios: Sequence[str]) -> str:
    return (
        f"At temperature 0 the repetitions of {listed(scenarios)} were identical, so the bound proves no rate. "
        "Vary the prompts with `values`, or raise the temperature, and run it again."
    )


def describe_failed_start(sweep_id: int, error: str, schedule: str | None) -> str:
    again = "`toolsoak doctor` checks the server. Once that is mended, start it again with `toolsoak run`"
    if schedule:
        again = f"`toolsoak schedule update {shlex.quote(schedule)}` mends it"
    return f"Sweep {sweep_id} could not start: {error.rstrip('.')}. {again}."


def describe_shortfall(shortfall: Shortfall) -> str:
    sweep, spoiled = shortfall.sweep, shortfall.spoiled
    if (errors := shortfall.not_judged) and not spoiled:
        return (
            f"The judge answered nothing in {plural(len(errors), 'cell')}. {errors[0].rstrip('.')}. "
            f"Once that is mended, run `toolsoak resume {sweep.id} --retry-errors`."
        )
    if not spoiled:
        missing = plural(shortfall.cancelled, "trial")
        return f"Sweep {sweep.id} was cancelled, with {missing} not run. `toolsoak resume {sweep.id}` runs them."
    return (
        f"Errors that are not the model's left {plural(len(spoiled), 'cell')} with no scored trial. {spoiled[0]} "
        f"Once that is mended, run `toolsoak resume {sweep.id} --retry-errors`; but if you edit a scenario, "
        "start a new sweep."
    )
