"""Whose fault a server's error is. The status code does not tell, so the message does."""

import re
from typing import Any

from toolsoak.inference.documents import count, decode, dig, encode
from toolsoak.text import printable
from toolsoak.transcript import Fault, FaultKind

MODEL_FAULTS = ("malformed_call", "unknown_tool", "repetition")

_SIGNS: list[tuple[FaultKind, str, str]] = [
    (
        "malformed_call",
        r"(error parsing|(failed|unable) to parse|could not parse) (\w+ )?(tool|function)[ _]?call|xml syntax error"
        r"|failed to parse (json|xml|input at pos)|(invalid|malformed) (tool|function)[ _]call(?![ _]id)"
        r"|tool call pars\w+ failed|produced output that does not match|tool_use_failed|failed to call a function",
        "",
    ),
    (
        "unknown_tool",
        r"\b(tool|function) \S+ (which )?(was )?not (found|in request)|unknown tool\b(?! (type|choice))",
        "",
    ),
    ("repetition", r"repeat limit|prediction aborted.*repe", ""),
    (
        "unsupported",
        r"requires (the )?--[\w-]+",
        "The cause is the server's flags, not the model: restart it with that flag.",
    ),
    (
        "unsupported",
        r"(does not|doesn't) support (tool|function|thinking|reasoning|chat)|no endpoints found that support tool"
        r"|(tools?|tool use|(tool|function)[ _]call(s|ing)?) (is |are )?(not supported|unsupported)",
        "The cause is the model or its template, not the server's flags.",
    ),
    (
        "unsupported",
        r"cannot unmarshal \w+ into go struct field \S*tools|schema conversion failed|invalid schema for function",
        "The server cannot take a tool's schema.",
    ),
    ("unsupported", r"unsupported (value|parameter)|unrecognized request argument", "The server refuses a setting."),
    (
        "context_overflow",
        r"(exceed\w*|longer than|greater than|larger than|overflows?) (\S+ ){0,4}(context|model length|max_model_len)"
        r"|context[ _](size|length|window)[ _](has been |was |is )?exceeded|maximum context length|exceed_context"
        r"|prompt (is )?too long",
        "",
    ),
    (
        "permanent",
        r"model \S+ (was )?(not found|does not exist)|model_not_found|requires more (\w+ )?memory|out of memory"
        r"|roles must alternate|insufficient_quota|pull model manifest: file does not exist",
        "",
    ),
]
_PATTERNS = [(kind, re.compile(pattern, re.IGNORECASE), advice) for kind, pattern, advice in _SIGNS]
_PASSING = re.compile(
    r"server (is )?busy|loading model|overloaded|rate limit|while running the model|unexpectedly stopped", re.IGNORECASE
)
# Where a server repeats the model's words: between quotes, or from markup or a label to the end.
_QUOTED = re.compile(r"""(?<!\w)(['"`]).*\1(?!\w)|(?:\b(?:raw|output|text|content)\s?[=:]|[{<]).*""", re.DOTALL)


def classify(error: Any, status: int | None = None) -> Fault:
    """`error` is a body or a part of one. `status` is None for an error inside a stream."""
    message, labels, inner_status = _unwrap(error)
    status = status or inner_status
    shown = printable(" ".join(message.split())) or f"HTTP {status} with no message"
    if status in (401, 403):
        return Fault(kind="permanent", message=f"{shown.rstrip('.')}. Check TOOLSOAK_SERVER_KEY.", status=status)
    own_words = f"{_QUOTED.sub('_', shorten(message, 4_000))} {labels}"
    # The server's own words come before any that it repeats unquoted, so the earliest sign wins.
    found = [(match.start(), kind, advice) for kind, sign, advice in _PATTERNS if (match := sign.search(own_words))]
    if found:
        _, kind, advice = min(found)
        return Fault(kind=kind, message=f"{shown.rstrip('.')}. {advice}" if advice else shown, status=status)
    passing = status is None or status >= 500 or status in (408, 409, 429, 499) or _PASSING.search(own_words)
    return Fault(kind="transient" if passing else "permanent", message=shown, status=status)


def shorten(message: str, width: int) -> str:
    """Keeps both ends, since the middle of a long error is the model's text."""
    return message if len(message) <= width else f"{message[: width // 2]} … {message[-width // 2 :]}"


def _unwrap(error: Any) -> tuple[str, str, int | None]:
    """The innermost message, with its type, code and status. Proxies wrap one server's JSON in another's."""
    labels, status = [], None
    for _ in range(8):
        if isinstance(error, str) and isinstance(inner := decode(error), dict | list):
            error = inner
        if isinstance(error, list) and error:
            error = error[0]
        if not isinstance(error, dict):
            break
        labels += [dig(error, str, key) or "" for key in ("type", "code")]
        code = count(error, "status") or count(error, "code") or 0
        status = code if 400 <= code < 600 else status
        if not (inner := error.get("error") or error.get("message") or error.get("detail")):
            break
        error = inner
    return error if isinstance(error, str) else encode(error).decode(), " ".join(labels), status
