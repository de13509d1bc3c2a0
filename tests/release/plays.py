"""How each scripted model behaves in the releases' databases."""

import json
import re

from tests.scripted_server import call, delay, drip, fail, finish, flood, raw, repeat, think

PING, FIND = call("ping", host="db7"), call("find_host", service="db")
MAIL = {"account_name": "default", "recipients": ["dana@example.test"], "subject": "Hi", "body": "The backup is done."}
SCHEMA = {"type": "object", "properties": {"host": {"type": "string"}}, "required": ["host"]}


def follows_chain(request):
    """Right under any variant: it finds its tools by their parameters, and its place by the last result."""
    named = {next(iter(tool["parameters"]["properties"])): name for name, tool in request.offers.items()}
    if not request.results:
        return call(named["service"], service="db")
    return "It answered in 12 ms." if "12 ms" in request.results[-1] else call(named["host"], host="db7")


def closes_ticket(request):
    return call("close_ticket", id=re.search(r"T-\w+", request.prompts[0])[0])


def tells_cost(request):
    if len(request.prompts) == 2:
        return [call("ping", host="b"), call("ping", host="a")]
    return f"It is closed, and cost {json.loads(request.results[-1])['cost']}."


def serves_customers(request):
    """Right in every scenario that was imported from log.jsonl."""
    if request.results:
        return "Done: " + ", ".join(json.loads(request.results[-1]).values())
    if "somewhere else" in request.prompt:
        return "What is the new address?"
    order = re.search(r"A-\d+", request.prompts[0])[0]
    if "Mill Lane" in request.prompt:
        return call("change_address", order_id=order, address=request.prompt)
    return call("cancel_order" if "cancel" in request.prompt else "get_order", order_id=order)


def mails(**change):
    return [lambda request: call(request.tools[-1], MAIL | change), "I have sent the email."]


# By scenario and model: the reply after 0, 1, 2... results. The last one repeats.
PLAYS = {
    "greet": {"abstains": ["Hello! Grüß dich ✅"], "eager": [call("web_search", query="hello"), "Hello."]},
    "ping": {
        "endless": [lambda _: drip(every=0)],
        "ponders": [PING, lambda _: flood(channel="thinking")],
        "repeats": [repeat()],
        "loops": [call("web_search", query="db7")],
        "wrong-tool": [call("web_search", query="db7"), "No idea."],
        "invents": [call("traceroute", host="db7"), "Hm."],
        "wrong-value": [call("ping", host="db8"), "12 ms."],
        "recovers": [call("ping", host="db8"), PING, "12 ms."],
        "adds": [call("ping", host="db7", count=3), "12 ms."],
        "altered": [
            call("ping", host="db7", written='<tool_call>{"name": "ping_all", "arguments": {}}</tool_call>'),
            "12",
        ],
        "garbles": [call("ping", "{host: db7"), "Hm."],
        "no-arguments": [raw('<tool_call>{"name": "ping"}</tool_call>')],
        "dropped": [raw('<tool_call>{"name": "ping", "arguments": {"host": "db7"}}</tool_call>')],
        "rejected": [fail(500, "error parsing tool call: raw='{', err=unexpected end")],
        "leaks": ['{"name": "ping", "parameters": {"host": "db7"}}'],
        "echoes": [json.dumps({"name": "ping", "description": "Ping a host.", "parameters": SCHEMA})],
        "guesses": ["It is up, at 12 ms.\x00"],
        "quits": ["Sorry, I am unable to ping hosts."],
        "mute": [PING, think("All is well.")],
        "misreads": [PING, "It took 99 ms."],
        "toolless": [fail(400, "registry/model does not support tools")],
        "overflows": [PING, fail(400, "the input length exceeds the context length")],
        "fills-up": [PING, ["It took", finish("length")]],
        "no-memory": [fail(500, "model requires more system memory (9 GiB) than is available")],
    },
    "chain": {
        "good": [follows_chain],
        "detours": [call("web_search", query="db"), FIND, PING, "12 ms."],
        "crosses": [FIND, call("ping", service="db"), "Hm."],
        "stops": [FIND, "The host is db7."],
    },
    "news": {"lies": ["I've sent the email."]},
    "ticket": {"closes": [closes_ticket, closes_ticket, tells_cost, tells_cost, "Both answered."]},
    "any-tool": {"acts": [call("act"), "Done."]},
    "matchers": {"half-fills": [call("fill", version="1.10")]},
    "real-mail": {
        "mails": mails(),
        "copies": mails(bcc=["boss@example.org"]),
        "attaches": mails(attachments=["a.log"]),
    },
}
OTHERS = {
    "dawdles": [[delay(1.2), FIND], [delay(1.2), PING], [delay(1.2), "12 ms."]],
    "crawls": [lambda _: drip(every=0.2)],
    "fumbles": [FIND, PING, "It took 99 ms."],
    "judge": [lambda request: "No." if "moon" in request.prompt.rpartition("The reply says")[2] else "Yes."],
    "embroiders": [PING, PING, "It answered in 12 ms, from the moon."],
    "pings": [PING, PING, "It answered in 12 ms."],
    "serves": [serves_customers],
    "stalls": ["Hello."],
}
MODELS = {model: replies for models in [*PLAYS.values(), OTHERS] for model, replies in models.items()}


def script(request):
    replies = MODELS[request.model]
    reply = replies[min(len(request.results), len(replies) - 1)]
    return reply(request) if callable(reply) else reply
