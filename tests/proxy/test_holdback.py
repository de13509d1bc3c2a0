import pytest

from toolsoak.dialects.families import DIALECTS
from toolsoak.dialects.general import GENERAL
from toolsoak.dialects.thinking import split_thinking
from toolsoak.proxy.holdback import Holdback, still_to_send
from toolsoak.transcript import Offer, Reply, Turn
from toolsoak.variants.repair import Repair
from toolsoak.variants.retry import before_calls
from toolsoak.wire.model import Message, Request

SCHEMA = {"type": "object", "properties": {"host": {"type": "string"}, "count": {"type": "integer"}}}
SENT = Request("", None, [Message("user", "Is a up?")], [Offer(name="ping", description="Ping.", parameters=SCHEMA)])
EVERY = [*DIALECTS.values(), GENERAL]


def shown(text, names=("ping",), step=1):
    holdback = Holdback(names)
    return "".join(holdback.release(text[:end]) for end in range(step, len(text) + step, step))


@pytest.mark.parametrize("lead", ["", "I will look.\n", "See [this] and {that}. "], ids=range(3))
def test_nothing_is_shown_that_a_remedy_takes_out(lead):
    for text in (lead + example for dialect in EVERY for example in dialect.call_examples):
        turn = Turn(user_turn=0, reply=Reply(text=split_thinking(text)[0], end="stop"))
        words = before_calls(turn.reply.text, SENT)
        Repair().review(turn, SENT)
        for step in (1, 4, 1_000):
            assert turn.reply.text.startswith(shown(text, step=step)) and words.startswith(shown(text, step=step)), text


@pytest.mark.parametrize("names", [(), ("ping",)])
def test_thinking_is_kept_back_and_the_answer_flows_after_it(names):
    for example in (example for dialect in EVERY for example in dialect.thinking_examples):
        answer, sent = split_thinking(example)[0], shown(example, names)
        assert (sent + still_to_send(answer, sent, True)).endswith(answer), example
    assert shown("<think>Hm, {a}.</think>\n\nIt is up", names) == "It is up"
    assert still_to_send("Yes.", shown("Hm.</think>Yes.", names), True) == "\n</think>\n\nYes."


@pytest.mark.parametrize(
    "text",
    [
        "Hello",
        "I could ping it, and pinging is safe",
        "Use `ping` for that",
        "As 3 < 4 and a <= b, see [1] and [the guide](a.md) too",
        "Code:\n```c\nint main() { return 0; }\n```\n" + "That is all there is to it. " * 5 + "Bye",
        "Größe 😀",
    ],
    ids=range(6),
)
def test_plain_text_is_not_held(text):
    assert shown(text) == text


def test_without_a_remedy_a_call_flows_as_text():
    assert shown('{"name": "ping", "arguments": {}}', names=()) == '{"name": "ping", "arguments": {}}'


def test_half_of_a_character_waits_for_the_other():
    assert Holdback(()).release("Hi \ud83d") == "Hi "
