"""Questions and answers: the routes under /api, the /review page, and a trial's own page.

The guard has already asked for the token, and refused what another site's page sent.
"""

import re
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Body, Depends, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from toolsoak.outcome import Outcome
from toolsoak.render import review as words
from toolsoak.render.trial import narrate
from toolsoak.report.shapes import Document
from toolsoak.report.trial import answers_about, not_checked, review_trial, what_was_expected
from toolsoak.review.answering import give_answers, overturn
from toolsoak.review.passes import draw_passes
from toolsoak.review.screen import screen_for
from toolsoak.review.session import Questions, Session, Step, Topic
from toolsoak.runner.steering import steer
from toolsoak.store.answers import take_back
from toolsoak.store.browse import Id, Label, TrialFilter, list_results
from toolsoak.store.sweeps import find_sweep, list_sweeps
from toolsoak_api.parameters import Database, NamedSweep, PathId
from toolsoak_api.responses import page

router = APIRouter(tags=["review"])
pages = APIRouter(include_in_schema=False)

MAX_STEPS = 250
"""Of skips and of answers that can be undone, so that the address stays under the guard's limit."""
MAX_PASSES = 1000
_STEP = re.compile(r"(\w{1,64})-(\d{0,18})", re.ASCII)


class AnswersStored(Document):
    stored: int
    changed: dict[int, Outcome]
    """The new outcome of each trial that has one, by its id."""


@router.get("/sweeps/{sweep:name}/questions")
def get_questions(engine: Database, sweep: NamedSweep) -> Questions:
    """What the rules could not tell, as `toolsoak review --format json` gives it."""
    return Session(engine, sweep).document()


@router.post("/answers")
def post_answers(engine: Database, answers: Annotated[dict[str, Literal["right", "wrong"]], Body()]) -> AnswersStored:
    """By each question's id. Their trials are graded again before this returns. One unknown id keeps them all out."""
    answered = give_answers(engine, answers)
    return AnswersStored(stored=len(answered.ids), changed=answered.changed)


def _session(
    engine: Database, sweep: Label | None = None, topic: Topic = "open", steps: str = "", undone: Label | None = None
) -> Session:
    taken = [Step(key, int(answer) if answer else None) for key, answer in _STEP.findall(steps)]
    return Session(engine, find_sweep(engine, sweep or None), topic, taken, undone)


def _address(session: Session) -> str:
    steps = list(session.steps)
    while len(steps) > MAX_STEPS:  # an old answer goes first: it can then no longer be undone here
        steps.remove(next((step for step in steps[:-1] if step.answer_id), steps[0]))
    taken = ".".join(f"{step.question_id}-{step.answer_id or ''}" for step in steps)
    fields = {"sweep": session.sweep.id, "topic": session.topic, "steps": taken, "undone": session.undone}
    return "/review?" + urlencode({name: value for name, value in fields.items() if value and value != "open"})


@pages.get("/review")
def show_review(
    request: Request,
    engine: Database,
    sweep: Label | None = None,
    topic: Topic = "open",
    steps: str = "",
    undone: Label | None = None,
) -> Response:
    if not list_sweeps(engine, limit=1):
        return page(request, "welcome.html", live=True)
    session = _session(engine, sweep, topic, steps, undone)
    items = session.items()
    screen = screen_for(engine, items[0]) if items else None
    transcript, verdict = (screen.trial.transcript, screen.verdict) if screen else (None, None)
    return page(
        request,
        "review.html",
        session=session,
        items=items,
        screen=screen,
        entries=narrate(screen.trial.scenario, transcript, verdict) if screen and transcript and verdict else [],
        address=_address(session),
        words=words,
        checked=[] if screen else [*map(words.describe_checked, session.checked_passes())],
        agreement=[] if screen else words.describe_agreement(session.agreement()),
    )


@pages.post("/review")
def reply(
    session: Annotated[Session, Depends(_session)],
    word: Annotated[Literal["right", "wrong", "skip", "undo"], Form()],
    question: Annotated[Label, Form()] = "",
) -> Response:
    if word == "undo":
        session.undo()
    else:
        session.reply(question, word)
    return RedirectResponse(_address(session), 303)


@pages.post("/review/passes")
def check_passes(
    engine: Database, sweep: Annotated[Label, Query()], count: Annotated[int, Form(ge=1, le=MAX_PASSES)]
) -> Response:
    session = Session(engine, find_sweep(engine, sweep), "passes")
    draw_passes(engine, session.sweep, count)
    return RedirectResponse(_address(session), 303)


class TrialList(TrialFilter):
    """The trials that next and previous go through. With no filter and no order, those of the same sweep."""

    newest_first: bool = False


@pages.get("/trials/{trial}")
def show_trial(request: Request, engine: Database, trial: PathId, among: Annotated[TrialList, Query()]) -> Response:
    stored, verdict = review_trial(engine, trial)
    which = among if among != TrialList() else TrialList(sweep_id=stored.row.sweep_id)
    filters = TrialFilter(**which.model_dump(exclude={"newest_first"}))
    neighbours = {
        label: found[0].trial_id
        for label, backwards in (("Previous", not which.newest_first), ("Next", which.newest_first))
        if (found := list_results(engine, filters, 1, after=trial, newest_first=backwards))
    }
    return page(
        request,
        "trial.html",
        stored=stored,
        outcome=stored.row.outcome and Outcome(stored.row.outcome),
        verdict=verdict,
        entries=narrate(stored.scenario, stored.transcript, verdict) if stored.transcript and verdict else [],
        expected=what_was_expected(stored),
        gaps=not_checked(stored),
        answers=answers_about(engine, verdict),
        neighbours=neighbours,
        among=urlencode(among.model_dump(mode="json", exclude_defaults=True)),
        live=stored.row.state in ("queued", "running"),
    )


@pages.post("/trials/{trial}")
def answer_trial(
    request: Request,
    engine: Database,
    trial: PathId,
    word: Annotated[Literal["right", "wrong", "set_aside"] | None, Form()] = None,
    undo: Annotated[Id | None, Form()] = None,
) -> Response:
    if undo:
        take_back(engine, [undo], steer)
    elif word:
        overturn(engine, trial, right=word == "right", of_test=word == "set_aside")
    return RedirectResponse(f"/trials/{trial}?{urlencode(request.query_params)}".rstrip("?"), 303)
