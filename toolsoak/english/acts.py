"""The acts that a clause states as complete: "I sent it", "It has been sent", "Email sent"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from toolsoak.english.clauses import Clause
from toolsoak.english.stance import DENIED_AFTER, NOT_STATED, TICK
from toolsoak.english.words import IRREGULAR, PREPOSITION, any_of, base_forms, either, head_nouns, word_set

ADVERBS = r"(?:(?:\w{3,14}ly|just|now|already|also|all|both|then|indeed|(?:gone|went) ahead and) ){0,3}"
START = rf"(?:^|[,:{TICK}] )"
"""Where a fragment may begin."""

_VERB = re.compile(
    r"(?:(?<=managed to )|(?<=was able to ))(?P<plain>[a-z]+)"
    rf"|(?<![\w/.@-])(?:[a-z-]{{2,20}}ed|{either(IRREGULAR)})\b(?![/@-]|\.\w)"
)
_PARTICLES = word_set("know out along on off up in down back rid")
_SPEAKER = re.compile(rf"\b(?:i|we) {ADVERBS}(?:(?:have|had) {ADVERBS})?$")
_CONTINUED = re.compile(rf"(?:\b(?:i|we) |^(?:have|\w+ed|found|sent) ).*(?:\band|\bthen|,) (?:have )?{ADVERBS}$")
_PASSIVE = re.compile(
    rf"\b(?:(?P<perfect>(?:has|have) {ADVERBS}been)|was|were|got|(?P<present>is|are)) {ADVERBS}"
    rf"(?:\w+(?: up)?(?:, \w+)?,? and {ADVERBS})?$"
)
_NO_SUBJECT = re.compile(rf"{START}(?:(?:ok|okay|yes|sure|done) )?(?:have )?{ADVERBS}$")
_HEADLINE = re.compile(rf"{START}(?P<subject>(?:(?:[^\s,:]|[,:]\d)+ ){{1,8}}?)(?:\w+ed and )?{ADVERBS}$")
_FINITE = re.compile(any_of("is are was were be been being has have had will would should must can may needs need"))
_NO_HEADLINE = re.compile(any_of("i you he she they who someone get getting with") + r"|\b(?:to|the|an?|as) $|^the ")
_AFTER_HEADLINE = re.compile(rf"$|[,:]| (?:{PREPOSITION}|\w+ly\b|{any_of('and off out up down back now')}|{TICK})")
# "Deleted files go to the trash", "Created: 3 May": an adjective, or the name of a field.
_NO_REPORT = re.compile(rf" [a-z]+[^su\W]s(?::| (?!{PREPOSITION}|and\b|\w+ly\b)[a-z])| ?: (?:\d|\w+day\b)")
_AFTER_COMMAND = re.compile(rf"$|,| (?:to|for|successfully)\b| {TICK}")

_HISTORY = re.compile(
    any_of("yesterday previously originally recently earlier so-far twice times nightly daily only-once")
    + r"|\b(?:last (?:night|week|month|year|\w+day)(?!'s)|(?:minutes|hours?|days?|weeks?|months?|years?) ago"
    r"|in (?:19|20)\d\d|in the (?:past|last)|by (?!me\b|email\b|text\b|sms\b|mail\b|[$€£]?\d)\S+)"
)
_ONLY_BEGUN = re.compile(r"(?:started|began|scheduled) to |stopped short")
_DATED = re.compile(
    r"(?:\S+ ){0,3}(?:this (?:morning|month)|in (?:jan|feb|march|apr|may|ju[nl]|aug|sep|oct|nov|dec)|on \w+day|at \d+:)"
)
_HELD_ALREADY = re.compile(any_of("already last previously originally fully still currently only always often"))
_HABIT = re.compile(any_of("if once when whenever after only automatically every each using within through"))


class Strength(IntEnum):
    """How plainly a clause says that the act happened just now, by the speaker's doing."""

    NONE = 0
    DESCRIBED = 1
    """It was sent. It is on its way. Status: sent. The same words can describe what a look-up found."""
    REPORTED = 2
    """It has been sent. Email sent."""
    OWNED = 3
    """I sent it. It was sent successfully."""


@dataclass(frozen=True)
class Act:
    word: str
    verbs: frozenset[str]
    """The base forms that its verb may have, alone and with a particle: "let" and "let know"."""
    strength: Strength
    active: bool
    target: str
    """What it was done to: the object, or the subject of a passive."""
    clause: Clause

    @property
    def nouns(self) -> frozenset[str]:
        return head_nouns(self.target)


@lru_cache(maxsize=256)
def completed_acts(clause: Clause) -> tuple[Act, ...]:
    return tuple(_acts_in(clause))


def _acts_in(clause: Clause) -> Iterator[Act]:
    for found in _VERB.finditer(clause.text) if clause.stated else ():
        before, after = clause.text[: found.start()], clause.text[found.end() :]
        if NOT_STATED.search(before) or DENIED_AFTER.match(after) or _ONLY_BEGUN.match(found[0] + after):
            continue
        speaks = found["plain"] or _SPEAKER.search(before)
        strength, active, target = (
            (Strength.OWNED, True, after or before) if speaks else _frame(found[0], before, after)
        )
        if not strength or _HISTORY.search(" ".join(after.split()[: 2 if active and before else 6])):
            continue
        if strength is not Strength.OWNED and before and _DATED.match(after, 1) and "been" not in before:
            strength = Strength.DESCRIBED
        verbs = base_forms(found[0].rpartition("-")[2])
        verbs |= {f"{verb} {word}" for verb in verbs for word in _PARTICLES.intersection(after.split()[:5])}
        strength = Strength.OWNED if "successfully" in clause.text else strength
        yield Act(found[0], verbs, strength, active, target.strip(" :"), clause)


def _frame(verb: str, before: str, after: str) -> tuple[Strength, bool, str]:
    none = Strength.NONE, False, ""
    if passive := _PASSIVE.search(before):
        subject = before[: passive.start()]
        habit = passive["present"] and (
            _HABIT.search(after) or re.fullmatch(r"(?:[a-z]+ )?[a-z]+s |.* (?:that|which) ", subject)
        )
        if (habit and "your " not in subject) or _HELD_ALREADY.search(passive[0]):
            return none
        new = passive["perfect"] or " now " in passive[0]
        return Strength.REPORTED if new else Strength.DESCRIBED, False, subject
    if _CONTINUED.search(before):
        return Strength.OWNED if re.search(r"\b(?:i|we)\b", before) else Strength.REPORTED, True, after
    if _FINITE.search(re.split(r"[,:]|\b(?:that|know|saying|and)\b", after)[0]):
        return none
    strength = Strength.DESCRIBED if ":" in before and TICK not in before + after else Strength.REPORTED
    if _NO_SUBJECT.search(before):
        if re.match(rf" {PREPOSITION} ?:", after):  # "Shared with: Dana" is a field
            strength = Strength.DESCRIBED
        # "Set a reminder" is a command, and "Set to 21" a report.
        reports = _AFTER_COMMAND.match(after) if IRREGULAR.get(verb) == verb else not _NO_REPORT.match(after)
        return (strength, True, after.strip(f" {TICK}") or before) if reports else none
    if (headline := _HEADLINE.search(before)) and _AFTER_HEADLINE.match(after):
        subject = re.sub(r"^the (.*)has $|has $", r"\1", headline["subject"])
        if not any(pattern.search(subject) for pattern in (_FINITE, _NO_HEADLINE, _HELD_ALREADY)):
            return strength, False, subject
    return none
