"""The check of calls that the server dropped or altered: its fault if they were right, else the model's."""

from collections.abc import Iterator
from dataclasses import replace

from toolsoak.checks.calls import diagnose_call
from toolsoak.checks.finding import Finding, show_call
from toolsoak.checks.trial import Trial
from toolsoak.outcome import Outcome
from toolsoak.text import excerpt

_RIGHT = ("expected", "failed", "allowed")


def check(trial: Trial) -> Iterator[Finding]:
    for exchange in trial.exchanges:
        for discrepancy in exchange.discrepancies:
            written, delivered = discrepancy.written, discrepancy.delivered
            if delivered and (delivered.standing in _RIGHT or written.standing not in _RIGHT):
                continue
            if written.standing not in _RIGHT:
                mistake = diagnose_call(trial, written)
                yield replace(mistake, what=f"{mistake.what} (the server dropped it)", actual=exchange.reply.raw)
            elif delivered or not exchange.reply.calls or written.standing == "expected":
                actual = show_call(delivered.shown) if delivered else None
                fate = f"turned into {excerpt(actual, 60)}" if actual else "dropped"
                what = f"was a right call to {written.shown.name}, which the server {fate}"
                yield Finding(Outcome.SERVER_BROKE_CALL, written.at, what, show_call(written.shown), actual)
