"""The latest large reports, kept so that sorting or paging one does not add it all up again."""

import threading
from typing import Any

from sqlalchemy import Engine

from toolsoak.report.cells import sweep_report
from toolsoak.report.shapes import SweepReport
from toolsoak.store.results import results_stamp
from toolsoak.store.sweeps import Sweep

LARGE = 2000
"""Cells. A smaller report is made in well under a second."""
_MOST_KEPT = 2


class ReportCache:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._lock = engine, threading.Lock()
        self._kept: dict[int, tuple[Any, SweepReport]] = {}

    def report(self, sweep: Sweep) -> SweepReport:
        """Always of the results as they are now. Its readers share it, so none may change it."""
        stamp = sweep, results_stamp(self._engine, sweep.id)  # first, so that a result which comes meanwhile shows
        if (kept := self._kept.get(sweep.id)) and kept[0] == stamp:
            return kept[1]
        report = sweep_report(self._engine, sweep)
        if len(report.cells) >= LARGE:
            with self._lock:
                others = [each for each in self._kept.items() if each[0] != sweep.id]
                self._kept = dict([*others, (sweep.id, (stamp, report))][-_MOST_KEPT:])
        return report
