"""Scripted stand-ins for the models that the manual names."""

import json
from pathlib import Path

from tests.infra.conftest import solve
from tests.scripted_server import Model, call

DOCS = Path(__file__).parents[2] / "docs"
LOGGED = [json.loads(line)["messages"] for line in (DOCS / "example-log.jsonl").read_text().splitlines()]
SIZES = {"qwen3:1.7b": 1.4e9, "qwen3:4b": 2.5e9, "qwen3:4b-q8_0": 4.4e9, "qwen3:8b": 5.2e9}
MODELS = [Model(name, size=int(size)) for name, size in SIZES.items()]


def script(request):
    """The 1.7B never calls a tool. The 4B only pretends to cancel, unless its system prompt warns it."""
    if request.model == "qwen3:1.7b":
        return "I cannot help with that."
    if request.model == "qwen3:4b" and "cancel" in request.prompt and request.system == LOGGED[0][0]["content"]:
        return "I have cancelled your order."
    return solve(request) if "list_services" in request.tools else _as_logged(request)


def tutorial_script(request):
    """Here the 4B also gives one answer in words of its own, which the rules cannot compare."""
    reply = script(request)
    if request.model == "qwen3:4b" and reply == "What is the new address?":
        return "Happy to help. I just need to know where the parcel should go."
    return reply


def _as_logged(request):
    messages = next(chat for chat in LOGGED if chat[1]["content"] == request.prompts[0])
    reply = messages[len(request.history) + (request.system is None)]
    calls = [made["function"] for made in reply.get("tool_calls", ())]
    return [call(made["name"], made["arguments"]) for made in calls] or reply["content"]
