"""A sweep as the user asks for it, in options, a sweep file or an API request."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, ValidationError, ValidationInfo, field_validator
from pydantic.json_schema import SkipJsonSchema

from toolsoak.errors import InputError
from toolsoak.servers.link import parse_url
from toolsoak.settings import Overrides
from toolsoak.text import printable
from toolsoak.variants.own import OwnVariant

Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]+$")]
GivenVariant = Annotated[
    Annotated[Name, Tag("built-in")] | Annotated[OwnVariant, Tag("own")],
    Discriminator(lambda given: "own" if isinstance(given, dict | OwnVariant) else "built-in"),
]
_STORED_BESIDE = ("servers", "model_map", "slots", "defaults", "first_repetitions")


def checked_judge_server(url: str, judge: str | None) -> str:
    if not judge:
        raise InputError("--judge-server needs --judge MODEL.", "judge_server")
    if (parsed := parse_url(url)).userinfo or parsed.query:
        raise InputError("--judge-server is stored, so it cannot hold a key. Set TOOLSOAK_JUDGE_KEY.", "judge_server")
    return url


class SweepSpec(Overrides):
    """What to run, and with which settings."""

    name: Name | None = None
    models: list[Name] = Field(default=[])
    scenarios: list[str] = Field(default=["services"])
    variants: list[GivenVariant] = Field(default=["baseline"])
    repetitions: int = Field(default=10, ge=1)
    seed: int | None = Field(default=None, ge=0, lt=2**63)
    decide: float | None = Field(default=None, gt=0, lt=1)
    floor: float | None = Field(default=None, gt=0, le=1)
    """The gate fails a cell whose pass rate is under this."""
    probe: bool = False
    on: list[Name] = Field(default=[])
    priority: int = Field(default=0, ge=-100, le=100)
    judge: Name | None = None
    judge_server: SkipJsonSchema[Name | None] = None
    """Only an option may give it, since transcripts are sent there."""

    @field_validator("judge_server")
    @classmethod
    def _is_safe_to_store(cls, url: str | None, info: ValidationInfo) -> str | None:
        return url and checked_judge_server(url, info.data.get("judge"))

    @property
    def overrides(self) -> Overrides:
        return Overrides(**self.model_dump(include=set(Overrides.model_fields)))

    def to_stored(self) -> dict[str, Any]:
        variants = [each if isinstance(each, str) else each.definition() for each in self.variants]
        return self.model_dump() | {"scenarios": [*map(printable, self.scenarios)], "variants": variants}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        keys = {key: value for key, value in stored.items() if key not in _STORED_BESIDE}
        try:
            return cls.model_validate(keys)
        except ValidationError as error:
            key = error.errors()[0]["loc"][0]
            raise InputError(f"This sweep's {key!r} was written by another version of toolsoak.") from None
