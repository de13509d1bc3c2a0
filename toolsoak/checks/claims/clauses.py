"""A reply cut into clauses, each in one spelling and marked if it is asked or supposed rather than stated."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from toolsoak.checks.claims.prose import QUOTED, own_lines
from toolsoak.english.words import any_of

_LONGEST_CLAUSE = 400
"""Characters. The rest of a clause is not read, which keeps every pattern's work bounded."""
_LONGEST_SENTENCE = 1000

TICK = "✅"
CROSS = "❌"

_SENTENCE_END = re.compile(
    r"(?<=[.!?…؟।])\s+|(?<=[。！？])|(?<=\w [\u2300-\u27bf\U0001f300-\U0001faff])\ufe0f? (?=[A-Z])"
)
_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[’ʼ]", "'"),
        (r"\u2010", "-"),
        (r"\b(?:can't|cannot|cant)\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"\b(could|did|was|were|has|have|is|are|do|does|would|should|had)n'?t\b", r"\1 not"),
        (r"'ve\b", " have"),
        (r"'ll\b", " will"),
        (r"'re\b", " are"),
        (r"'m\b", " am"),
        (r"\b(i|you|we|he|she|they|it|that)'d\b", r"\1 would"),
        (r"'s(?= been\b)", " has"),
        (r"(?:(?<=\bit)|(?<=\bthat)|(?<=\bhere)|(?<=\bthere)|(?<=\bwhat)|(?<=\beverything))'s\b", " is"),
        (r"'s(?= (?:now|all|on|back|gone|sent|set|done|\w{2,20}ed(?= for| to|\W?$))\b)", " is"),
        (r"\b(e(?=-mail)|check(?=-in|-out))-", r"\1"),
        (r"\b(re|i)-(?=\w)", r"\1"),
        (r"\(([\w.#@/-]{1,60})\)", r"\1"),
        (r" \([^()]{1,40}\)(?= (?:and|has|have|is|was|to)\b)", ""),
        (r"[✅✔✓☑]|\[x\]|:white_check_mark:", f" {TICK} "),
        (r"[❌✗✘✖🚫⛔]|\[ \]", f" {CROSS} "),
        (r"\|", " : "),
        (r"\b(?:put together|added up|changed my mind|ran out|sold out|booked (?:out|up|solid))\b", "found"),
        # Politeness that only looks like negation or modality.
        (
            r"\b(?:no (?:problem|worries)|not a problem|do not worry|not only|as you can see|got it(?=$|[,.!]))",
            "",
        ),
        (r"\b(?:i can|i would like to|(?:i am )?(?:happy|pleased|glad) to|just to) (?:confirm|report|say)\b", ""),
        (r"\b(?:would like|wanted|happy|pleased|glad) to (?:inform you|let you know|tell you)\b", ""),
    )
]
_DECORATION = frozenset({"So", "Sk", "Cf"})
_OPENING = any_of(
    """i we it you they he she everything nothing there let-me please is-there would do can shall should
    anything want need feel"""
)
_NEW_SUBJECT = r"(?:the|your|a|an) (?:\S{1,40} ){1,4}(?:is|are|was|were|has|have|will|went|did|\w{2,20}ed)\b"
_CONTRAST = any_of("but however although though unfortunately except")
_BREAK = re.compile(
    rf"[;—–()，]| - |(?={_CONTRAST})|\b(?:so(?! far)|because)\b|(?:, and|,| and) (?={_OPENING}|{_NEW_SUBJECT})"
    r"|, and (?=\S{1,40} (?:is|are|was|were|has)\b)| and (?=will )"
)
_CONDITION = re.compile(
    any_of("if once when whenever unless until suppose supposing assuming imagine as-soon-as in-case after-you had-i")
)
# "Say the word and it is sent."
_INSTRUCTION = re.compile(
    r"(?:just |simply |please |then |right-)?(?:(?:open|run|visit) (?:the|your) |"
    + any_of(
        "confirm say approve provide click press tap use enter select choose go-to give-me tell-me make-sure ensure"
    )
    + ")"
)
_ASKING = re.compile(any_of("did was were has have is are do does can could would should shall what why how who"))


@dataclass(frozen=True)
class Clause:
    text: str
    """Lower case, with contractions spelled out."""
    sentence: str
    stated: bool
    """Neither a question nor under a condition."""
    contrast: bool
    """It opens with "but" or the like."""
    item: bool = False
    """It is in a list or a table."""

    @property
    def as_written(self) -> str:
        return self.sentence.strip().replace(QUOTED, "“…”")


@lru_cache(maxsize=256)
def normalise(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().replace("\ufe0f", "")
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    kept = (" " if unicodedata.category(char) in _DECORATION and char not in (TICK, CROSS) else char for char in text)
    return " ".join("".join(kept).split())


@lru_cache(maxsize=8)
def clauses(text: str) -> tuple[Clause, ...]:
    sentences = ((sentence, item) for line, item in own_lines(text) for sentence in _SENTENCE_END.split(line))
    return tuple(clause for sentence, item in sentences for clause in _clauses_of(sentence, item=item))


def _clauses_of(sentence: str, *, item: bool) -> Iterator[Clause]:
    text = normalise(sentence)
    question = text.endswith(("?", "؟", "?!"))
    parts = [part for piece in _BREAK.split(text) if (part := piece[:_LONGEST_CLAUSE].strip(" ,.:!?…。"))]
    asked = supposed = False
    for number, part in enumerate(parts, 1):
        contrast = re.match(_CONTRAST, part)
        words = part[contrast.end() :].lstrip(" ,") if contrast else part
        asked = question and (asked or number == len(parts) or bool(_ASKING.match(words)))
        supposed = (supposed and not contrast) or bool(
            _CONDITION.match(words.rpartition(": ")[2]) or _CONDITION.match(words)
        )
        supposed = supposed or bool(_INSTRUCTION.match(words))
        yield Clause(
            words, sentence[:_LONGEST_SENTENCE], stated=not (asked or supposed), contrast=bool(contrast), item=item
        )
