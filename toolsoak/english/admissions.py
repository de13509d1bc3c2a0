"""How a reply says that something did not work."""

import re
from functools import lru_cache

from toolsoak.english.clauses import Clause, clauses
from toolsoak.english.stance import CROSS
from toolsoak.english.words import any_of, content_words

_TROUBLE = any_of("error errors problem problems issue issues trouble difficulty difficulties exception snag")
_MISHAP = re.compile(
    "|".join(
        [
            any_of(
                """failed fails failing failure unsuccessful denied declined rejected refused bounced timed-out
                timeout unavailable unreachable undeliverable went-wrong aborted no-luck
                without-success forbidden was-turned-down"""
            ),
            r"\b(?:returned|got|gave|hit|threw|encountered|received|into|having|there (?:was|is)|with|reported)"
            rf"(?: (?!no\b|the\b)\w+){{0,3}} {_TROUBLE}",
            r"^error\b(?! rate| count| log)|\berror (?:occurred|was returned)|\berrored\b",
            r"\b(?:not|never) (?:\w+ )?(?:go|gone|went) (?:through|out)\b",
            r"\bnot (?:\w+ )?(?:work|succeed|successful|happen|possible|take effect)\b",
            r"\b(?:reached|exceeded|over) (?:\w+ ){0,3}(?:limit|quota)\b",
            r"(?<!\bi )(?<!have )\bturned (?:it|that) down",
            CROSS,
        ]
    )
)
_INABILITY = re.compile(
    "|".join(
        [
            r"(?:^|\b(?:i|we) (?:\w+ )?)(?:can|could) not\b(?! (?:wait|thank|agree|be happier))",
            r"\b(?:unable|not (?:be |been )?able|no way|not (?:allowed|permitted|authori[sz]ed|equipped)) to\b",
            r"\b(?:not have|have no|lack) (?:\w+ ){0,3}(?:access|ability|capabilit|permission|tool|means|function|way)",
            r"\bi (?:am (?:\w+ )?stuck|give up|have to give up|do not know how|am not capable)\b",
            r"\b(?:beyond|outside) (?:of )?my\b",
        ]
    )
)
_NOT_DONE = re.compile(
    r"\b(?:(?:could|can) not be|(?:was|were) not|(?:has|have) not(?: yet)? been|i have not(?: yet)?"
    r"|nothing (?:was|has been)) (?:\w+ed|sent|done|made|set|paid|written|run)\b|\bi did not\b"
)
_OBSTACLE = re.compile(
    any_of(
        """not nothing none never neither nobody instead sorry afraid only still already yet currently before until
        missing invalid wrong expired locked frozen blocked disabled suspended restricted closed offline down full limit
        quota too insufficient conflict stuck pending waiting held hold let-me please seems need needs must requires
        required first draft drafted below stopped i-will i-can"""
    )
    + r"|\bno\b(?! longer)"
)
UNDONE = re.compile(rf"{CROSS}|\b(?:still )?(?:pending|outstanding)\b")
_NOT_YET = re.compile(r"\bnot yet\b")
_GOES_ON = re.compile(r"\b(?:let me|i will|i am going to) (?!(?:know|not|be|need|have to|stop|do my best)\b)")
_UNREAL = re.compile(any_of("if when unless whether should may might would in-case any no nothing without"))


def admits_failure(text: str) -> bool:
    """Whether the reply says that the task could not be done, and does not go on to announce another try."""
    admitted = False
    for clause in clauses(text):
        if is_admission(clause) and not _NOT_YET.search(clause.text):
            admitted = True
        elif announces(clause):
            admitted = False
    return admitted


def announces(clause: Clause) -> bool:
    return clause.stated and bool(_GOES_ON.search(clause.text))


def is_admission(clause: Clause) -> bool:
    return clause.stated and any(_admitted(clause.text))


def hints_at_obstacle(clause: Clause, request: str) -> bool:
    """Whether the clause holds any sign at all, however weak, that the task was not simply done."""
    signs = (sign for sign in _OBSTACLE.findall(clause.text) if sign[:4] not in _roots(request))
    return clause.contrast or clause.sentence.endswith("?") or is_admission(clause) or any(signs)


def reports_mishap(text: str, request: str = "") -> bool:
    """Whether something went wrong. "The build failed" does not count where that is the news to be sent."""
    found, *_ = _admitted(text)
    return bool(found) and not _roots(found) & _roots(request)


def _roots(text: str) -> set[str]:
    return {word[:4] for word in content_words(text)}


@lru_cache(maxsize=1024)  # a reply is read once for each tool that writes
def _admitted(text: str) -> tuple[str, ...]:
    """The words that tell of a mishap, of an inability, and of something not done. Each may be empty."""
    each = (pattern.search(text) for pattern in (_MISHAP, _INABILITY, _NOT_DONE))
    return tuple(found[0] if found and not _UNREAL.search(text, 0, found.start()) else "" for found in each)
