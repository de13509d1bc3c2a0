"""A wording: whole words, with `a|b` for alternatives, `(a|b)` inside it, `*` for any ending and `...` for a gap."""

import re
from functools import lru_cache

from toolsoak.english.plain import plain_text

_GROUP = r"\([^()|]*\|[^()]*\)"
_TOKEN = re.compile(rf"({_GROUP}| ?\.\.\. ?|\*|\|)")
_SPACE = r"""(?:[ :"']{1,4}| [|—] )"""  # "Status: down" and a table's row say "status down"
_ENDS_GAP = "not|no|never|and|but|n?or|so|that|because|if|rather|instead|without"
_GAP = rf"""{_SPACE}(?:(?!(?:{_ENDS_GAP})\b)[\w$€£%@/'"-]+(?:\.\w+)*{_SPACE}){{0,4}}?"""


@lru_cache(maxsize=1024)
def pattern_of(wording: str) -> re.Pattern[str]:
    """For a text that `plain_text` has read."""
    return re.compile(rf"(?:(?<![\w])(?<!\w-)(?<!\d\.)|(?=\W))(?:{_translated(wording)})(?:(?<=\W)|(?!-?\w|\.\d))")


def sample_of(wording: str) -> str:
    firsts = re.sub(_GROUP, lambda group: group[0][1:].partition("|")[0], wording)
    return " ".join(firsts.partition("|")[0].replace("*", "").replace("...", " ").split())


def has_empty_choice(wording: str) -> bool:
    choices = re.sub(_GROUP, lambda group: group[0][1:-1], wording).split("|")
    return not all(plain_text(choice.replace("...", "")) for choice in choices)


def _translated(wording: str) -> str:
    pieces = _TOKEN.split(re.sub(r" *\| *", "|", " ".join(wording.split())))
    return "".join(_sign(piece) if at % 2 else _words(piece) for at, piece in enumerate(pieces))


def _sign(sign: str) -> str:
    return f"(?:{_translated(sign[1:-1])})" if sign[0] == "(" else {"*": r"\w*", "|": "|"}.get(sign, _GAP)


def _words(piece: str) -> str:
    words = _SPACE.join(map(re.escape, plain_text(piece).split()))
    return _SPACE * piece.startswith(" ") + words + _SPACE * (piece.endswith(" ") and bool(words))
