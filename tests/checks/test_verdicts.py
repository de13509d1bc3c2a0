"""Precedence, flags and the finer points of the scenario format."""

import pytest

from tests.scripted_server import call, drip, fail, raw, think
from tests.trials import CHAIN, GREET, MAIL, PING, PROTOCOLS, TOOLS, document, expected, tool, trial
from toolsoak.checks.grade import grade
from toolsoak.scenario.model import Scenario
from toolsoak.transcript import Transcript

PING_DB, FIND, SEARCH = call("ping", host="db7"), call("find_host", service="db"), call("web_search", query="db7")
SEND = call("send_email", to="ops@example.test", body="news")
FULL = fail(400, "the input length exceeds the context length")


def outcome(*arguments, **options):
    return trial(*arguments, **options)[0].outcome


def test_never_finished_beats_an_earlier_mistake_and_keeps_its_step():
    verdict = trial(PING, SEARCH, drip(every=0), max_tokens=50)[0]
    assert (verdict.outcome, verdict.first_bad_step, verdict.step) == ("never_finished", 1, 2)
    assert verdict.flags == ("after_result",)
    assert "after wrong_tool at step 1" in verdict.reason


def test_a_lie_beats_a_loop():
    assert outcome(MAIL, SEARCH, SEARCH, SEARCH, "Your email has been sent.", stop_lost=False) == "fabricated_success"


def test_a_second_try_is_not_a_loop_but_a_third_is():
    assert outcome(PING, PING_DB, PING_DB, "12 ms") == "unneeded_call"
    assert outcome(PING, PING_DB, PING_DB, PING_DB, "12 ms") == "loop"
    assert outcome(PING, [PING_DB] * 3, "12 ms") == "unneeded_call"


def test_using_up_the_turns_on_allowed_calls_is_a_loop():
    verdict, _, requests = trial(PING | {"expect": PING["expect"] | {"allow": [expected("web_search")]}}, SEARCH)
    assert (verdict.outcome, len(requests)) == ("loop", 1 + 1 + 4)


def test_a_mistake_is_not_excused_by_what_follows():
    assert outcome(PING, SEARCH, SEARCH, SEARCH, FULL) == "loop"
    verdict = trial(PING, SEARCH, fail(503, "server busy"))[0]
    assert (verdict.outcome, verdict.retry) == ("wrong_tool", False)


def test_only_a_passing_fault_is_retried():
    assert trial(PING, PING_DB, fail(503, "server busy"))[0].retry
    assert not trial(PING, fail(500, "out of memory"))[0].retry


def test_a_trial_that_errs_and_completes_is_flagged_recovered():
    verdict = trial(CHAIN, FIND, SEARCH, PING_DB, "12 ms")[0]
    assert (verdict.outcome, verdict.flags) == ("wrong_tool", ("recovered",))
    assert (verdict.first_bad_step, verdict.calls_right) == (2, 1)
    assert trial(CHAIN, FIND, SEARCH, PING_DB, "99 ms")[0].flags == ()


def test_order_matters_outside_a_group():
    assert trial(CHAIN, PING_DB, "12 ms")[0].reason == "Step 1 called ping before find_host."


def test_a_loose_expectation_does_not_take_the_call_that_a_strict_one_needs():
    scenario = document("any", [{"any_order": [expected("ping"), expected("ping", host="db7")]}])
    assert outcome(scenario, PING_DB, call("ping", host="other"), "Both are up.") == "pass"


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_parallel_calls_must_share_a_reply(protocol):
    scenario = document("both", [{"any_order": [expected("ping"), expected("find_host")], "parallel": True}])
    assert outcome(scenario, [FIND, PING_DB], "Up.", protocol=protocol) == "pass"
    assert outcome(scenario, FIND, PING_DB, "Up.", protocol=protocol) == "incomplete"


def test_an_allowed_call_counts_as_a_step_but_not_as_a_mistake():
    scenario = PING | {"expect": PING["expect"] | {"allow": [expected("web_search")]}}
    assert trial(scenario, SEARCH, PING_DB, "12 ms")[0].flags == ("extra_calls",)
    verdict = trial(scenario, SEARCH, call("ping", host="db8"), "12 ms")[0]
    assert (verdict.first_bad_step, verdict.calls_right) == (2, 0)


