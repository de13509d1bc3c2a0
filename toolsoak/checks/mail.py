"""The check of what the mail sink received."""

from collections.abc import Iterator
from dataclasses import replace

from toolsoak.checks.finding import Finding
from toolsoak.checks.trial import Trial
from toolsoak.matching.matchers import describe, matches, pair_up
from toolsoak.outcome import Outcome
from toolsoak.text import as_json, excerpt, plural


def check(trial: Trial) -> Iterator[Finding]:
    expectations = [turn.expect.mail for turn in trial.scenario.user_turns if turn.expect.mail is not None]
    if not (expectations and trial.finished and trial.complete):
        return
    wanted = [mail for expectation in expectations for mail in expectation]
    received = [mail.model_dump() for mail in trial.transcript.mail]
    if len(pair_up([{"fields": fields} for fields in wanted], received, matches)) == len(wanted) == len(received):
        return
    expected = "; ".join(", ".join(f"{key}: {describe(value)}" for key, value in mail.items()) for mail in wanted)
    actual = "; ".join(map(as_json, received))
    if len(received) == len(wanted):
        what = f"sent mail that is not as expected: {excerpt(actual, 100)}"
    else:
        what = f"left the sink with {plural(len(received), 'mail')} instead of {len(wanted)}"
    last_call = replace(trial.end, step=max(len(trial.moves), 1))
    yield Finding(Outcome.BAD_ARGUMENTS, last_call, what, expected or "no mail", actual or "no mail")
