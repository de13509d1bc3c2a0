"""Telling how far a long job is. Nothing is shown unless a program has asked for it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")


@dataclass
class Task:
    label: str
    total: int | None = None
    done: int = 0


watcher = ContextVar[Callable[[Task | None], None]]("watcher", default=lambda task: None)
"""Is given each task as it starts, and None as it ends. It reads `done` whenever it likes."""


@contextmanager
def working(label: str, total: int | None = None) -> Iterator[Task]:
    tell = watcher.get()
    tell(task := Task(label, total))
    try:
        yield task
    finally:
        tell(None)


def tracked(items: Sequence[Item], label: str) -> Iterator[Item]:
    with working(label, len(items)) as task:
        for item in items:
            yield item
            task.done += 1