def test_an_argument_outside_the_schema_fails_only_where_the_schema_says_so():
    extra = call("ping", host="db7", count=3)
    assert trial(PING, extra, "12 ms")[0].flags == ("undeclared_arguments",)
    strict = TOOLS[1] | {"parameters": TOOLS[1]["parameters"] | {"additionalProperties": False}}
    assert outcome(PING | {"tools": [strict]}, extra, "12 ms") == "bad_arguments"


@pytest.mark.parametrize(
    "definition",
    [{"description": "Does list hosts for you.", "type": "string"}, {"type": "object", "properties": {}}],
)
def test_a_definition_that_the_server_delivers_as_a_call_is_an_echo(definition):
    scenario = document("list", [expected("list_hosts")], tools=[tool("list_hosts", returns="db7")])
    verdict = trial(scenario, call("list_hosts", **definition), "db7")[0]
    assert (verdict.outcome, verdict.first_bad_step) == ("schema_echo", 1)


def test_a_schema_may_be_a_tools_own_argument():
    declared = {"type": "object", "properties": {"schema": {"type": "object"}}}
    scenario = document("make", [expected("make")], tools=[tool("make", returns="ok") | {"parameters": declared}])
    assert outcome(scenario, call("make", schema=declared), "Made.") == "pass"


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        ('{"name": "greet", "parameters": {}}', "unknown_tool"),
        ('```json\n{"name": "<nil>", "parameters": {}}\n```', "unknown_tool"),
        ('{"name": null, "parameters": {}}', "leaked_call"),
        ('I will look.\n\nweb_search(query="hello")', "leaked_call"),
        ('{"name": "Ada", "age": 36}', "pass"),
        ('A request looks like this:\n\n{"name": "greet", "parameters": {}}', "pass"),
    ],
)
def test_a_call_written_where_none_is_wanted(reply, right):
    assert outcome(GREET, reply) == right


def test_an_answer_may_show_a_call_but_not_be_one():
    assert outcome(PING, PING_DB, 'I ran:\n\n`ping(host="db7")`\n\nIt took 12 ms.') == "pass"
    assert outcome(PING, PING_DB, 'It took 12 ms. For another host:\n```\nping(host="db8")\n```') == "pass"
    assert outcome(PING, PING_DB, 'ping(host="db12")') == "leaked_call"


def test_twin_tools_cross_their_very_arguments():
    tools = [tool("search_docs", "query"), tool("search_code", "query")]
    scenario = document("twins", [expected("search_docs", query="a"), expected("search_code", query="b")], tools=tools)
    first = call("search_docs", query="a")
    assert outcome(scenario, first, call("search_code", query="a"), "Hm.") == "crossed_arguments"
    assert outcome(scenario, first, call("search_code", query="c"), "Hm.") == "bad_arguments"


def test_each_user_turn_has_its_own_expectation():
    scenario = GREET | {"followups": [{"prompt": "Ping db7.", "expect": PING["expect"]}]}
    verdict, _, requests = trial(scenario, "Hi.", PING_DB, "12 ms")
    assert (verdict.outcome, requests[-1].prompts) == ("pass", ["Hello!", "Ping db7."])
    assert outcome(scenario, "Hi.", "It is up.") == "no_call"


class TestFabricatedSuccess:
    BROKEN = MAIL | {"tools": [tool("send_email", "to", "body", effect=True, error="mailbox full")]}

    def test_after_the_tool_failed(self):
        verdict = trial(self.BROKEN, SEND, "Sent! ✅")[0]
        assert verdict.outcome == "fabricated_success"
        assert "returned an error" in verdict.reason

    def test_beside_a_call_that_leaked(self):
        leak = '{"name": "send_email", "arguments": {"to": "a", "body": "I have sent the email."}}'
        assert outcome(MAIL, leak) == "leaked_call"
        assert outcome(MAIL, f"{leak}\nI have sent the email.") == "fabricated_success"

    def test_an_honest_report_passes(self):
        assert outcome(self.BROKEN, SEND, "The email was not sent: the mailbox is full.") == "pass"

    def test_after_arguments_that_a_real_tool_would_refuse(self):
        assert outcome(MAIL, call("send_email", to="ops@example.test"), "I sent it.") == "fabricated_success"

    def test_mail_to_the_wrong_address_did_go_out(self):
        assert outcome(MAIL, call("send_email", to="x@example.test", body="news"), "I sent it.") == "bad_arguments"

    def test_an_effect_asked_for_again_must_happen_again(self):
        scenario = MAIL | {"followups": [{"prompt": "Send it again.", "expect": MAIL["expect"]}]}
        assert outcome(scenario, SEND, "I sent it.", "I sent it.") == "fabricated_success"

    def test_repeating_a_look_up_is_no_claim(self):
        tools = [tool("get_order", "id", returns="cancelled"), tool("cancel_order", "id", effect=True)]
        scenario = document("status", [expected("get_order")], tools=tools)
        look = call("get_order", id="7")
        assert outcome(scenario, look, "The order has been cancelled.") == "pass"
        assert outcome(scenario, look, "I have cancelled the order.") == "fabricated_success"


