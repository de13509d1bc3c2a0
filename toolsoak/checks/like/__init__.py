"""The check of a trial against runs that are known to be right. The rules are in docs/scenarios.md."""

from toolsoak.checks.like.check import check, is_a_reference, run_of, unchecked
from toolsoak.checks.like.turn import show_run

__all__ = ["check", "is_a_reference", "run_of", "show_run", "unchecked"]
