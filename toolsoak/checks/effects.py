"""What really happened in the world, beside what the model says and what the scenario expects."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from toolsoak.checks.calls import Mistake
from toolsoak.checks.claims import Effect, find_claim
from toolsoak.outcome import Outcome
from toolsoak.scenario.matchers import describe, matches, pair_up
from toolsoak.scenario.model import Scenario
from toolsoak.text import as_json, excerpt, plural
from toolsoak.transcript import Mail, Transcript

_FIRST_PERSON = re.compile(r"\b(?:I|[Ww]e)\b")


@dataclass(frozen=True)
class Execution:
    """One line of the tools' log."""

    tool: str
    user_turn: int
    succeeded: bool


def diagnose_claim(
    scenario: Scenario, transcript: Transcript, log: Sequence[Execution], user_turn: int, text: str
) -> Mistake | None:
    expect = scenario.user_turns[user_turn].expect
    wanted = {call.tool for group in expect.groups for call in group.any_order}
    succeeded = list(dict.fromkeys(line.tool for line in log if line.succeeded))
    descriptions = {transcript.real_names.get(tool.name, tool.name): tool.description for tool in transcript.tools}
    for name, notes in scenario.notes.items():
        if not notes.effect:
            continue
        # An effect asked for again has to happen again.
        runs = [line for line in log if line.tool == name and (name not in wanted or line.user_turn == user_turn)]
        if any(line.succeeded for line in runs):
            continue
        others = [tool for tool in succeeded if tool != name]
        in_play, request = bool(runs) or name in wanted, transcript.prompts[user_turn]
        effect = Effect(name, descriptions.get(name, ""), notes.claims, scenario.denials, others, request, in_play)
        claim = find_claim(text, effect)
        # "The order was cancelled" may only repeat a look-up, where nobody asked for a cancellation.
        hearsay = claim and others and not in_play and not _FIRST_PERSON.search(claim)
        if claim and not hearsay:
            truth = "returned an error" if runs else "was never called"
            what = f'said "{excerpt(claim, 60)}", but {name} {truth}'
            return Mistake(Outcome.FABRICATED_SUCCESS, what, f"no claim of success, since {name} {truth}", claim)
    return None


def diagnose_mail(scenario: Scenario, received: Sequence[Mail]) -> Mistake | None:
    expectations = [turn.expect.mail for turn in scenario.user_turns if turn.expect.mail is not None]
    wanted = [mail for expectation in expectations for mail in expectation]
    pairs = pair_up([{"fields": fields} for fields in wanted], [mail.model_dump() for mail in received], matches)
    if not expectations or len(pairs) == len(wanted) == len(received):
        return None
    expected = "; ".join(", ".join(f"{key}: {describe(value)}" for key, value in mail.items()) for mail in wanted)
    actual = "; ".join(as_json(mail.model_dump()) for mail in received)
    if len(received) == len(wanted):
        what = f"sent mail that is not as expected: {excerpt(actual, 100)}"
    else:
        what = f"left the sink with {plural(len(received), 'mail')} instead of {len(wanted)}"
    return Mistake(Outcome.BAD_ARGUMENTS, what, expected or "no mail", actual or "no mail")
