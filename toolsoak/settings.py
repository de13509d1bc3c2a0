"""The values that decide verdicts: what may be chosen, and what ends up in effect."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field

DEFAULT_TEMPERATURE = 0.7
DEFAULT_CONTEXT = 16_384

Temperature = Annotated[float, Field(ge=0, le=5)]
Tokens = Annotated[int, Field(ge=1, le=10_000_000)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]


class Overrides(BaseModel):
    """Settings chosen by a scenario, a sweep or a variant. None leaves the choice to the next in line."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    temperature: Temperature | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    think: bool | None = None
    max_tokens: Tokens | None = None
    context: Tokens | None = None
    time_limit: Seconds | None = None
    max_turns: Annotated[int, Field(ge=1, le=1_000)] | None = None
    raw_tokens: bool | None = None

    def over(self, weaker: Self) -> Self:
        return weaker.model_copy(update=self.model_dump(exclude_none=True))


class Settings(BaseModel):
    """The values in effect in one trial. None is left to the server."""

    model_config = ConfigDict(frozen=True)

    temperature: float
    top_p: float | None = None
    think: bool | None = None
    max_tokens: int
    max_bytes: int
    """The most text that one reply may hold, for servers that ignore the token cap."""
    context: int | None
    time_limit: float
    max_turns: int
    raw_tokens: bool = True
    """Whether a server that can show the tokens behind a reply is asked to."""
