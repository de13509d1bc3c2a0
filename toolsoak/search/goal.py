"""What a search looks for, and among what. It is stored with its sweep."""

from dataclasses import dataclass
from math import ceil

from pydantic import BaseModel

DEFAULT_RELIABILITY = 0.9


@dataclass(frozen=True)
class Goal:
    reliability: float
    overall: bool = False
    """The mean of the scenarios' rates has to reach it, instead of each one."""
    max_memory: int | None = None
    most_repetitions: int | None = None

    @property
    def good(self) -> float:
        """A candidate at this rate is rarely dropped. Nearer the line, a proof takes thousands of trials."""
        return (1 + self.reliability) / 2

    def warm_up(self, scenarios: int) -> int:
        """The repetitions before a proof starts: in all, enough for two failures at the line."""
        return max(1, ceil(round(2 / (1 - self.reliability) / scenarios, 6)))


class Budget(BaseModel, frozen=True):
    trials: int | None = None
    seconds: float | None = None
    """Of time in which a trial was running."""


class Entrant(BaseModel, frozen=True):
    """A model on a target."""

    model: str
    target: str | None = None
    variants: tuple[str, ...]
    """Those that it may start with, simplest first."""
    size_bytes: int | None = None
    """This and the rest are from its server's listing."""
    parameters: int | None = None
    supports_tools: bool | None = None


class Search(BaseModel, frozen=True):
    goal: Goal
    budget: Budget = Budget()
    scenarios: tuple[str, ...]
    """Their names. Everywhere else in a search, a scenario is an index into this."""
    scenario_hashes: tuple[str, ...] = ()
    entrants: tuple[Entrant, ...]
    variant_hashes: dict[str, str] = {}
    """Of the entrants' variants, by name."""
    remedies: dict[str, frozenset[int]] = {}
    """Those that it may add by itself, each with the scenarios in which it changes something."""
