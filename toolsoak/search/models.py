"""What counts about a model apart from its pass rate: its size, its tool support, and how simple its variant is.

Searches and the verdict on a grid both decide these here.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from toolsoak.variants.variant import BASELINE

Measure = Literal["memory_bytes", "size_bytes", "parameters", "name"]
Exclusion = Literal["no_tools", "too_large", "no_size"]

_TOLD: tuple[Measure, ...] = ("memory_bytes", "size_bytes", "parameters")
# Not the active part of 30B-A3B, nor the 8 of 3_8b, which may be 3.8.
_COUNT_IN_NAME = re.compile(r"(?<![a-z\d.])(?<![^a-z]\d_)(?:(\d\d?)x)?(\d{1,4}(?:\.\d+)?b|\d{2,3}m)(?![a-z\d])")


class ModelFacts(NamedTuple):
    """What a server told of a model."""

    size_bytes: int | None = None
    parameters: int | None = None
    memory_bytes: int | None = None
    supports_tools: bool | None = None
    thinks: bool = False
    builds: int = 1
    """How many different weights, kinds of server or judges its trials met."""
    context: int | None = None
    """The one in effect, on a server where a request can ask for a larger one."""


def supports_tools(told: Iterable[bool | None], variant: str, *, refused: bool, scored: bool) -> bool | None:
    """`told` is what its servers say, and `refused` that a trial ended as `unsupported`."""
    said = set(told) - {None}
    if scored:
        return True
    if False in said:
        return False
    # Under another variant, what was refused may be one of its settings.
    return True if said else False if refused and variant == BASELINE else None


def exclusion(facts: ModelFacts, max_memory: int | None) -> Exclusion | None:
    """Why a model is out, however its trials go."""
    if facts.supports_tools is False:
        return "no_tools"
    needs = facts.memory_bytes or facts.size_bytes
    if max_memory and not 0 < (needs or 0) <= max_memory:
        return "too_large" if needs else "no_size"
    return None


def count_changes(definition: Mapping[str, Any]) -> int:
    """How much a variant asks of its user. Each built-in part is one change, and so is all that the user wrote."""
    return len(definition["with"]) + bool(definition.keys() - {"name", "with"})


def parameters_in_name(model: str) -> int | None:
    """As in qwen3:1.7b, SmolLM2-360M or Mixtral-8x7B."""
    counts = (
        round(int(experts or 1) * float(count[:-1]) * (1e9 if count[-1] == "b" else 1e6))
        for experts, count in _COUNT_IN_NAME.findall(model.lower())
    )
    return max(counts, default=None)


class Served(Protocol):
    @property
    def model(self) -> str: ...
    @property
    def target(self) -> str | None: ...


S = TypeVar("S", bound=Served)


@dataclass(frozen=True)
class Sizes:
    """The models' sizes in one measure, since bytes and parameters do not compare."""

    measure: Measure
    told: Mapping[tuple[str, str | None], int]

    @classmethod
    def of(cls, models: Sequence[Served], ran: Sequence[Served] = ()) -> "Sizes":
        """In the best measure that is known for most of those that ran, or of all. A listing tells no memory.

        The names count only where no server tells any size.
        """

        def in_measure(measure: Measure) -> Sizes:
            sizes = (parameters_in_name(e.model) if measure == "name" else getattr(e, measure, None) for e in models)
            return cls(measure, {(e.model, e.target): size for e, size in zip(models, sizes, strict=True) if size})

        def known(sizes: Sizes) -> tuple[int, int]:
            judged = ran or models
            own = sum((each.model, each.target) in sizes.told for each in judged)
            return sum(bool(sizes.size(each)) for each in judged), own

        told = [sizes for sizes in map(in_measure, _TOLD) if sizes.told]
        return max(told, key=known) if told else in_measure("name")

    def size(self, one: Served) -> int | None:
        """What its server tells, or else the most that another tells of the same model."""
        elsewhere = (size for (model, _), size in self.told.items() if model == one.model)
        return self.told.get((one.model, one.target)) or max(elsewhere, default=None)

    def is_borrowed(self, one: Served) -> bool:
        return bool(self.size(one)) and (one.model, one.target) not in self.told

    def smallest_first(self, models: Iterable[S], then: Callable[[S], float] = lambda one: 0) -> list[S]:
        """Those of unknown size come last. One that was never loaded goes by its weights.

        Where only names tell, one whose name does not keeps its place, which the user may have chosen.
        """

        def rank(one: S) -> tuple[float, float]:
            weights = getattr(one, "size_bytes", None) if self.measure == "memory_bytes" else None
            return self.size(one) or weights or inf, then(one)

        if self.measure != "name":
            return sorted(models, key=rank)
        given = sorted(models, key=then)
        by_size = iter(sorted(filter(self.size, given), key=rank))
        return [next(by_size) if self.size(one) else one for one in given]
