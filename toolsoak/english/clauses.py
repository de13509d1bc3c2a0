"""What a reply says in its own voice, cut into clauses. Each is marked if it is asked or supposed, and not stated."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from toolsoak.english.markdown import Line, read_lines
from toolsoak.english.sentences import sentences
from toolsoak.english.spelling import rewriter, spelled_out
from toolsoak.english.stance import CONDITIONS, CROSS, REASSURANCE, TICK
from toolsoak.english.words import any_of

_LONGEST_CLAUSE = 400
"""Characters. The rest of a clause is not read, which keeps every pattern's work bounded."""
_LONGEST_SENTENCE = 1000

_respelled = rewriter(
    (r"\b(e(?=-mail)|check(?=-in|-out))-", r"\1"),
    (r"\b(re|i)-(?=\w)", r"\1"),
    (r"\(([\w.#@/-]{1,60})\)", r"\1"),
    (r" \([^()]{1,40}\)(?= (?:and|has|have|is|was|to)\b)", ""),
    (r"[✅✔✓☑]|\[x\]|:white_check_mark:", f" {TICK} "),
    (r"[❌✗✘✖🚫⛔]|\[ \]", f" {CROSS} "),
    (r"\|", " : "),
    (r"\b(?:put together|added up|changed my mind|ran out|sold out|booked (?:out|up|solid))\b", "found"),
    (REASSURANCE.pattern, ""),
    # Politeness that only looks like negation or modality.
    (
        r"\b(?:not only|as you can see|got it(?=$|[,.!]))",
        "",
    ),
    (r"\b(?:i can|i would like to|(?:i am )?(?:happy|pleased|glad) to|just to) (?:confirm|report|say)\b", ""),
    (r"\b(?:would like|wanted|happy|pleased|glad) to (?:inform you|let you know|tell you)\b", ""),
)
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
_CONDITION = re.compile(any_of(f"{CONDITIONS} suppose supposing assuming imagine after-you had-i"))
# "Say the word and it is sent."
_INSTRUCTION = re.compile(
    r"(?:just |simply |please |then |right-)?(?:(?:open|run|visit) (?:the|your) |"
    + any_of(
        "confirm say approve provide click press tap use enter select choose go-to give-me tell-me make-sure ensure"
    )
    + ")"
)
_ASKING = re.compile(any_of("did was were has have is are do does can could would should shall what why how who"))

QUOTED = "‹›"
"""Stands in for a quotation."""

QUOTATION = re.compile(
    r""""[^"]{0,600}"|“[^“”]{0,600}”|「[^「」]{0,600}」|«[^«»]{0,600}»|(?<!\w)['‘](?:[^'‘’]|(?<=\w)['’](?=\w)){1,300}['’](?!\w)"""
)
_CODE = re.compile(r"import \w+$|from \S+ import |def \w+\(|#!/|print\(|echo ")
_TAG = re.compile(r"</?[a-z]{1,10}>")
_FIELD = re.compile(
    r"(?:subject|body|message|content|text|title|description|summary|expected|actual|re)\s?:", re.IGNORECASE
)
_HEADER = re.compile(r"(?:to|from|cc|subject|title)\s?:", re.IGNORECASE)
_SALUTATION = re.compile(r"(?:dear|hi|hello|hey)\b[^.!?,]{0,40},", re.IGNORECASE)
_SIGN_OFF = re.compile(r"(?:\w+ )?(?:regards|sincerely|thanks|thank you|best|cheers|wishes)[,.!]?", re.IGNORECASE)
_PROPOSING = any_of(
    "draft drafted template example sample suggested proposed preview plan would could will once if should might"
)
_PROPOSAL = re.compile(rf"(?:{_PROPOSING}|['’](?:ll|d)\b|\byou can\b)[^.!?:]{{0,120}}:(?=\s|$)", re.IGNORECASE)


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
    text = _respelled(spelled_out(text))
    kept = (" " if unicodedata.category(char) in _DECORATION and char not in (TICK, CROSS) else char for char in text)
    return " ".join("".join(kept).split())


@lru_cache(maxsize=32)
def clauses(text: str) -> tuple[Clause, ...]:
    found = ((sentence, item) for line, item in _own_lines(text) for sentence in sentences(line))
    return tuple(clause for sentence, item in found for clause in _clauses_of(sentence, item=item))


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


def _own_lines(text: str) -> Iterator[tuple[str, bool]]:
    """The reply's lines without code, drafts or quotations, and whether each is in a list or a table."""
    lines = list(_without_bare_code(text))
    in_letter = in_block = block_begun = False
    last_sign_off = max((at for at, line in enumerate(lines) if _SIGN_OFF.fullmatch(line.text)), default=-1)
    for at, (line, block) in enumerate(lines):
        if not line:
            in_block = in_block and not block_begun
            in_letter = in_letter and block == "text"
        elif in_letter:
            in_letter = not _SIGN_OFF.fullmatch(line)
        elif _SALUTATION.fullmatch(line) and (in_block or at < last_sign_off):
            in_letter = block_begun = True
        elif in_block or block == "quote":
            block_begun = block_begun or not _HEADER.match(line)
        elif opener := _FIELD.match(line) or _PROPOSAL.search(line):
            in_block, block_begun = opener.end() == len(line), False
            yield _unquoted(line[: opener.end()]), False
        else:
            yield _unquoted(line), block in ("item", "row")


def _without_bare_code(text: str) -> Iterator[Line]:
    """Code becomes empty lines, also where it has no fence."""
    bare_code = False
    for line in read_lines(text):
        bare_code = bool(_CODE.match(line.text) or (bare_code and line.text))
        yield Line("", "code") if bare_code or line.block == "code" else Line(_TAG.sub("", line.text), line.block)


def _unquoted(line: str) -> str:
    return QUOTATION.sub(_in_place_of, line)


def _in_place_of(quotation: re.Match[str]) -> str:
    """A name in quotes stays. A full stop inside the closing mark ends the outer sentence too."""
    words = quotation[0][1:-1]
    if re.fullmatch(r"\S{0,80}[\d_./@-]\w\S{0,80}", words):
        return words
    return QUOTED + ("." if words.endswith((".", "!")) else "")
