"""A small shop's log, and ways to import and play it."""

import json

from tests.plays import transcript_of
from toolsoak.checks.grade import grade
from toolsoak.scenario.catalog import find_scenarios
from toolsoak.scenario.values import bind


def tool(name, required, **optional):
    rules = {key: {"type": rule} if isinstance(rule, str) else rule for key, rule in (required | optional).items()}
    parameters = {"type": "object", "properties": rules, "required": list(required)}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


TOOLS = [
    tool("get_order", {"order_id": "string"}),
    tool("get_customer", {"email": "string"}),
    tool("refund_order", {"order_id": "string", "amount": "number", "reason": "string"}, notify="boolean"),
    tool("close_order", {"order_id": "string"}),
]


def user(text):
    return {"role": "user", "content": text}


def says(text):
    return {"role": "assistant", "content": text}


def asks_for(name, /, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "type": "function", "function": function}]}


def called(name, result, /, **arguments):
    return [asks_for(name, **arguments), {"role": "tool", "tool_call_id": "c", "content": result}]


def chat(*messages, tools=TOOLS, system="You work in a shop."):
    flat = [each for message in messages for each in (message if isinstance(message, list) else [message])]
    return {"messages": [{"role": "system", "content": system}, *flat], "tools": tools}


def refund(order="A-17", **options):
    return chat(
        user(f"The lamp of order {order} came broken."),
        called("get_order", '{"total": 35.5}', order_id=order),
        says("It cost 35.5. Shall I refund that?"),
        user("Yes"),
        called("refund_order", "Refunded.", order_id=order, amount=35.5, reason="The lamp arrived damaged"),
        says("I have refunded it."),
        **options,
    )


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def scenarios_in(folder, tag=None):
    return [bind(each, {}) for each in find_scenarios([str(folder)]) if tag is None or tag in each.tags]


def outcome(scenario, *replies):
    return grade(scenario, transcript_of(scenario, *replies)).outcome
