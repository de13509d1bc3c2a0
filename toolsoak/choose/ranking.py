"""What a verdict may say of its choice's size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from toolsoak.report.names import subject_name
from toolsoak.report.shapes import Subject
from toolsoak.search.sizes import Measure, Served, size_of
from toolsoak.text import listed

_MEASURES: dict[Measure, str] = {
    "memory_bytes": "Size here is the memory in use when loaded.",
    "size_bytes": "Size here is that of the weights, and not the memory in use.",
    "parameters": "Size here is the number of parameters.",
}


@dataclass(frozen=True)
class Ranking:
    models: Sequence[Served]
    measure: Measure

    def size(self, one: Served) -> int | None:
        own = (each for each in self.models if (each.model, each.target) == (one.model, one.target))
        return size_of(one if one in self.models else next(own), self.models, self.measure)

    def compares(self, one: Served, other: Served) -> bool:
        return bool(self.size(one) and self.size(other))

    def title(self, choice: Subject, rivals: Sequence[Subject]) -> str:
        """`rivals` come after the choice, and are not ruled out."""
        if all(self.compares(choice, each) for each in rivals):
            return "the smallest"
        return "the smallest of known size" if self.size(choice) else "one"

    def caveats(self, choice: Subject, rivals: Sequence[Subject]) -> Iterator[str]:
        if len(self.models) > 1 and self.size(choice):
            yield _MEASURES[self.measure]
        if unsized := [subject_name(each, variant=False) for each in rivals if not self.size(each)]:
            yield f"No size is known for {listed(unsized)}, which may be smaller."

    def notes(self) -> Iterator[str]:
        borrowed = (each for each in self.models if self.size(each) and not getattr(each, self.measure))
        if names := [f"{each.model} on {each.target}" for each in borrowed]:
            yield f"Ranked by the size that another server gives for the same model: {listed(names)}."
