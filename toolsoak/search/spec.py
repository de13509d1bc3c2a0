"""A search's stop rule: what it has to prove, among which models, and what it may spend."""

from dataclasses import dataclass

from pydantic import BaseModel

DEFAULT_RELIABILITY = 0.9


@dataclass(frozen=True)
class Goal:
    reliability: float
    overall: bool = False
    """The mean of the scenarios' rates, by weight, has to reach it, instead of each one."""
    max_memory: int | None = None
    most_repetitions: int | None = None
    """In each scenario or, under `overall`, on average."""

    @property
    def halfway(self) -> float:
        """Between the reliability and 100%. A candidate at this rate is rarely dropped."""
        return (1 + self.reliability) / 2


class Budget(BaseModel, frozen=True):
    trials: int | None = None
    seconds: float | None = None
    """Of time in which a trial was running."""


class ListedModel(BaseModel, frozen=True):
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
    models: tuple[ListedModel, ...]
    scenarios: tuple[str, ...]
    """Their names. Everywhere else in a search, a scenario is an index into this."""
    weights: tuple[float, ...]
    scenario_hashes: tuple[str, ...] = ()
    tags: tuple[tuple[str, ...], ...] = ()
    from_a_log: bool = False
    """A weight is then a number of logged turns."""
    variant_hashes: dict[str, str] = {}
    """Of the models' variants, by name."""
    remedies: dict[str, frozenset[int]] = {}
    """Those that it may add by itself, each with the scenarios in which it changes something."""
    seed: int = 0
    """The sweep's, which fixes the draws."""
    settles_all: bool = False
    """For --decide: every candidate is tried, also after one is proven."""
    had_another_rule: bool = False
    """An earlier release chose its trials, and it has not been resumed since."""
    other_models: tuple[ListedModel, ...] = ()
    """What else the servers had, to suggest when none of `models` will do."""
