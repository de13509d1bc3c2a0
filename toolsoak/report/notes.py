"""What a reader should know before trusting a report's figures."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from sqlalchemy import Engine

from toolsoak.outcome import Outcome
from toolsoak.report.grading import checked_note, describe_calls_only, grader_notes
from toolsoak.report.shapes import SweepReport
from toolsoak.report.wording import subject_name, subject_names
from toolsoak.store.results import read_judge_error, read_reasons, read_settings
from toolsoak.store.search_results import search_of
from toolsoak.store.sweeps import find_sweep
from toolsoak.text import excerpt, listed, percent, plural, printable, size
from toolsoak.variants.variant import BASELINE


def notes_on(engine: Engine, report: SweepReport) -> list[str]:
    return [
        *_missing(engine, report),
        *_unscored(engine, report),
        *_unjudged(engine, report),
        *_repeated(report),
        *_broken_by_server(report),
        *_split(report),
        *_paraphrased(report),
        *_stuck(report),
        *_spilled(report),
        *_shared(report),
        *_skipped(report),
        *_identical(report),
        *_unseen(engine, report),
        *how_checked(report),
    ]


def notes_on_probes(engine: Engine, report: SweepReport) -> list[str]:
    steps = report.model_copy(update={"cells": [step for curve in report.probes for step in curve.steps]})
    return [
        "These are single steps after a right history. They do not say how often the whole job gets done, and no "
        "score, gate or recommendation counts them.",
        *_missing(engine, steps),
        *_unscored(engine, steps),
        *_unjudged(engine, steps),
        *_repeated(steps),
        *_split(steps),
        *_skipped(report),
        *_identical(steps),
        *_unseen(engine, steps),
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


def _missing(engine: Engine, report: SweepReport) -> Iterator[str]:
    if pending := sum(cell.pending for cell in report.cells):
        yield f"Not finished: {plural(pending, 'trial')} still to come."
    if not_run := sum(cell.not_run for cell in report.cells):
        yield f"{plural(not_run, 'trial')} not run (cancelled or expired). They count neither way."
    if report.decide is not None and search_of(find_sweep(engine, report.sweep_id)):
        yield (
            "The search left each candidate as soon as it was in or out. The intervals allow for that; "
            "the rates of those that are out lean low."
        )
    elif report.decide is not None:
        yield (
            f"--decide stopped each cell once it was known to be above or below {percent(report.decide)}. "
            "The intervals allow for that; the rates of stopped cells lean away from it."
        )


def _unscored(engine: Engine, report: SweepReport) -> Iterator[str]:
    for outcome in (each for each in Outcome if not each.scored):
        cells = [cell for cell in report.cells if outcome in cell.outcomes]
        if not cells:
            continue
        count = plural(sum(cell.outcomes[outcome] for cell in cells), "trial")
        models = listed(dict.fromkeys(subject_name(cell, variant=False) for cell in cells))
        examples = [cell.example_trial for cell in cells if cell.example_trial and list(cell.outcomes) == [outcome]]
        reason = next(iter(read_reasons(engine, examples[:1]).values()), "")
        yield f"{count} of {models} not scored ({outcome}). {excerpt(reason, 240) or outcome.meaning} {outcome.remedy}"


def _unjudged(engine: Engine, report: SweepReport) -> Iterator[str]:
    if cells := [cell.cell_id for cell in report.cells if cell.unjudged]:
        error = read_judge_error(engine, cells)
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


def _unseen(engine: Engine, report: SweepReport) -> Iterator[str]:
    empty = [cell.cell_id for cell in report.cells if cell.backend == "ollama" and Outcome.EMPTY_REPLY in cell.outcomes]
    if any(each.get("raw_tokens") is False for used in read_settings(engine, empty).values() for each in used):
        yield "Raw tokens were off, so an empty_reply may be a call that Ollama dropped. Run with --raw-tokens to see."
