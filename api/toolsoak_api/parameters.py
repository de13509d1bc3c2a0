"""What routes take from a request, each with its limit."""

from typing import Annotated, Any

from fastapi import Depends, Path, Query, Request
from pydantic import Field, model_validator
from sqlalchemy import Engine

from toolsoak.analysis.samples import Selection
from toolsoak.store.browse import Id, Label, TrialFilter
from toolsoak.store.sweeps import Sweep, find_sweep
from toolsoak.text import printable

MAX_PAGE = 500
MAX_SWEEPS = 100
"""In a page of sweeps or a history, since each stands for thousands of trials."""

Names = Annotated[list[Label], Query(default_factory=list, max_length=100, description="A name, or a pattern with *.")]
PathId = Annotated[int, Path(ge=1, lt=2**63)]
SweepCount = Annotated[int, Query(ge=1, le=MAX_SWEEPS)]
Reliability = Annotated[float | None, Query(ge=0.001, le=0.9999)]


async def _engine(request: Request) -> Engine:
    engine: Engine = request.app.state.engine
    return engine


Database = Annotated[Engine, Depends(_engine)]


def _sweep(engine: Database, sweep: Annotated[str, Path(description="An id, or a name for its latest.")]) -> Sweep:
    return find_sweep(engine, sweep)


async def _selection(model: Names, scenario: Names, variant: Names) -> Selection:
    return Selection(*([printable(name) for name in names if name] for names in (model, scenario, variant)))


NamedSweep = Annotated[Sweep, Depends(_sweep)]
Only = Annotated[Selection, Depends(_selection)]


class TrialQuery(TrialFilter, extra="forbid"):
    """A misspelt filter is refused, since ignoring it would answer another question."""

    after: Id | None = None
    limit: int = Field(default=100, ge=1, le=MAX_PAGE)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A form sends the fields that were left blank too."""
        return {name: value for name, value in given.items() if value != ""}
