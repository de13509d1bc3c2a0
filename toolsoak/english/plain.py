"""A text without its markup, in one spelling."""

import re
import unicodedata
from functools import lru_cache

from toolsoak.english.numerals import in_digits

_SIGNS = str.maketrans({"½": " and a half", "º": "°", "‐": "-", "‑": "-", "‘": "'", "’": "'", "“": '"', "”": '"'})
_PERIOD = r"(hour|minute|day|week|month|year)"
_MARKUP = [
    (r"~~[^~\n]{1,300}~~|\ufe0f|\r", ""),
    (r"^#{1,6} +(.{1,200}?):? *$|^\*\*([^*\n.!?]{1,200}?):?\*\*:? *$", r"\1\2:"),  # a heading introduces what follows
    (r"^[ \t>]*(?:[-*+•]|\d{1,2}[.)])[ \t]+", "• "),
    (r"\$\$|\\[()\[\]]|\*|`|\\(?=[^\w,])|(?<!\w)_{1,2}|_{1,2}(?!\w)|#(?=\d)", ""),
    (r"(?<=\d) ?([apAP])\.[mM]\b(?:\.(?! +[A-Z]|$))?", r" \1m"),
    (r"\b(\d\d?)\.(?=[0-5]\d ?[apAP][mM]\b)", r"\1:"),
    (r"\$([-\d.,{}\\ ]{0,30}\d)\$", r"\1"),
    (r"\\(?:text|boxed|mathbf|textbf|mathrm)\{((?:[^{}]|\{,\}){0,80})\}", r"\1"),
]
_SPELLINGS = [
    (r"\bcan(?:'t|not)\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b", " not"),
    (r"'ve\b", " have"),
    (r"'ll\b", " will"),
    (r"'d\b", " would"),
    (r"'re\b", " are"),
    (r"\bi'm\b", "i am"),
    (r"\b(it|that|there|here|what)'s\b", r"\1 is"),
    (r"\b([ei])\.([ge])\.,?", r"\1\2"),
    (r"\b(vs|approx|etc)\.", r"\1"),
    (r"(?<=\w)–(?=\w)", "-"),
    (r"[—–]| - | -- ", " — "),
    (r"×|(?<![a-z])x(?=\d)|(?<=\d)x\b", " x "),
    (rf"\b(?:an?|one) {_PERIOD}\b", r"1 \1"),
    (rf"\b(\d+) {_PERIOD}s? and a half\b", r"\1.5 \2"),
    (r"\b(\d+) +and a half\b", r"\1.5"),
    (r"\bone and a half\b", "1.5"),
    (r"\bhalf 1 ", "0.5 "),
    (r"\b3[- ]quarters of 1 ", "0.75 "),
    (r"\b(\d+ ?h ?\d+)m\b", r"\1 min"),
    (r"(?<=\d)\.0+\b(?!\.\d)", ""),
    (r"(?<=\d\.\d)0\b(?!\.\d)", ""),
    (r"[^\S\n]+", " "),
    (r"^ | $", ""),
]


@lru_cache(maxsize=512)
def plain_text(text: str) -> str:
    """Small letters, digits for numbers, `not` for `n't`, and `•` before each item of a list."""
    text = _rewritten(text.translate(_SIGNS), _MARKUP)
    return _rewritten(unicodedata.normalize("NFKC", in_digits(text)).casefold(), _SPELLINGS)


def _rewritten(text: str, rules: list[tuple[str, str]]) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text
