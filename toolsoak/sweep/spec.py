"""A sweep as the user asks for it, in options, a sweep file or an API request."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from toolsoak.settings import Overrides, Seconds, Temperature, Tokens

Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]+$")]


class SweepSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    name: Name | None = None
    models: list[Name] = []
    scenarios: list[str] = ["services"]
    variants: list[Name] = ["baseline"]
    repetitions: int = Field(default=10, ge=1)
    time_limit: Seconds | None = None
    max_tokens: Tokens | None = None
    context: Tokens | None = None
    temperature: Temperature | None = None
    raw_tokens: bool | None = None
    seed: int | None = Field(default=None, ge=0, lt=2**63)
    decide: float | None = Field(default=None, gt=0, lt=1)
    on: list[Name] = []
    priority: int = Field(default=0, ge=-100, le=100)

    @property
    def overrides(self) -> Overrides:
        return Overrides(**self.model_dump(include=set(Overrides.model_fields)))
