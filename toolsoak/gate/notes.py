"""What a reader of the gate should know, though it fails no check."""

from collections.abc import Iterator

from sqlalchemy import Engine

from toolsoak.gate.references import References, cell_key
from toolsoak.gate.result import Kind
from toolsoak.report.cells import calls_only_notes
from toolsoak.report.changes import judge_changes
from toolsoak.report.contrasts import Pair
from toolsoak.report.grading import grader_notes, how_samples_were_checked, versions_of
from toolsoak.report.samples import Sample, stopped_by
from toolsoak.store.sweeps import Sweep
from toolsoak.text import listed, plural, printable


def gate_notes(engine: Engine, sweep: Sweep, samples: list[Sample], references: References) -> Iterator[str]:
    if sweep.missed_runs:
        yield f"The schedule missed {plural(sweep.missed_runs, 'run')} before this one: no worker was up."
    yield from _untested_notes(samples, references.pairs)
    yield from _unlike_notes(samples, references.past)
    yield from calls_only_notes(engine, samples)
    if samples:
        yield how_samples_were_checked(samples)


def _untested_notes(samples: list[Sample], references: dict[Kind, list[list[Pair]]]) -> Iterator[str]:
    for kind, groups in references.items():
        tested = {pair.b.cell.id for group in groups for pair in group}
        if new := [sample for sample in samples if sample.scored and sample.cell.id not in tested]:
            names = printable(listed(f"{sample.cell.model} in {sample.cell.scenario}" for sample in new))
            yield f"Not tested for a drop, because the {kind} has no scored trial of them: {names}."
    pairs = (pair for groups in references.values() for group in groups for pair in group)
    if stopped := [sample for pair in pairs if pair.counts.centre is not None for sample in (*pair.a, pair.b)]:
        yield (
            f"{stopped_by(stopped)} stopped some cells by their results. They have an anytime-valid test, which sees "
            "only large drops, and no test across scenarios. Gate on sweeps that ran without it."
        )


def _unlike_notes(samples: list[Sample], past: dict[Kind, list[Sample]]) -> Iterator[str]:
    now = {cell_key(sample): sample for sample in samples if sample.scored}
    earlier = [each for before in past.values() for each in before if each.scored and cell_key(each) in now]
    held = "A cell is held to earlier trials of its own {} or, where there are none, of the one before."
    if edited := [each for each in earlier if each.cell.variant_hash != now[cell_key(each)].cell.variant_hash]:
        names = printable(listed(dict.fromkeys(each.cell.variant for each in edited)))
        yield f"The variant {names} had another definition in sweep {_sweeps_of(edited)}. {held.format('definition')}"
    if others := [each for each in earlier if judge_changes(each.judge, now[cell_key(each)].judge)]:
        yield f"The judge was not the same in sweep {_sweeps_of(others)}. {held.format('judge')}"
    unlike = any(each.grader_versions != now[cell_key(each)].grader_versions for each in earlier)
    for note in grader_notes(versions_of([*samples, *earlier])):
        yield (
            note + " Until then, a cell is held to earlier trials of its own version alone, where it has any." * unlike
        )


def _sweeps_of(samples: list[Sample]) -> str:
    return listed(dict.fromkeys(str(sample.cell.sweep_id) for sample in samples), 5)
