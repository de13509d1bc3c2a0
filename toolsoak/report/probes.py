"""The rate at each step of a probed chain. Probes are kept out of every figure of whole trials."""

from collections import defaultdict
from collections.abc import Sequence

from toolsoak.report.samples import Sample
from toolsoak.report.shapes import Cell, ProbeCurve


def probe_curves(samples: Sequence[Sample], cells: Sequence[Cell]) -> list[ProbeCurve]:
    """Each cell is that of the sample in its place."""
    chains: dict[object, list[tuple[Sample, Cell]]] = defaultdict(list)
    for sample, cell in zip(samples, cells, strict=True):
        chains[sample.subject_key, sample.cell.scenario].append((sample, cell))
    return [_curve(chain[0][0], [cell for _, cell in chain]) for chain in chains.values()]


def _curve(first: Sample, steps: list[Cell]) -> ProbeCurve:
    failing = (step for step in steps if step.passed < step.scored)
    weakest = min(failing, key=lambda step: step.passed / step.scored, default=None)
    return ProbeCurve(
        **dict(first.subject),
        scenario=first.cell.scenario,
        expected_calls=first.cell.expected_calls,
        steps=steps,
        weakest_step=weakest and weakest.probe_step,
    )
