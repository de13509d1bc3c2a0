"""What grading again changed."""

from collections import defaultdict

from rich.console import Console

from toolsoak.outcome import GRADER_VERSION
from toolsoak.sweep.regrade import Regraded
from toolsoak.text import excerpt, plural, printable

_LISTED = 5


def print_regraded(out: Console, result: Regraded, *, offer_write: bool) -> None:
    groups = defaultdict(list)
    for change in result.changes:
        cell = f"{change.model} on {change.scenario}, {change.variant}"
        groups[f"{cell}: {change.before} → {change.after}"].append(str(change.trial_id))
    for what, ids in groups.items():
        more = f" and {len(ids) - _LISTED:,} more" if len(ids) > _LISTED else ""
        out.print(printable(f"{what} (trial {', '.join(ids[:_LISTED])}{more})"))
    changed = f"{plural(len(result.changes), 'outcome')} {'changed' if result.stored else 'would change'}"
    out.print(f"Graded {plural(result.graded, 'trial')} with grader version {GRADER_VERSION}: {changed}.")
    if result.without_transcript:
        out.print(f"Left {plural(result.without_transcript, 'trial')} without a transcript as before.")
    if result.unreadable:
        out.print(f"Left {plural(len(result.unreadable), 'trial')} as before. {result.unreadable[0]}")
    if result.not_in_sweep:
        out.print(printable(f"The sweep never ran: {excerpt(', '.join(result.not_in_sweep), 300)}."))
    if result.steered:
        failures = plural(result.steered, "failure")
        out.print(f"The old `expect` ended, or steered, {failures}. A fresh run might do better there.")
    if result.cells_kept:
        out.print(f"Left {plural(result.cells_kept, 'cell')} whole as before, for lack of transcripts.")
    if result.not_judged:
        out.print(printable(f"Not judged: {plural(len(result.not_judged), 'trial')}. {result.not_judged[0]}"))
    if offer_write:
        out.print("The old verdicts stand. Add --write to store these.")
