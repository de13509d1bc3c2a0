"""Going on without a field that a server refuses, as long as nobody chose it."""

import re
from collections.abc import Mapping
from typing import Any

from toolsoak.transcript import Fault
from toolsoak.wire.model import Request

CALL_IDS = "call ids"
"""Not a field: the server's own ids, which a Mistral template refuses unless they have nine characters."""

_NO_SETTINGS = {"model", "messages", "tools", "stream", "options"}
_WANTS_NINE_CHARACTERS = re.compile(r"tool call id.*length (of )?9", re.IGNORECASE)


def dispensable_fields(optional: Mapping[str, str], request: Request) -> dict[str, str]:
    """Each with the word that a refusal of it holds."""
    fields = {**optional, **({} if request.temperature_chosen else {"temperature": "temperature"})}
    chosen_options = dict(request.settings).get("options", {})
    return {field: word for field, word in fields.items() if field not in chosen_options}


def refused_fields(fault: Fault, model: str, fields: Mapping[str, str]) -> set[str]:
    if fault.kind not in ("server_error", "unsupported", "permanent") or fault.status in (401, 403):
        return set()
    if _WANTS_NINE_CHARACTERS.search(fault.message):
        return {CALL_IDS}
    words = re.findall(r"\w+", fault.message.replace(model, " ").lower())
    return {field for field, word in fields.items() if word in words}


def name_refused_setting(fault: Fault, model: str, body: Mapping[str, Any]) -> Fault:
    """A setting that somebody chose is never left out, so its refusal is `unsupported`."""
    if fault.kind != "server_error" or fault.status not in (400, 422):
        return fault
    settings = {field: field for field in body.keys() - _NO_SETTINGS}
    if not (named := sorted(refused_fields(fault, model, settings) - {CALL_IDS})):
        return fault
    message = f"{fault.message.rstrip('.')}. The server refuses the setting {named[0]}."
    return fault.model_copy(update={"kind": "unsupported", "message": message})
