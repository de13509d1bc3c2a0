"""What grading again changed."""

from collections import defaultdict

from rich.console import Console

from toolsoak.outcome import GRADER_VERSION
from toolsoak.sweep.regrade import Regraded
from toolsoak.text import plural, printable

_LISTED = 5


def print_regraded(out: Console, result: Regraded, *, dry_run: bool) -> None:
    groups = defaultdict(list)
    for change in result.changes:
        cell = f"{change.model} on {change.scenario}, {change.variant}"
        groups[f"{cell}: {change.before} → {change.after}"].append(str(change.trial_id))
    for what, ids in groups.items():
        more = f" and {len(ids) - _LISTED:,} more" if len(ids) > _LISTED else ""
        out.print(printable(f"{what} (trial {', '.join(ids[:_LISTED])}{more})"))
    changed = f"{plural(len(result.changes), 'outcome')} {'would change' if dry_run else 'changed'}"
    out.print(f"Graded {plural(result.graded, 'trial')} with grader version {GRADER_VERSION}: {changed}.")
    if result.without_transcript:
        out.print(f"Left {plural(result.without_transcript, 'trial')} without a transcript as before.")
    if result.unreadable:
        out.print(f"Left {plural(len(result.unreadable), 'trial')} as before. {result.unreadable[0]}")
