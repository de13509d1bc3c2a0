"""`toolsoak review`"""

import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import click
from rich.console import Console

from toolsoak.cli.result_options import as_document, format_option
from toolsoak.cli.terminal import console
from toolsoak.errors import InputError
from toolsoak.render.review import describe_agreement, describe_changes, describe_checked, describe_saved
from toolsoak.render.terminal.review import print_keys, print_questions, print_screen
from toolsoak.render.terminal.trial import print_trial
from toolsoak.review.answering import give_answers, read_answers
from toolsoak.review.passes import draw_passes
from toolsoak.review.save import save_answers
from toolsoak.review.screen import screen_for
from toolsoak.review.session import Session
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep
from toolsoak.text import plural, printable

_WORDS = {"r": "right", "w": "wrong", "s": "skip"}


@click.command("review")
@click.argument("sweep", required=False)
@click.option("--passes", type=click.IntRange(1), metavar="N", help="Check the grader on N random passes.")
@click.option("-m", "--model", metavar="NAME", help="With --passes: this model's. Default: the chosen model's.")
@click.option("--judged", is_flag=True, help="Answer what the judge has answered, to see how often it agrees with you.")
@click.option("--answers", type=click.File("rb"), metavar="FILE", help='Take answers from JSON: {"ID": "right"}.')
@click.option(
    "--save",
    type=click.Path(exists=True, path_type=Path),
    metavar="DIR",
    help="Write your answers into the scenarios there. Without SWEEP, those of every sweep.",
)
@format_option()
def command(
    sweep: str | None,
    passes: int | None,
    model: str | None,
    judged: bool,
    answers: BinaryIO | None,
    save: Path | None,
    form: str,
) -> None:
    """Answer what the rules could not tell, one key for each question.

    SWEEP is an id or a name, and defaults to the latest. Answers apply at once and to later sweeps, with no model.
    Outside a terminal it lists the questions.
    """
    if model and not passes:
        raise InputError("-m chooses whose passes to check, so it needs --passes.")
    if passes and judged:
        raise InputError("Give --passes or --judged, not both.")
    engine, out = open_database(), console(stderr=form == "json")
    session = Session(engine, find_sweep(engine, sweep), "passes" if passes else "judged" if judged else "open")
    if passes:
        draw_passes(engine, session.sweep, passes, model)
    if answers:
        answered = give_answers(engine, read_answers(answers.read(), getattr(answers, "name", "The input")))
        out.print(f"Stored {plural(len(answered.ids), 'answer')}. {describe_changes(answered.changed)}")
    if save:
        out.print(printable(describe_saved(save_answers(engine, save, session.sweep.id if sweep else None))))
    if form == "json":
        click.echo(as_document(session.document()), nl=False)
        return
    if not (answers or save):
        if sys.stdin.isatty() and sys.stdout.isatty():
            with suppress(KeyboardInterrupt, EOFError):  # each answer is stored already
                _ask(out, session)
        else:
            print_questions(out, *session.questions())
    _print_summary(out, Session(engine, session.sweep, session.topic))


def _ask(out: Console, session: Session) -> None:
    news = ""
    while (items := session.items()) or session.steps:
        screen = screen_for(session.engine, items[0]) if items else None
        out.clear()
        if news:
            out.print(news, style="green")
        if screen:
            print_screen(out, screen, f"Question {len(session.steps) + 1} of {len(session.steps) + len(items)}")
        else:
            out.print("That was the last question.")
        print_keys(out, screen.item if screen else None, can_undo=bool(session.steps))
        while (key := click.getchar().lower()) not in ("q", "u", *(_WORDS if screen else "\r\n")):
            if key == "t" and screen:
                print_trial(out, screen.trial, screen.verdict)
                print_keys(out, screen.item, can_undo=bool(session.steps))
        if key == "u":
            news = f"Undone. {describe_changes(session.undo())}" if session.steps else ""
        elif screen and key in _WORDS:
            changed = session.reply(screen.item.id, _WORDS[key])
            news = "Skipped." if key == "s" else f"You said {_WORDS[key]}. {describe_changes(changed)}"
        else:
            return


def _print_summary(out: Console, session: Session) -> None:
    sweep, items = session.sweep, session.items()
    for line in [*map(describe_checked, session.checked_passes()), *describe_agreement(session.agreement())]:
        out.print(printable(line))
    if items:
        deciding = sum(item.can_change_choice for item in items)
        of_them = f", of which {deciding or 'none'} can change the choice" if session.topic == "open" else ""
        out.print(f"Sweep {sweep.id} has {plural(len(items), 'question')} left{of_them}.")
    else:
        out.print(f"Sweep {sweep.id} has no question left.")
    out.print(f"`toolsoak recommend {sweep.id}` gives the verdict with your answers.")
