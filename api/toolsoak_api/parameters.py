"""What routes take from a request, each with its limit."""

from contextlib import suppress
from typing import Annotated, Any, Self

from fastapi import Depends, Path, Query, Request
from pydantic import BeforeValidator, Field, ModelWrapValidatorHandler, PrivateAttr, ValidationError, model_validator
from pydantic_core import PydanticCustomError
from sqlalchemy import Engine
from starlette.convertors import PathConvertor, register_url_convertor

from toolsoak.report.samples import Selection
from toolsoak.store.browse import Id, Label, TrialFilter
from toolsoak.store.sweeps import Sweep, find_sweep
from toolsoak.text import printable

MAX_PAGE = 500
MAX_SWEEPS = 100
"""In a page of sweeps or a history, since each stands for thousands of trials."""


class _NameInPath(PathConvertor):
    """A sweep's name may hold a slash. One at the end of a path is still only a slip."""

    regex = ".*[^/]"


register_url_convertor("name", _NameInPath())

Names = Annotated[list[Label], Query(default_factory=list, max_length=100, description="A name, or a pattern with *.")]
PathId = Annotated[int, Path(ge=1, lt=2**63)]
SweepCount = Annotated[int, Query(ge=1, le=MAX_SWEEPS)]


def _share(given: Any) -> float | None:
    """From 0.95 or 95%. A blank form field is none."""
    text = str(given).strip()
    if not text:
        return None
    with suppress(ValueError):
        share = round(float(text[:-1]) / 100, 12) if text.endswith("%") else float(text)
        if 0.000001 <= share <= 0.999999:
            return share
    raise PydanticCustomError("reliability", "Give a reliability from 0.0001% to 99.9999%, written like 95% or 0.95.")


def typed_share(typed: str) -> float | None:
    """A phone's number pad has no %, and may have only a comma. Raises ValueError."""
    text = typed.strip().replace(",", ".")
    with suppress(ValueError):
        text += "%" * (float(text) > 1)
    return _share(text)


Reliability = Annotated[float | None, BeforeValidator(_share), Query(description="Such as 0.95 or 95%.")]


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


class TypedTrialQuery(TrialQuery):
    """From the page's form, which is shown again with what was typed and what is wrong with it."""

    before: Id | None = None
    _typos: dict[str, tuple[str, str]] = PrivateAttr(default_factory=dict)

    @property
    def typos(self) -> dict[str, tuple[str, str]]:
        """By field, its text and the trouble."""
        return self._typos

    @model_validator(mode="wrap")
    @classmethod
    def _keeping_typos(cls, given: dict[str, Any], validate: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return validate(given)
        except ValidationError as error:
            typos = {str(each["loc"][0]): (str(each["input"]), each["msg"]) for each in error.errors()}
        query = validate({name: value for name, value in given.items() if name not in typos})
        query.typos.update(typos)
        return query
