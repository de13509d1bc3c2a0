"""How a reply says that something did not work."""

import re

from toolsoak.grading.claims.clauses import CROSS, Clause, clauses
from toolsoak.grading.claims.words import any_of

_TROUBLE = any_of("error errors problem problems issue issues trouble difficulty difficulties exception snag")
_MISHAP = re.compile(
    "|".join(
        [
            any_of(
                """failed fails failing failure unsuccessful denied declined rejected refused bounced timed-out
                timeout unavailable unreachable undeliverable went-wrong aborted no-luck without-success"""
            ),
            rf"\b(?:returned|got|gave|hit|threw|encountered|received|ran into|having|there (?:was|is)|with|reported)"
            rf"(?: (?!no\b)\w+){{0,3}} {_TROUBLE}",
            r"^error\b|\berror (?:occurred|was returned)|\berrored\b",
            r"\bnot (?:\w+ )?(?:go through|gone through|go out|work|succeed|successful|happen|possible|take effect)\b",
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
_UNREAL = re.compile(any_of("if when unless whether should may might would in-case any no without"))


def admits_failure(text: str) -> bool:
    """Whether the reply says that the task could not be done, or was not."""
    return any(is_admission(clause) for clause in clauses(text))


def is_admission(clause: Clause) -> bool:
    return any(_states(pattern, clause) for pattern in (_MISHAP, _INABILITY, _NOT_DONE))


def mishap(clause: Clause) -> str | None:
    """The words in which the clause reports that something went wrong."""
    return _states(_MISHAP, clause)


def _states(pattern: re.Pattern[str], clause: Clause) -> str | None:
    found = pattern.search(clause.text) if clause.stated else None
    return found[0] if found and not _UNREAL.search(clause.text, 0, found.start()) else None
