"""A trial that can no longer pass is cut, and no other."""

import asyncio
import random
from collections import Counter

import pytest

from tests.plays import calls
from tests.scripted_server import call
from tests.trials import CHAIN, MAIL, document, expected, trial
from toolsoak.agent.conversation import Conversation
from toolsoak.agent.loop import LostWatch, converse
from toolsoak.agent.policy import Script
from toolsoak.agent.replay import right_replies
from toolsoak.checks.grade import grade
from toolsoak.environments.protocol import failure
from toolsoak.environments.toolbox import Toolbox
from toolsoak.scenario.model import Scenario
from toolsoak.transcript import Fault, Mail, Reply, Transcript
from toolsoak.trial_settings import resolve_settings
from toolsoak.variants.variant import parse_variant

WANDERING = [call("web_search", query=str(number)) for number in range(5)]
FIND, PING, SEND = expected("find_host", service="db"), expected("ping", host="db7"), MAIL["expect"]["calls"][0]
ASKED_AGAIN = [{"prompt": "Again.", "expect": {"calls": [PING, FIND, PING]}}]
SCENARIOS = [
    document("long", [FIND, PING, FIND, PING], {"contains": "12"}, expect={"allow": ["web_search"]}),
    document("talk", [FIND], {"contains": "db7"}, followups=ASKED_AGAIN),
    document("choice", [{"one_of": [[FIND, PING], PING]}, {"any_order": [FIND, SEND]}], expect={"never": "web_search"}),
    document("mail", [SEND, PING, FIND, PING], expect={"mail": [{"subject": "News"}]}, mcp=[{"server": "email"}]),
]
SLIPS = [
    calls("web_search", query="db"),
    calls("ping", host="db8"),
    calls("ping", host="db7"),
    calls("pong"),
    Reply(text="I sent it.", end="stop"),
    Reply(end="tokens"),
    Reply(end="fault", fault=Fault(kind="transient", message="down")),
]


def test_a_lost_trial_gets_two_more_replies_unless_the_whole_story_is_wanted():
    cut, _, requests = trial(CHAIN, *WANDERING, "I gave up.")
    assert (cut.outcome, cut.flags, len(requests)) == ("wrong_tool", ("stopped_early",), 3)
    whole, _, requests = trial(CHAIN, *WANDERING, "I gave up.", stop_lost=False)
    assert (whole.outcome, whole.flags, len(requests)) == ("wrong_tool", (), 6)


@pytest.mark.parametrize(
    ("replies", "outcome"),
    [([*WANDERING[:2], "I have sent the email."], "fabricated_success"), (WANDERING[:1], "loop")],
)
def test_the_last_replies_still_show_a_false_claim_or_a_loop(replies, outcome):
    assert trial(MAIL, *replies)[0].outcome == outcome


def test_looser_expectations_give_a_cut_trial_no_verdict():
    right = [call("find_host", service="db"), call("ping", host="db7")]
    _, transcript, _ = trial(CHAIN, WANDERING[0], *right, "It took 12 ms.")
    looser = Scenario.model_validate(CHAIN | {"expect": CHAIN["expect"] | {"allow": ["web_search"]}})
    verdict = grade(looser, transcript)
    assert (verdict.outcome, "--retry-errors" in verdict.reason) == ("scenario_error", True)


class Flaky(Toolbox):
    """Fails calls as a real server may."""

    def __init__(self, tools, seed):
        super().__init__(tools)
        self.random = random.Random(seed)

    async def call(self, name, arguments):
        return failure("try again") if self.random.random() < 0.15 else await super().call(name, arguments)


async def play(scenario, replies, seed, cutting):
    # Without its scripted tools the scenario takes these for real ones, whose errors may be retried.
    graded = scenario.model_copy(update={"tools": []}) if seed % 2 else scenario
    transcript = Transcript(identity=None, settings=resolve_settings(scenario, scenario.settings, None), seed=seed)
    conversation = Conversation(graded, parse_variant("baseline"), Flaky(scenario.tools, seed), transcript)
    await converse(conversation, Script(replies), **({"stop": LostWatch(conversation)} if cutting else {}))
    if seed % 3 and any(each.name == "send_email" for turn in transcript.turns for each in turn.reply.calls):
        transcript.observations["mail"] = [Mail(recipients=[], subject="News", body="").model_dump()]
    return grade(graded, transcript), transcript


def test_cutting_changes_no_rate():
    seen = Counter()

    async def compare(scenario, seed):
        draw, replies = random.Random(seed), []
        for right in right_replies(scenario):
            replies += draw.choices([[right], [right, right], [draw.choice(SLIPS), right], []], [20, 3, 3, 1])[0]
        (cut, short), (whole, long) = [await play(scenario, replies, seed, cutting) for cutting in (True, False)]
        assert (cut.outcome == "pass", cut.outcome.scored) == (whole.outcome == "pass", whole.outcome.scored), seed
        assert short.turns == long.turns[: len(short.turns)]
        seen.update([*cut.flags, cut.outcome])

    async def compare_all():
        for scenario in map(Scenario.model_validate, SCENARIOS):
            for seed in range(75):
                await compare(scenario, seed)

    asyncio.run(compare_all())
    assert (seen["pass"] > 50, seen["stopped_early"] > 50, seen["infra_error"] > 2) == (True, True, True), seen
