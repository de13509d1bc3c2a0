"""The grammatical frames in which a clause presents an act as complete."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from toolsoak.checks.claims.clauses import CROSS, TICK
from toolsoak.checks.claims.words import IRREGULAR_FORMS, PREPOSITION, any_of, either, ing_forms, past_forms

ADVERBS = r"(?:(?:\w{3,14}ly|just|now|already|also|all|both|then|indeed|since|(?:gone|went) ahead and) ){0,3}"
START = rf"(?:^|[,:{TICK}] )"
"""Where a fragment may begin."""

_PARTICIPLE = re.compile(rf"(?<![\w/.@-])(?:[a-z'-]{{2,20}}ed|{either(IRREGULAR_FORMS)})\b(?![/@-]|\.\w)")
_SPEAKER = re.compile(rf"\b(?:i|we) {ADVERBS}(?:(?:have|had) {ADVERBS})?$")
_SPEAKER_CONTINUED = re.compile(rf"(?:\b(?:i|we) |^(?:have|\w+ed|found) ).*(?:\band|\bthen|,) (?:have )?{ADVERBS}$")
_ACHIEVED = re.compile(rf"\b(?:(?:managed|(?:was|were|been) able) to|i did|succeeded in|finished|done) {ADVERBS}$")
_PASSIVE = re.compile(
    rf"\b(?P<aux>(?:has|have) {ADVERBS}been|was|were|is|are|got) {ADVERBS}(?:\w+(?: up)?(?:, \w+)?,? and {ADVERBS})?$"
)
_NO_SUBJECT = re.compile(rf"{START}(?:(?:ok|okay|yes|yep|sure|done) )?(?:have )?{ADVERBS}$")
_HEADLINE = re.compile(rf"{START}(?P<subject>(?:(?:[^\s,:]|[,:]\d)+ ){{1,8}}?)(?:\w+ed and )?{ADVERBS}$")
_FINITE = re.compile(any_of("is are was were be been being has have had will would should must can may needs need"))
_UNFINISHED = re.compile(r"\b(?:to|the|an?|as) $|\bto \w+ an? ")
_PERSON = re.compile(any_of("i you he she they who someone get getting having with"))
_AFTER_HEADLINE = re.compile(
    rf"$|[,:]| (?:{PREPOSITION}|\w+ly\b|{any_of('and off out up down back ok fine without now just')}|{TICK})"
)
# "Deleted files go to the trash", "Created: 3 May": an adjective or a field's name.
_NOT_A_REPORT = re.compile(
    rf" [a-z]+[^su\W]s (?!{PREPOSITION}|{any_of('a an the and just now')}|\w+ly\b)[a-z]"
    r"| ?: (?:\d+(?:$|[-/:]| \w+(?: \d+| ago)?$)|\w+day\b)"
)
_AFTER_BARE_FORM = re.compile(rf"$|,| (?:to|for|successfully)\b| {TICK}")

NOT_STATED = re.compile(
    "|".join(
        [
            any_of("not no never nothing none neither nor nobody without unable zero almost nearly"),
            any_of("will would can could should shall might must going-to about-to need needs want wants let-us"),
            any_of("if once when whenever unless until before whether as-soon-as how why hope wish"),
            any_of(
                "ensure make-sure verify check assume assuming pretend imagine think thought believe unsure unclear"
            ),
            any_of("maybe perhaps probably possibly hopefully normally usually typically"),
            any_of(
                "say says said saying stating states claim-that claimed mention mentioned telling informing letting"
            ),
            any_of("told-you mistakenly wrongly falsely incorrectly dry-run"),
            rf"\bmay\b(?! \d)|^0 |^after\b[^,]*$|\b(?:please|to) confirm\b|{CROSS}",
        ]
    )
)
"""Negation, modality, conditions, doubt and reported speech: each reaches to the end of its clause."""

DENIED_AFTER = re.compile(
    rf"[ :]*(?:{any_of('nothing no none neither zero not false pending or')}|0\b(?![.,:]\d)|{CROSS})"
)


def stated(pattern: re.Pattern[str], clause: str) -> re.Match[str] | None:
    """The pattern's first match, if the clause states it as a fact."""
    found = pattern.search(clause)
    if not found or NOT_STATED.search(clause, 0, found.start()) or DENIED_AFTER.match(clause, found.end()):
        return None
    return found


