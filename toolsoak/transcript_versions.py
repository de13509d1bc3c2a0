"""Transcripts in an earlier format, brought up to today's as they are read. What is stored is never rewritten."""

from typing import Any

VERSION = 3

_DERIVED = ("prompts", "turns", "mail")
"""Version 1 stored these. Since version 2 they are worked out, and a dump holds them only for its readers."""


def upgrade(document: Any) -> Any:
    if not isinstance(document, dict):
        return document
    version = document.get("version", VERSION if "messages" in document else 1)
    if version not in range(1, VERSION + 1):
        raise ValueError(f"it has format {version}, and this toolsoak reads up to {VERSION}. Upgrade toolsoak")
    upgraded = {key: value for key, value in document.items() if key not in _DERIVED} | {"version": VERSION}
    return upgraded | _from_version_1(document) if version == 1 else upgraded


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    prompts = [{"text": text} for text in document.get("prompts", ())]
    messages, said = [], 0
    for turn in map(dict, document.get("turns", ())):
        answering = turn.get("user_turn", 0)
        messages += [*prompts[said : answering + 1], turn]
        said = answering + 1
    mail = {"mail": [dict(mail) for mail in document["mail"]]} if document.get("mail") else {}
    return {"messages": messages + prompts[said:], "observations": document.get("observations", {}) | mail}
