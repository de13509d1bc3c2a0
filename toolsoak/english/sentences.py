"""Where sentences end."""

import re
from bisect import bisect_right
from functools import lru_cache

Span = tuple[int, int]

_REACH = 400
"""Characters. No more of a sentence is read on either side of a word, which keeps the work linear."""
_END = re.compile(
    r"""(?<!\b[ei]\.[ge])(?<!\bvs)(?<!^\d)(?<![.!?…])[.!?…؟।]++["'”)*]*+(?=\s|$)|[。！？]|\n"""
    r"|(?<=\w [\u2300-\u27bf\U0001f300-\U0001faff])\ufe0f? (?=[A-Z])",
    re.MULTILINE,
)
_FIRST_SENTENCE = re.compile(r".+?(?:(?<!e\.g)(?<!i\.e)(?<!etc)[.!?](?=\s|$)|[。！？]|(?=\n\s*\n)|$)", re.DOTALL)


def sentences(text: str) -> list[str]:
    """Each with its closing mark. A line's end closes one too."""
    return [text[start:end] for start, end in sentence_spans(text)]


def first_sentence(text: str) -> str:
    """Of a tool's description. Its lines may be wrapped, so only an empty line ends a sentence that has no mark."""
    match = _FIRST_SENTENCE.match(text.strip())
    return text if match is None or match[0] == text.strip() else " ".join(match[0].split())


def sentence_spans(text: str) -> list[Span]:
    """Without the space around them."""
    ends = _ends(text)
    pieces = ((start, text[start:end]) for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [(at + len(each) - len(each.lstrip()), at + len(each.rstrip())) for at, each in pieces if each.strip()]


def sentence_around(text: str, span: Span) -> tuple[str, str]:
    """The sentence's words before the span, and those after it with its closing mark."""
    (start, end), ends = span, _ends(text)
    before, after = bisect_right(ends, start), bisect_right(ends, end)
    opening = max(ends[before - 1] if before else 0, start - _REACH)
    closing = min(ends[after] if after < len(ends) else len(text), end + _REACH)
    return text[opening:start], text[end:closing]


@lru_cache(maxsize=64)
def _ends(text: str) -> tuple[int, ...]:
    return tuple(end.end() for end in _END.finditer(text))
