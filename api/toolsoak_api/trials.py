"""/api/trials: results, attempts and transcripts."""

import json
from typing import Annotated

from fastapi import APIRouter, Query, Response

from toolsoak.errors import NotFoundError
from toolsoak.store.browse import Result, list_results, results_by_id
from toolsoak.store.transcripts import Attempt, load_trial
from toolsoak.transcript import Transcript
from toolsoak_api.parameters import Database, PathId, TrialQuery
from toolsoak_api.responses import Body

router = APIRouter(prefix="/trials", tags=["trials"])


class TrialPage(Body):
    trials: list[Result]
    next: int | None
    """Pass it as `after` for the next page. Null on the last."""


class Trial(Body):
    trial_id: int
    state: str
    """queued, running, finished, cancelled, expired or unneeded."""
    result: Result | None
    attempts: list[Attempt]


@router.get("")
def get_trials(engine: Database, query: Annotated[TrialQuery, Query()]) -> TrialPage:
    """Finished trials, the newest sweep's first."""
    found = list_results(engine, query, query.limit + 1, after=query.after, newest_first=True)
    shown = found[: query.limit]
    return TrialPage(trials=shown, next=shown[-1].trial_id if len(found) > query.limit else None)


@router.get("/{trial}")
def get_trial(engine: Database, trial: PathId) -> Trial:
    """One trial in any state, with every attempt at it."""
    stored = load_trial(engine, trial)
    result = results_by_id(engine, [trial]).get(trial)
    state = "finished" if result else stored.row.state
    return Trial(trial_id=trial, state=state, result=result, attempts=stored.attempts)


@router.get("/{trial}/transcript", response_model=Transcript)
def get_transcript(engine: Database, trial: PathId) -> Response:
    """Everything that was sent and received. A number that JSON cannot hold, such as NaN, comes as a string."""
    stored = load_trial(engine, trial)
    if stored.transcript is None:
        why = "it was pruned, or none was recorded" if stored.row.outcome else f"it is {stored.row.state}"
        raise NotFoundError(f"Trial {trial} has no transcript: {why}.", "trial")
    # A model can emit lone surrogates, which only ASCII escapes can carry.
    document = json.loads(json.dumps(stored.transcript.model_dump()), parse_constant=str)
    return Response(json.dumps(document), media_type="application/json")
