"""A comparison in words: the document that `compare` and the API give."""

from collections import Counter
from collections.abc import Iterator

from toolsoak.render.notes import grading_caveat, grading_notes, review_command
from toolsoak.report.compare import Axis, Differences
from toolsoak.report.shapes import Conclusion, Contrast, Difference, Document
from toolsoak.text import listed, plural, printable

_DECISIVE: list[Conclusion] = ["better", "worse"]


class Comparison(Document):
    by: Axis
    a: str
    b: str
    sweep_ids: list[int]
    summary: str
    contrasts: list[Contrast]
    """One for each combination of everything else, such as each variant when two models are compared."""
    notes: list[str]


def describe_comparison(found: Differences) -> Comparison:
    summary = _summary(found)
    if caveat := grading_caveat(change for contrast in found.contrasts for change in contrast.changes):
        summary += f" But {caveat}."
    return Comparison(
        by=found.by,
        a=found.a,
        b=found.b,
        sweep_ids=found.sweep_ids,
        summary=printable(summary),
        contrasts=found.contrasts,
        notes=list(_notes(found)),
    )


def _summary(compared: Differences) -> str:
    a, b, found = compared.a, compared.b, compared.contrasts
    cells = [cell for contrast in found for cell in contrast.cells]
    overall = [contrast.overall for contrast in found if contrast.overall]
    in_cells = _tally(cells, plural(len(cells), "cell"))
    if len(found) == 1 and overall and overall[0].verdict != "not_enough_trials":
        rest = f" overall, {f'and {in_cells}' if in_cells else 'though no single cell shows it'}"
        return f"{b} is {overall[0].verdict} than {a}{rest if len(cells) > 1 else ''}."
    across = _tally(overall, f"{plural(len(found), 'comparison')} across scenarios") if len(found) < len(cells) else ""
    if across or in_cells:
        return f"Against {a}, {b} is {', and '.join(filter(None, (across, in_cells)))}."
    if compared.grading.undecided and not any(each.more_trials for each in overall or cells):
        command = review_command(compared.grading.undecided)
        return f"Whether {b} is better or worse than {a} hangs on undecided trials. {command} asks about them."
    return f"Not enough trials to tell {b} from {a}. {_outlook(overall or cells)}"


def _tally(differences: list[Difference], total: str) -> str:
    counts = Counter(each.verdict for each in differences)
    found = " and ".join(f"{verdict} in {counts[verdict]}" for verdict in _DECISIVE if counts[verdict])
    return found and f"{found} of {total}"


def _outlook(differences: list[Difference]) -> str:
    if more := min((each.more_trials for each in differences if each.more_trials), default=None):
        return f"If the difference seen is real, about {plural(more, 'more repetition')} of each cell would show it."
    widest = max(max(-each.low, each.high) for each in differences)
    return f"They did equally well, which still leaves room for a difference of {100 * widest:.0f} points."


def _notes(found: Differences) -> Iterator[str]:
    if left_out := found.one_sided_cells:
        names = printable(listed(dict.fromkeys(left_out)))
        yield f"Left out {plural(len(left_out), 'cell')} without scored trials on both sides, in {names}."
    if found.one_sided_trials:
        yield f"Left out {plural(found.one_sided_trials, 'trial')} whose seed was scored on one side only."
    if found.stopped_by:
        yield (
            f"{found.stopped_by} stopped these cells by their results, so exact tests and a test across scenarios "
            "do not apply. Each cell has an anytime-valid test instead, which needs more trials: for a close call, "
            "use a plain `toolsoak run`."
        )
    yield from grading_notes(found.grading, "A side is called worse only if it is so whatever their answers.")
