"""What a provider wants back with the history: its call ids, and fields such as Gemini's thought signatures."""

from typing import Any

from toolsoak.servers.documents import MAX_DEPTH, entries, storable

# Gateways pack a whole thought signature into an id.
MAX_ID_LENGTH = 65_536
_FIELDS = ("extra_content", "provider_specific_fields", "thought_signature")
_STREAMED_IN_PIECES = {"reasoning.text": "text", "reasoning.summary": "summary"}


def usable_id(given: str | None) -> str | None:
    return given if given and given.strip() and given.isprintable() and len(given) <= MAX_ID_LENGTH else None


def opaque_fields(part: dict[str, Any]) -> dict[str, Any]:
    """Those of a call or of a message."""
    return {name: part[name] for name in _FIELDS if part.get(name) and storable(part[name], MAX_DEPTH)}


def add_reasoning_details(kept: dict[str, Any], delta: dict[str, Any]) -> None:
    """OpenRouter streams each block in pieces, with its signature last, and wants the block back whole."""
    for piece in entries(delta, "reasoning_details"):
        if not storable(piece, MAX_DEPTH):
            continue
        blocks = kept.setdefault("reasoning_details", [])
        field = _STREAMED_IN_PIECES.get(str(piece.get("type")))
        last = blocks[-1] if blocks else {}
        if field and all(last.get(key) == piece.get(key) for key in ("type", "index")):
            text = f"{last.get(field) or ''}{piece.get(field) or ''}"
            last.update({key: value for key, value in piece.items() if value}, **{field: text})
        else:
            blocks.append(piece)
