"""Thinking that a server left inside the answer, or that stands in the raw tokens."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, pairwise

from toolsoak.dialects.general import MAX_ATTEMPTS
from toolsoak.dialects.mentions import is_example, is_in_sentence, is_mentioned, is_quoted
from toolsoak.dialects.table import AROUND_ANSWER, CLOSES_CALLS, OPENS_CALLS, THINKING, any_of

_OPENS = re.compile("|".join(f"(?P<opens{place}>{syntax.opens})" for place, syntax in enumerate(THINKING)))
_CLOSES_ALONE = any_of(syntax.closes for syntax in THINKING if syntax.template_opens)
# Models mix up the families' closing tags.
_CLOSES = {f"opens{place}": any_of([syntax.closes, _CLOSES_ALONE.pattern]) for place, syntax in enumerate(THINKING)}
_TAGS = re.compile(f"{_OPENS.pattern}|(?P<closes>{_CLOSES_ALONE.pattern})|(?P<around>{AROUND_ANSWER.pattern})")
_CALL_TAGS = re.compile(f"(?P<closes>{CLOSES_CALLS.pattern})|{OPENS_CALLS.pattern}")


@lru_cache(maxsize=16)  # the stream and several checks ask
def split_thinking(text: str) -> tuple[str, str, bool]:
    """The answer, the thinking, and whether the text ends while still thinking."""
    if not _TAGS.search(text):
        return text, "", False
    answer: list[str] = []
    thoughts: list[str] = []
    position, searched, unclosed = 0, 0, False
    calls = list(_calls(text))
    for _ in range(10 * MAX_ATTEMPTS):
        tag = _TAGS.search(text, max(position, searched))
        if tag is None:
            break
        searched = max(tag.end(), tag.start() + 1)
        if any(tag.start() in call for call in calls):
            continue
        rest, start, end = text[position:], tag.start() - position, tag.end() - position
        if tag.lastgroup in ("closes", "around"):
            if not is_mentioned(rest, start, end):
                # Some templates open the first block themselves, so only its end shows.
                (thoughts if tag.lastgroup == "closes" and not thoughts else answer).append(rest[:start])
                position = tag.end()
            continue
        closing = _closing(_CLOSES[tag.lastgroup or ""], rest, end)
        if _opens_block(rest, start, end, closing):
            answer.append(rest[:start])
            thoughts.append(rest[end : closing.start() if closing else None])
            position, unclosed = position + (closing.end() if closing else len(rest)), closing is None
    if not answer and not thoughts:
        return text, "", False
    return "".join([*answer, text[position:]]).lstrip(), "\n".join(thoughts).strip(), unclosed


def without_thinking(raw: str, known_thinking: str) -> str:
    """`known_thinking` is what the server took for thinking, which serves where the raw tokens do not mark its end."""
    answer, thinking, unclosed = split_thinking(raw)
    if known_thinking.strip() and (unclosed or not thinking):
        return raw.partition(known_thinking.strip())[2]
    return answer


def _calls(text: str) -> Iterator[range]:
    """Where whole calls stand. A tag in an argument is data."""
    for first, second in pairwise(islice(_CALL_TAGS.finditer(text), MAX_ATTEMPTS)):
        if second["closes"] and not first["closes"] and not is_mentioned(text, *first.span()):
            yield range(first.end(), second.start())


def _closing(pattern: re.Pattern[str], text: str, start: int) -> re.Match[str] | None:
    """The model may quote the closing tag while it thinks."""
    tags = islice(pattern.finditer(text, start), MAX_ATTEMPTS)
    first = next(tags, None)
    if first is None or not is_quoted(text, *first.span()):
        return first
    return next((tag for tag in tags if not is_quoted(text, *tag.span())), first)


def _opens_block(text: str, start: int, end: int, closing: re.Match[str] | None) -> bool:
    if is_quoted(text, start, end) or is_example(text, start, end):
        return False
    starts_line = not text[:start].rpartition("\n")[2].strip()
    if closing is None:
        return (starts_line or text[start - 1] in ">.") and not is_in_sentence(text, start, end)
    each_mentioned = re.fullmatch(r" .* ", text[end : closing.start()]) and is_in_sentence(text, start, end)
    return not (each_mentioned or is_in_sentence(text, start, closing.end()))
