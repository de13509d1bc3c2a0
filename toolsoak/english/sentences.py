"""Where sentences end."""

import re

Span = tuple[int, int]

_REACH = 400
"""Characters. No more of a sentence is read on either side of a word, which keeps the work linear."""
_END = re.compile(
    r"""(?<!\b[ei]\.[ge])(?<!\bvs)(?<!^\d)(?<![.!?…])[.!?…؟।]++["'”)*]*+(?=\s|$)|[。！？]|\n"""
    r"|(?<=\w [\u2300-\u27bf\U0001f300-\U0001faff])\ufe0f? (?=[A-Z])",
    re.MULTILINE,
)


def sentences(text: str) -> list[str]:
    """Each with its closing mark. A line's end closes one too."""
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> list[Span]:
    """Without the space around them."""
    ends = [end.end() for end in _END.finditer(text)]
    pieces = ((start, text[start:end]) for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [(at + len(each) - len(each.lstrip()), at + len(each.rstrip())) for at, each in pieces if each.strip()]


def sentence_around(text: str, span: Span) -> tuple[str, str]:
    """The sentence's words before the span, and those after it with its closing mark."""
    start, end = span
    first, last = max(0, start - _REACH), end + _REACH
    ends = (found.end() for found in _END.finditer(text, first, start + 1) if found.end() <= start)
    closing = _END.search(text, end, last)
    return text[max(ends, default=first) : start], text[end : closing.end() if closing else last]
