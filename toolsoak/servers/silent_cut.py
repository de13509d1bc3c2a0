"""Telling from its count of tokens that a server dropped part of a prompt, as Ollama's /v1 and LM Studio do."""

import re

from toolsoak.transcript import Fault, Reply
from toolsoak.wire.model import Request
from toolsoak.wire.values import dig

# Tokenizers split text at least this finely, so the count of these is a floor in any language.
_PIECE = re.compile(r"[^\W\d_]+|\d{1,3}")
_SHORTEST_CUT_PROMPT = 1_500
# Under this, a count is more likely a placeholder than what a cut has left.
_LEAST_COUNT = 100
_MARGIN = 0.8


def note_silent_cut(request: Request, reply: Reply, *, tools_counted: bool) -> None:
    """Make such a reply an overflow, since the model never saw what it is graded on."""
    counted = reply.prompt_tokens or 0
    if reply.fault or counted < _LEAST_COUNT:
        return
    texts = [request.system or "", *(message.text for message in request.messages)]
    for tool in request.tools if tools_counted else ():  # only what no template leaves out
        properties = dig(tool.parameters, dict, "properties") or {}
        texts += [tool.name, tool.description, *properties]
        texts += [dig(each, str, "description") or "" for each in properties.values()]
    if sum(map(len, texts)) < 3 * counted:
        return
    sent = sum(len(_PIECE.findall(text)) for text in texts)
    if sent >= _SHORTEST_CUT_PROMPT and counted < _MARGIN * sent:
        message = f"The server cut the prompt in silence: over {sent:,} tokens were sent, and it counted {counted:,}."
        reply.end, reply.fault = "fault", Fault(kind="context_overflow", message=message)
