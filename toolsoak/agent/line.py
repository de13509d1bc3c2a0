"""Our own requests on one server, and which of them cannot be waiting behind another."""

import math
import time
from dataclasses import dataclass

# Requests that are sent within this time may reach the server in either order.
_RACE_SECONDS = 0.25


@dataclass(eq=False)
class Place:
    sent_at: float
    first_since: float
    """When the last request ahead of it ended."""
    overtaken_at: float = math.inf

    def may_be_behind(self, other: "Place") -> bool:
        return other.sent_at < self.sent_at + _RACE_SECONDS


class Line:
    """Servers take requests in order. So one has been taken once none is ahead of it, or a later one is answered."""

    def __init__(self) -> None:
        self._places: list[Place] = []

    def enter(self) -> Place:
        present = time.monotonic()
        self._places.append(Place(present, present))
        return self._places[-1]

    def leave(self, place: Place, *, answered: bool) -> float:
        """Returns for how long it is known not to have waited behind another."""
        present = time.monotonic()
        self._places.remove(place)
        for other in self._places:
            if place.may_be_behind(other):
                place.first_since = present
            if other.may_be_behind(place):
                other.first_since = present
            elif answered:
                other.overtaken_at = min(other.overtaken_at, present)
        return present - min(place.first_since, place.overtaken_at)
