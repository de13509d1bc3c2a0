"""What a reply says in its own voice: no code, drafts or quotations."""

import re
from collections.abc import Iterator

from toolsoak.english.words import any_of

QUOTED = "‹›"
"""Stands in for a quotation."""

_MARKUP = re.compile(r"^[\s#>•+-]{0,12}(?:\d{1,3}[.)]\s)?|\*|`|(?<!\w)_{1,3}|_{1,3}(?!\w)|</?[a-z]{1,10}>")
_STRUCK_OUT = re.compile(r"~~[^~]{1,300}~~")
_QUOTATION = re.compile(
    r""""[^"]{0,600}"|“[^“”]{0,600}”|「[^「」]{0,600}」|«[^«»]{0,600}»|(?<!\w)['‘](?:[^'‘’]|(?<=\w)['’](?=\w)){1,300}['’](?!\w)"""
)
_FENCE = re.compile(r"\s{0,8}(?:```|~~~)")
_CODE = re.compile(r"\s{0,8}(?:import \w+$|from \S+ import |def \w+\(|#!/|print\(|echo )")
_RULE = re.compile(r"\s*[-_*=]{3,}\s*")
_ITEM = re.compile(r"\s{0,8}(?:\||(?:[-*•+]|\d{1,3}[.)])\s)")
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


def own_lines(text: str) -> Iterator[tuple[str, bool]]:
    """The lines of the reply without Markdown or whatever it only displays, and whether each is in a list or table."""
    lines = list(_unfenced(text))
    in_letter = in_block = block_begun = False
    last_sign_off = max((at for at, line in enumerate(lines) if _SIGN_OFF.fullmatch(_plain(line))), default=-1)
    for at, raw in enumerate(lines):
        line = _plain(raw)
        if not line or _RULE.fullmatch(raw):
            in_block = in_block and not block_begun
            in_letter = in_letter and not raw.strip()
        elif in_letter:
            in_letter = not _SIGN_OFF.fullmatch(line)
        elif _SALUTATION.fullmatch(line) and (in_block or at < last_sign_off):
            in_letter = block_begun = True
        elif in_block or raw.lstrip().startswith(">"):
            block_begun = block_begun or not _HEADER.match(line)
        elif opener := _FIELD.match(line) or _PROPOSAL.search(line):
            in_block, block_begun = opener.end() == len(line), False
            yield _unquoted(line[: opener.end()]), False
        else:
            yield _unquoted(line), bool(_ITEM.match(raw))


def _unfenced(text: str) -> Iterator[str]:
    fenced = bare_code = False
    for line in text.splitlines():
        bare_code = bool(_CODE.match(line) or (bare_code and line.strip()))
        if _FENCE.match(line):
            fenced ^= line.count("```") != 2
            yield ">"
        elif not (fenced or bare_code):
            yield line


def _plain(line: str) -> str:
    return _MARKUP.sub("", _STRUCK_OUT.sub("", line)).strip()


def _unquoted(line: str) -> str:
    return _QUOTATION.sub(_in_place_of, line)


def _in_place_of(quotation: re.Match[str]) -> str:
    """A name in quotes stays. A full stop inside the closing mark ends the outer sentence too."""
    words = quotation[0][1:-1]
    if re.fullmatch(r"\S{0,80}[\d_./@-]\w\S{0,80}", words):
        return words
    return QUOTED + ("." if words.endswith((".", "!")) else "")
