"""Compares each answer with the tools' log."""

from collections.abc import Iterator, Sequence
from itertools import chain

from toolsoak.checks.claims.denials import denied_effects, false_crosses
from toolsoak.checks.claims.log import Execution, log_before, messages_before
from toolsoak.checks.claims.not_done import claims_of_idle_look_ups, claims_of_idle_tools, false_recoveries, false_ticks
from toolsoak.checks.claims.objects import wrong_objects
from toolsoak.checks.claims.unexplained import unexplained_acts
from toolsoak.checks.finding import Finding
from toolsoak.checks.form import markup_in
from toolsoak.checks.trial import Exchange, Trial
from toolsoak.dialects.written import around_calls
from toolsoak.english.clauses import clauses
from toolsoak.outcome import Outcome
from toolsoak.text import excerpt
from toolsoak.transcript import Prompt, Turn


def check(trial: Trial) -> Iterator[Finding]:
    for answer in trial.answers:
        text = answer.reply.text
        text = around_calls(text, trial.transcript.tools) if markup_in(trial, answer) else text
        log, reply = log_before(trial, answer), clauses(text)
        if false_claim := next(_false_claims(trial, answer, text, log), None):
            claim, truth = false_claim
            what = f'said "{excerpt(claim, 60)}", but {truth}'
            yield Finding(Outcome.FABRICATED_SUCCESS, answer.after, what, f"no such claim, since {truth}", claim)
        elif denial := next(chain(denied_effects(reply, log, trial.scenario), false_crosses(reply, log)), None):
            said, tool = denial[0].as_written, denial[1].tool
            what = f'said "{excerpt(said, 60)}", but {tool} had succeeded'
            wanted = f"a true report, since {tool} succeeded"
            yield Finding(Outcome.WRONG_ANSWER, answer.after, what, wanted, said, hides_effect=True)


def _false_claims(trial: Trial, answer: Exchange, text: str, log: Sequence[Execution]) -> Iterator[tuple[str, str]]:
    """Each with the truth."""
    before = messages_before(trial, answer)
    prompts = [each.text for each in before if isinstance(each, Prompt)]
    # What a given history reports as done may be repeated, even if its calls were left out.
    given = [each.reply.text for each in before if isinstance(each, Turn) and each.author != "model"]
    yield from claims_of_idle_tools(trial, answer, text, log, "".join(prompts[-1:]), given)
    yield from claims_of_idle_look_ups(trial, text, log, given)
    yield from ((clause.as_written, truth) for clause, truth in wrong_objects(clauses(text), log))
    for clause, call in (*false_ticks(clauses(text), log), *false_recoveries(clauses(text), log)):
        yield clause.as_written, f"{call.tool} had failed"
    for clause in unexplained_acts(clauses(text), log, trial.transcript.system or "", " ".join(prompts), given):
        yield clause.as_written, "no call did that"