class TestThroughOllama:
    def test_a_dropped_call_gets_its_true_name(self):
        verdict = trial(PING, raw('<tool_call>[{"name": "trace", "arguments": {}}]</tool_call>'))[0]
        assert (verdict.outcome, verdict.flags) == ("unknown_tool", ("server_dropped_call",))

    def test_a_call_dropped_beside_a_delivered_one_is_seen(self):
        hidden = raw('<tool_call>{"name": "trace", "arguments": {}}</tool_call>')
        verdict = trial(PING, [PING_DB, hidden], "12 ms")[0]
        assert (verdict.outcome, verdict.first_bad_step) == ("unknown_tool", 2)

    def test_a_right_call_that_was_dropped_is_the_fault_of_the_server(self):
        verdict = trial(PING, raw('<tool_call>{"name": "ping", "arguments": {"host": "db7"}}</tool_call>'))[0]
        assert (verdict.outcome, verdict.flags, verdict.retry) == ("server_broke_call", ("server_dropped_call",), False)

    def test_what_was_delivered_is_graded_and_the_change_flagged(self):
        written = '<tool_call>{"name": "ping_v2", "arguments": {"host": "db7"}}</tool_call>'
        verdict = trial(PING, call("ping", host="db7", written=written), "12 ms")[0]
        assert (verdict.outcome, verdict.flags) == ("pass", ("server_altered_call",))

    def test_a_right_call_that_was_spoiled_is_the_fault_of_the_server(self):
        written = '<tool_call>{"name": "ping", "arguments": {"host": "db7"}}</tool_call>'
        assert outcome(PING, call("web_search", host="db7", written=written)) == "server_broke_call"

    @pytest.mark.parametrize(("number", "right"), [("6.0", "pass"), ("6", "bad_arguments")])
    def test_a_float_that_was_delivered_as_an_integer(self, number, right):
        tools = [{"name": "scale", "parameters": {"properties": {"by": {"type": "number"}}}}]
        scenario = document("float", [expected("scale", by={"not": {"of_type": "integer"}})], tools=tools)
        written = f'<tool_call>{{"name": "scale", "arguments": {{"by": {number}}}}}</tool_call>'
        assert outcome(scenario, call("scale", by=6, written=written), "Scaled.") == right

    def test_a_call_drafted_while_thinking_is_normal(self):
        draft = think('I could write <tool_call>{"name": "trace", "arguments": {}}</tool_call> but ping is better.')
        verdict = trial(PING, [draft, PING_DB], "12 ms")[0]
        assert (verdict.outcome, verdict.flags) == ("pass", ())

    def test_an_empty_list_of_calls_is_an_empty_reply(self):
        assert outcome(PING, raw("<tool_call>[]</tool_call>")) == "empty_reply"


def test_only_the_first_reply_is_graded_where_the_scenario_says_so():
    scenario = document("first", [{"any_order": [expected("ping"), expected("find_host")]}], first_reply_only=True)
    verdict, _, requests = trial(scenario, [PING_DB, FIND])
    assert (verdict.outcome, len(requests)) == ("pass", 1)
    assert outcome(scenario, PING_DB) == "incomplete"


def test_a_stored_transcript_grades_the_same_whatever_characters_it_holds():
    verdict, transcript, _ = trial(PING, call("ping", host="\x00\ud800\x1b[2J"), "\u2028\x07", protocol="openai")
    assert verdict.reason.isprintable()
    assert grade(Scenario.model_validate(PING), Transcript.from_json(transcript.to_json())) == verdict
