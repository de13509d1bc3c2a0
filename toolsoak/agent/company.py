"""How many trials shared the server with one trial, which gives it more time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from toolsoak.agent.line import Line
from toolsoak.transcript import Turn

# Beyond this, a server that hangs would go unnoticed for hours.
_MOST_TIME_LIMITS = 8


class Company:
    def __init__(self) -> None:
        self.most = 1
        """The most trials that were on the server at once, with this one."""
        self.on_more_time: Callable[[int], None] = lambda limits: None
        self.line = Line()
        self.served_seconds = 0.0
        """For how long its last request is known not to have waited behind the others'."""

    @contextmanager
    def asking(self, turn: Turn) -> Iterator[None]:
        place = self.line.enter()
        try:
            yield
        finally:
            self.served_seconds = self.line.leave(place, answered=turn.reply.end == "stop" and turn.author == "model")

    @property
    def time_limits(self) -> int:
        """One for each trial, since any of them may make this one wait."""
        return min(self.most, _MOST_TIME_LIMITS)

    def note(self, trials: int) -> None:
        before, self.most = self.time_limits, max(self.most, trials)
        if self.time_limits > before:
            self.on_more_time(self.time_limits - before)
