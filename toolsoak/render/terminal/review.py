"""Questions in the terminal: one to a screen, or all in a list."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from toolsoak.outcome import Question
from toolsoak.render.review import Marked, choices, describe_stakes, mark_difference
from toolsoak.review.agenda import Item
from toolsoak.review.screen import Screen
from toolsoak.text import excerpt, printable, shortened

_SIDE_BY_SIDE = 80


def print_screen(out: Console, screen: Screen, heading: str) -> None:
    item, question = screen.item, screen.question
    out.print(Text.assemble((heading, "dim"), ("  It can change the choice." * item.can_change_choice, "yellow")))
    out.print(printable(describe_stakes(item)), style="dim")
    out.print()
    if screen.said_before:
        out.print(Text.assemble(("Before:  ", "bold"), (excerpt(screen.said_before, 500), "dim")))
    out.print(Text.assemble(("Request: ", "bold"), shortened(question.request, 1500)))
    out.print()
    _print_sides(out, question)
    if item.about_test:
        out.print(Text.assemble(("\nIt failed: ", "bold"), printable(screen.trial.row.reason)))
    if screen.not_checked:
        out.print(Text(printable("\n- ".join(["\nNot checked:", *screen.not_checked])), "dim"))
    out.print(Text(f"\n{printable(question.text)}", "bold"))


def print_keys(out: Console, item: Item | None, *, can_undo: bool) -> None:
    keys = {word[0]: meaning for word, meaning in choices(item).items()} | {"s": "Skip"} if item else {}
    keys |= {"u": "Undo"} if can_undo else {}
    keys |= {"t": "Whole trial"} if item else {}
    entries = (Text.assemble((f"[{key}]", "bold cyan"), f" {what}") for key, what in (keys | {"q": "Quit"}).items())
    out.print(Text("  ").join(entries))


def _print_sides(out: Console, question: Question) -> None:
    reference, actual = mark_difference(question.reference, question.actual)
    sides = {"Expected": _marked(out, reference, "green")} if question.reference else {}
    sides["The model"] = _marked(out, actual, "yellow") if question.actual else Text("(nothing)", "dim")
    for row in [sides] if out.width >= _SIDE_BY_SIDE else [dict([side]) for side in sides.items()]:
        table = Table(box=None, padding=(0, 2), pad_edge=False, expand=True, header_style="bold underline")
        for title in row:
            table.add_column(title, ratio=1, overflow="fold")
        table.add_row(*row.values())
        out.print(table)


def _marked(out: Console, pieces: Marked, colour: str) -> Text:
    form = "{}" if out.color_system else "«{}»"
    return Text.assemble(*((form.format(text), f"reverse {colour}") if differs else text for text, differs in pieces))


def print_questions(out: Console, items: Sequence[Item], questions: Sequence[Question]) -> None:
    for item, question in zip(items, questions, strict=True):
        out.print(Text.assemble((item.id, "bold cyan"), "  ", (printable(question.text), "bold")))
        out.print(printable(describe_stakes(item) + " It can change the choice." * item.can_change_choice), style="dim")
        out.print(f"Request: {excerpt(question.request, 500)}")
        _print_sides(out, question)
        out.print()
