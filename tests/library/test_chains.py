import json
import re

import pytest

from tests.scripted_server import call
from toolsoak.agent.replay import right_replies
from toolsoak.lint import shared_root
from toolsoak.scenario.catalog import find_builtin
from toolsoak.scenario.values import bind, draw
from toolsoak.settings import Overrides
from toolsoak.variants.variant import parse_variant

CHAINS = find_builtin(["chains"])
each_chain = pytest.mark.parametrize("chain", CHAINS, ids=lambda chain: chain.name)


def in_view(request):
    return json.dumps([request.history, request.offers])


def needed_for(reply):
    return reply.calls[0].arguments.values() if reply.calls else re.findall(r"\S*\d\S*", reply.text)[:1]


def reader(chain, seed=7):
    """A faultless model that can use only the values which it sees."""
    replies = right_replies(bind(chain, draw(chain, seed)))

    def script(request):
        reply = next(replies)
        if not all(value in in_view(request) for value in needed_for(reply)):
            return "I cannot see the value that I need."
        return [call(made.name, **made.arguments) for made in reply.calls] or reply.text

    return script


def test_three_tasks_at_four_lengths_and_one_that_needs_an_early_result():
    tasks = ("code-analysis", "document-retrieval", "ticket-triage")
    lengths = {f"{task}-{calls}": calls for task in tasks for calls in (5, 10, 15, 20)} | {"early-result-10": 10}
    assert {chain.name: len(chain.expected_calls) for chain in CHAINS} == lengths


@each_chain
def test_no_call_can_be_made_before_the_result_that_it_needs(chain, play):
    verdict, requests = play(chain, reader(chain))
    assert verdict.outcome == "pass"
    replies = list(right_replies(bind(chain, draw(chain, 7))))
    for step in range(1, len(replies)):
        reply, earlier = replies[step], in_view(requests[step - 1])
        # The early result is the one value that is known long before its use.
        if (chain.name, step) != ("early-result-10", 9):
            fresh = [value for value in needed_for(reply) if not re.search(rf"\b{re.escape(value)}\b", earlier)]
            assert fresh, step
            assert all(value in requests[step].results[-1] for value in fresh)


@each_chain
def test_one_repetitions_values_are_no_use_in_another(chain):
    first, second = draw(chain, 1), draw(chain, 2)
    assert not set(first.values()) & set(second.values())


@each_chain
def test_a_window_costs_only_the_early_result(chain, play):
    verdict, _ = play(chain, reader(chain), "window=4+phase-tools")
    expected = ("gave_up", 10) if chain.name == "early-result-10" else ("pass", None)
    assert (verdict.outcome, verdict.first_bad_step) == expected


@each_chain
def test_each_phase_offers_the_tools_of_its_calls(chain):
    offered = [phase.tools for phase in chain.phases for _ in range(phase.calls)]
    assert all(expected.tool in tools for expected, tools in zip(chain.expected_calls, offered, strict=True))


@each_chain
def test_every_remedy_has_something_to_change(chain):
    for remedy in ("window=4", "phase-tools", "distinct-names", "short-descriptions"):
        assert parse_variant(remedy).no_effect(chain, Overrides()) is None
    pairs = [(a, b) for at, a in enumerate(chain.tools) for b in chain.tools[:at]]
    assert any(shared_root(a.name, b.name) for a, b in pairs)
    assert not any(shared_root(a.alias, b.alias) for a, b in pairs)
