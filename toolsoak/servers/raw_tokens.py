"""The model's own text, put together from the logprobs of its tokens."""

import re
from typing import Any

from toolsoak.servers.documents import dig

_NON_ASCII = re.compile(r"[^\x00-\x7f]+")


def text_of_tokens(tokens: list[dict[str, Any]]) -> str:
    """A token may be part of a character. Such bytes stay escaped until `mend_characters`."""
    return b"".join(map(_token_bytes, tokens)).decode(errors="surrogateescape")


def _token_bytes(entry: dict[str, Any]) -> bytes:
    try:
        if listed := dig(entry, list, "bytes"):
            return bytes(listed)
    except (TypeError, ValueError):
        pass
    return (dig(entry, str, "token") or "").encode(errors="replace")


def mend_characters(raw: str, delivered: list[str]) -> str:
    """Servers report part of a character as U+FFFD, even in `bytes`. Take those from what they delivered."""
    raw = raw.encode(errors="surrogateescape").decode(errors="replace")
    if "\ufffd" not in raw:
        return raw
    runs = _NON_ASCII.findall("".join(delivered))
    if len(runs) != len(_NON_ASCII.findall(raw)):
        return raw
    whole = iter(runs)
    return _NON_ASCII.sub(lambda match: run if (run := next(whole)) and "\ufffd" in match[0] else match[0], raw)
