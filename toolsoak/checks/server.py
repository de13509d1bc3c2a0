"""The check of calls that the server dropped or altered: its fault if they were right, else the model's."""

from collections.abc import Iterator
from dataclasses import replace

from toolsoak.checks.calls import diagnose_call
from toolsoak.checks.finding import Finding, show_call
from toolsoak.checks.form import markup_in
from toolsoak.checks.trial import Exchange, Trial
from toolsoak.outcome import Outcome
from toolsoak.text import excerpt

_RIGHT = ("expected", "failed", "allowed")


def check(trial: Trial) -> Iterator[Finding]:
    for exchange in trial.exchanges:
        if exchange.reply.dropped_call and not markup_in(trial, exchange):
            yield _unseen_call(exchange)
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


def _unseen_call(exchange: Exchange) -> Finding:
    """Only the count of tokens, or the server's word, shows this call. Where none is wanted, it cannot be right."""
    at = exchange.after
    if at.pending or exchange.expect.any_route:
        what = "was a call that the server dropped without telling its tokens, so it may also have been a wrong one"
        return Finding(Outcome.SERVER_BROKE_CALL, at, what, at.expected, exchange.reply.text)
    what = "wrote a call where none was wanted (the server dropped it)"
    return Finding(Outcome.UNNEEDED_CALL, at, what, at.expected, exchange.reply.text)
