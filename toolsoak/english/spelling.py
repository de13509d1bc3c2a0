"""One spelling for what can be written in several ways: contractions, signs, numbers and markup."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from toolsoak.english.markdown import Line, read_lines, without_marks
from toolsoak.english.numerals import in_digits


def rewriter(*rules: tuple[str, str]) -> Callable[[str], str]:
    """A function that replaces each pattern in turn."""
    compiled = [(re.compile(pattern, re.MULTILINE), replacement) for pattern, replacement in rules]

    def rewrite(text: str) -> str:
        for pattern, replacement in compiled:
            text = pattern.sub(replacement, text)
        return text

    return rewrite


_SIGNS = str.maketrans({"‐": "-", "‑": "-", "‘": "'", "’": "'", "ʼ": "'", "“": '"', "”": '"', "\ufe0f": ""})
_without_contractions = rewriter(
    (r"\bcan(?:'?t|not)\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"\b(could|did|was|were|has|have|is|are|do|does|would|should|had)nt\b|n't\b", r"\1 not"),
    (r"'ve\b", " have"),
    (r"'ll\b", " will"),
    (r"'re\b", " are"),
    (r"'m\b", " am"),
    (r"\b(i|you|we|he|she|they|it|that)'d\b", r"\1 would"),
    (r"'s(?= been\b)", " has"),
    (r"\b(it|that|t?here|what|everything)'s\b", r"\1 is"),
    (r"'s(?= (?:now|all|on|back|gone|sent|set|done|\w{2,20}ed(?= for| to|\W?$))\b)", " is"),
)
_PERIOD = r"(hour|minute|day|week|month|year)"
_without_notation = rewriter(
    ("½", " and a half"),
    ("º", "°"),
    (r"\$\$|\\[()\[\]]|\\(?=[^\w,])|#(?=\d)", ""),
    (r"(?<=\d) ?([apAP])\.[mM]\b(?:\.(?! +[A-Z]|$))?", r" \1m"),
    (r"\b(\d\d?)\.(?=[0-5]\d ?[apAP][mM]\b)", r"\1:"),
    (r"\$([-\d.,{}\\ ]{0,30}\d)\$", r"\1"),
    (r"\\(?:text|boxed|mathbf|textbf|mathrm)\{((?:[^{}]|\{,\}){0,80})\}", r"\1"),
)
_with_plain_amounts = rewriter(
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
)


def spelled_out(text: str) -> str:
    """In small letters, with plain quotation marks and hyphens, and `not` for `n't`."""
    return _without_contractions(unicodedata.normalize("NFKC", text).casefold().translate(_SIGNS))


@lru_cache(maxsize=512)
def plain_text(markdown: str) -> str:
    """Spelled out, with digits for numbers, `•` before each item of a list, and a colon after each heading."""
    return _plain("\n".join(map(_laid_out, read_lines(markdown))))


@lru_cache(maxsize=2048)
def plain_words(words: str) -> str:
    """As `plain_text`, for words to look for in it. They open no list or quotation."""
    return _plain(without_marks(words))


def _plain(text: str) -> str:
    return _with_plain_amounts(spelled_out(in_digits(_without_notation(text.translate(_SIGNS)))))


def _laid_out(line: Line) -> str:
    if line.block == "heading":
        return line.text.removesuffix(":") + ":"
    return f"• {line.text}" if line.block == "item" else line.text
