"""How one worker was started."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from toolsoak.fleet.hardware import Hardware
from toolsoak.runner.slots import SlotCount
from toolsoak.servers.names import canonical
from toolsoak.store.queue import DEFAULT_TIMES, QueueTimes


@dataclass(frozen=True)
class Options:
    name: str
    pool: str
    hardware: Hardware
    server: str | None = field(repr=False)
    """None finds the one on this machine. It may hold a password."""
    slots: SlotCount | None
    """None is `auto`, except for sweeps that were stored to run one trial at a time."""
    pull: bool
    model_map: Mapping[str, str]
    """The server's own name for a model, by the canonical name that sweeps use."""
    lease: float

    @property
    def tick(self) -> float:
        """Seconds between two rounds of each chore: 5 at the default lease."""
        return self.lease / 8

    @property
    def times(self) -> QueueTimes:
        return QueueTimes(lease=self.lease, backoff=DEFAULT_TIMES.backoff * self.lease / DEFAULT_TIMES.lease)

    def served_name(self, model: str) -> str:
        return self.model_map.get(model, model)

    def advertised(self, served: Iterable[str]) -> list[str]:
        """Every name under which a sweep can ask for one of the server's models."""
        present = set(map(canonical, served))
        return sorted(name for name in {*present, *self.model_map} if canonical(self.served_name(name)) in present)
