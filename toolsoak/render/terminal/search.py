"""The end of a search in the terminal."""

from rich.console import Console

from toolsoak.choose.search import SearchReport
from toolsoak.render.terminal.layout import print_paragraph
from toolsoak.render.terminal.recommendation import print_recommendation
from toolsoak.text import plural


def print_search(screen: Console, found: SearchReport) -> None:
    print_recommendation(screen, found, overall=found.overall)
    spent = f"{plural(found.trials, 'trial')} of {plural(found.contenders, 'candidate')}"
    if found.trials:
        print_paragraph(screen, f"{spent}. `toolsoak report {found.sweep_id}` shows them all.", "dim")
    if found.export_command:
        print_paragraph(screen, f"For its configuration, ready to paste in: {found.export_command}", "bold")
