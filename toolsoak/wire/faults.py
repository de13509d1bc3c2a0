"""Whose fault a server's error is. The status code does not tell, so the message does."""

import re
from typing import Any

from toolsoak.text import printable
from toolsoak.transcript import Fault, FaultKind
from toolsoak.wire.values import count, decode, dig, encode

MODEL_FAULTS = ("malformed_call", "unknown_tool", "repetition")

_CANNOT_LOAD = (
    r"requires more (\w+ )?memory|out[ -]of[ -](device )?memory|(insufficient|not enough) (memory|system resources)"
    r"|failed to allocate|malloc failed|error loading model|(failed|unable) to load model|unknown model architecture"
)
_LOADING = re.compile(r"loading model|model (\S+ )?is (still |currently )?loading", re.IGNORECASE)

_NO_TOOLS = re.compile(r"(does not|doesn't) support (tools|tool use|(tool|function)[ _]call\w*)(\.|$)", re.IGNORECASE)

# Qwen's templates say so. Every request holds a user's message, so the server has dropped it.
_LOST_THE_REQUEST = re.compile(r"no user query found in messages", re.IGNORECASE)
_RAISE_CONTEXT = {
    "ollama": "Try --context N. Your agent then needs it too: as num_ctx, or in the server's OLLAMA_CONTEXT_LENGTH.",
    "llama.cpp": "Start llama-server with a larger -c, or with a smaller -np, which divides it among the slots.",
    "vllm": "Start vLLM with a larger --max-model-len.",
    "sglang": "Start SGLang with a larger --context-length.",
    "lmstudio": "Load the model in LM Studio with a larger context, or unload it and give --context N.",
}
_RAISE_ANY_CONTEXT = "Raise the context on the server. If it is Ollama, set OLLAMA_CONTEXT_LENGTH, or leave out /v1."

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
        r"cannot unmarshal \w+ into go struct field \S*tools|schema conversion failed|invalid schema for function"
        r"|failed to (parse|compile|initiali[sz]e) (the )?(grammar|samplers)|error (parsing|compiling) grammar",
        "The server cannot take a tool's schema.",
    ),
    (
        "unsupported",
        r"error rendering prompt|\bjinja|\btemplate: \S*:\d+|template ?error|(failed|unable) to (apply|render) "
        r"(the )?(chat |prompt )?template|unable to generate parser for this template"
        r"|default chat template is no longer",
        "The cause is the model's template, which cannot render this request.",
    ),
    (
        "unsupported",
        r"unsupported (value|parameter)|unrecognized request argument",
        "The server refuses a setting.",
    ),
    (
        "context_overflow",
        r"(exceed\w*|longer than|greater than|larger than|overflows?) (\S+ ){0,4}(context|model length|max_model_len)"
        r"|context[ _](size|length|window)[ _](has been |was |is )?exceeded|maximum context length|exceed_context"
        r"|prompt (is )?too long|cannot truncate prompt|when (the )?context (the )?overflows|reached context length"
        r"|max_\w*tokens is too large",
        "",
    ),
    (
        "permanent",
        r"model \S+ (was )?(not found|does not exist)|model_not_found|no models loaded|invalid model"
        r"|roles must alternate|insufficient_quota|credit balance|pull model manifest: file does not exist"
        rf"|api key not valid|unexpected endpoint|{_CANNOT_LOAD}",
        "",
    ),
]
_PATTERNS = [(kind, re.compile(pattern, re.IGNORECASE), advice) for kind, pattern, advice in _SIGNS]
# Only these are evidence that the host or the server was at fault, and so a reason to try again.
_DOWN_OR_BUSY = re.compile(
    r"server (is )?busy|overloaded|rate[ _-]limit|too many requests|no slots? available|temporarily unavailable"
    r"|while running the model|unexpectedly stopped|process (has terminated|no longer running)|model has crashed"
    r"|model (was |is )?unloaded|engine ?dead|enginecore encountered|generation thread died|shutting down"
    rf"|connection refused|timed out waiting for|{_LOADING.pattern}",
    re.IGNORECASE,
)
_DOWN_OR_BUSY_STATUSES = (408, 409, 429, 499, 502, 503, 504, 529)
_WRONG_SETUP_STATUSES = (*range(300, 400), 402, 405, 407, 413)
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
    if _LOST_THE_REQUEST.search(message) and not (found and min(found)[1] in MODEL_FAULTS):
        found = [(0, "context_overflow", "The server had cut the user's message to fit its context.")]
    if found:
        _, kind, advice = min(found)
        return Fault(kind=kind, message=f"{shown.rstrip('.')}. {advice}" if advice else shown, status=status)
    if status in _DOWN_OR_BUSY_STATUSES or _DOWN_OR_BUSY.search(own_words):
        pause = 1.0 if _LOADING.search(own_words) else None
        return Fault(kind="transient", message=shown, status=status, retry_after=pause)
    return Fault(kind="permanent" if status in _WRONG_SETUP_STATUSES else "server_error", message=shown, status=status)


def how_to_raise_context(backend: str) -> str:
    return _RAISE_CONTEXT.get(backend, _RAISE_ANY_CONTEXT)


def of_plain_request(fault: Fault) -> Fault:
    """A server that fails a listing, a load or a ping is not healthy, so that is never a `server_error`."""
    if fault.kind != "server_error" and fault.kind not in MODEL_FAULTS:
        return fault
    return fault.model_copy(update={"kind": "transient" if (fault.status or 500) >= 500 else "permanent"})


def is_loading(fault: Fault) -> bool:
    return fault.kind == "transient" and bool(_LOADING.search(fault.message))


def is_failed_load(fault: Fault) -> bool:
    return fault.kind == "permanent" and bool(re.search(_CANNOT_LOAD, fault.message, re.IGNORECASE))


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
        # OpenRouter says "Provider returned error", and keeps the provider's own words apart.
        provider_said = dig(error, str, "metadata", "raw") or dig(error, dict, "metadata", "raw")
        if not (inner := provider_said or error.get("error") or error.get("message") or error.get("detail")):
            break
        error = inner
    return error if isinstance(error, str) else encode(error).decode(), " ".join(labels), status


def refuses_tools(fault: Fault | None) -> bool:
    """Any tools, and not just these or with this setting."""
    return bool(fault and fault.kind == "unsupported" and _NO_TOOLS.search(fault.message))