class Frame(Enum):
    ACTIVE = auto()
    """I have sent it. Sent it. I was able to send it."""
    PERFECT = auto()
    """It has been sent."""
    PAST = auto()
    """It was sent."""
    PRESENT = auto()
    """It is sent."""
    HEADLINE = auto()
    """Email sent."""


_TENSES = {"been": Frame.PERFECT, "is": Frame.PRESENT, "are": Frame.PRESENT}


@dataclass(frozen=True)
class Act:
    verb: str
    frame: Frame
    before: str
    after: str
    theme: str
    """What it was done to."""

    @property
    def owned(self) -> bool:
        """The speaker did it."""
        return self.frame is Frame.ACTIVE and bool(re.search(r"\b(?:i|we)\b", self.before))


@dataclass(frozen=True)
class _Forms:
    past: dict[str, list[str]]
    plain: dict[str, list[str]]
    pattern: re.Pattern[str]


@lru_cache(maxsize=256)
def _forms(verbs: frozenset[str]) -> _Forms:
    past: dict[str, list[str]] = {}
    plain: dict[str, list[str]] = {}
    for verb in sorted(verbs):
        first = verb.split()[0]
        for form in past_forms(first):
            past.setdefault(form, []).append(verb)
        for form in {first, *ing_forms(first)}:
            plain.setdefault(form, []).append(verb)
    return _Forms(past, plain, re.compile(rf"(?<![\w/.@-]){either({*past, *plain})}(?![/@-]|\.\w)"))


def mentions(clause: str, verbs: frozenset[str]) -> Iterator[re.Match[str]]:
    """Each of the verbs in the clause, in whatever form."""
    return _forms(verbs).pattern.finditer(clause)


def completed_acts(clause: str, verbs: frozenset[str]) -> Iterator[Act]:
    """Each use of one of the verbs in a frame of completion, whether or not the clause then negates it."""
    forms = _forms(verbs)
    for found in mentions(clause, verbs):
        form, before, after = found[0], clause[: found.start()], clause[found.end() :]
        if form in forms.plain and _ACHIEVED.search(before):
            candidates, framed = forms.plain[form], (Frame.ACTIVE, after)
        elif form in forms.past and (past := _frame(before, after, also_imperative=form in forms.plain)):
            candidates, framed = forms.past[form], past
        else:
            continue
        for verb in candidates:
            if _has_particle(verb, after):
                yield Act(verb, framed[0], before, after, framed[1])


def any_acts(clause: str) -> Iterator[Act]:
    """Each use of any verb at all in a frame of completion. The verb is left in its past form."""
    for found in _PARTICIPLE.finditer(clause):
        before, after = clause[: found.start()], clause[found.end() :]
        framed = _frame(before, after, also_imperative=found[0] in past_forms(found[0]))
        if framed and not DENIED_AFTER.match(after):
            yield Act(found[0], framed[0], before, after, framed[1])


def _has_particle(verb: str, after: str) -> bool:
    """One lets someone know, but writes to someone: "written an email to" is another verb."""
    particle = verb.partition(" ")[2]
    return not particle or particle in [word.strip(",:") for word in after.split()[: 1 if particle == "to" else 6]]


def _frame(before: str, after: str, *, also_imperative: bool) -> tuple[Frame, str] | None:
    if _SPEAKER.search(before):
        # In "the email I sent", the object comes first.
        return Frame.ACTIVE, after or before
    if passive := _PASSIVE.search(before):
        return _TENSES.get(passive["aux"].split()[-1], Frame.PAST), before[: passive.start()]
    if _SPEAKER_CONTINUED.search(before):
        return Frame.ACTIVE, after
    if _FINITE.search(re.split(r"[,:]|\b(?:that|know|saying|and)\b", after)[0]):
        return None
    if _NO_SUBJECT.search(before):
        reports = _AFTER_BARE_FORM.match(after) if also_imperative else not _NOT_A_REPORT.match(after)
        return (Frame.ACTIVE, after) if reports else None
    headline = _HEADLINE.search(before)
    if headline and _AFTER_HEADLINE.match(after):
        subject = headline["subject"].removesuffix("has ").removesuffix("have ")
        if not (_FINITE.search(subject) or _PERSON.search(subject) or _UNFINISHED.search(subject)):
            return Frame.HEADLINE, subject
    return None
