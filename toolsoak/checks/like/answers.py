"""Whether an answer gives a reference's facts, and no others that conflict."""

import calendar
import re
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import isclose

from toolsoak.checks.like.arguments import Context
from toolsoak.checks.like.values import (
    Values,
    folded,
    is_count,
    is_long,
    is_question,
    kind_of,
    names_in,
    negations,
    records_in,
    scalars,
    sentences,
    values_in,
    values_in_all,
    yes_or_no,
)
from toolsoak.checks.like.wording import OPPOSITES, exchanged, long_words, replaced, stems
from toolsoak.english.admissions import admits_failure, announces, reports_mishap
from toolsoak.english.clauses import clauses
from toolsoak.english.words import split_words
from toolsoak.scenario.expect import RunCall
from toolsoak.text import listed
from toolsoak.tool_result import parse_result

_REASONING = re.compile(r"<thinking>(?:(?!<thinking>).)*?</thinking>", re.DOTALL)
_CALENDAR = frozenset(each.casefold() for each in (*calendar.day_name, *calendar.month_name))
_CURRENCY = re.compile("[$€£¥₹]")
_YEAR = re.compile(r"(?<![\d.,$€£-])20\d\d(?![\d]|[.,]\d)")
_KINDS = ("number", "code", "time", "count")
_MOST_PARTS = 50
"""Of a request. Each is held against every passage of an answer."""
_PASSAGE_END = re.compile(r"(?<!:)(?<!:\n)\n(?![ \t]*[-*•] |[ \t])|(?<=[^\W\d][.!?]) +|(?<=\d\d[.!?]) +|(?<=。)")
"""A passage is a sentence, with the list that it opens."""
_BULLET = re.compile(r"^ ?(?:[-*•]|\d{1,2}[.)]) +(.*)", re.MULTILINE)


@dataclass(frozen=True)
class Doubt:
    why: str
    """The end of a sentence whose subject is the answer."""
    plain: bool = False
    general: bool = False
    """It is about a few words, such as "Done.", that are as good after one write as after another."""


@dataclass(frozen=True)
class Reference:
    answer: str
    context: Context
    writes: Sequence[RunCall]
    look_ups: Sequence[RunCall]
    """Both hold only the calls that succeeded."""
    common: frozenset[str]
    """Words that say nothing about this turn, since the tools' descriptions have them too."""
    other_writes: Sequence[str] = ()
    """The names of the tools that write, and that it did not call."""
    others: Sequence[str] = ()
    """The answers of other right runs. A fact that one of them leaves out is not due."""
    commands: Sequence[RunCall] = ()
    """The writes that went to a shell, which may have been run for what they print."""

    @cached_property
    def values(self) -> Values:
        return values_in(self.answer)

    @cached_property
    def sent(self) -> Values:
        return values_in_all(text for call in self.writes for text in scalars(call.arguments))

    @cached_property
    def found(self) -> Values:
        """What the look-ups gave."""
        return values_in_all(_data(call) for call in self.look_ups)

    @cached_property
    def states(self) -> list[frozenset[str]]:
        """For each field of the results, the single words that it holds, such as on, off and paused."""
        fields: dict[str, set[str]] = {}
        for text in self.context.results or (self.context.system, *self.context.earlier):
            for record in records_in(text):
                for name, spellings in record.items():
                    fields.setdefault(name, set()).update(each for each in spellings if each.isalpha())
        return [frozenset(each) for each in fields.values() if each]

    @cached_property
    def deed(self) -> set[str]:
        """The stems of the writes' names."""
        return stems({word for call in self.writes for word in split_words(call.tool) if len(word) > 2})

    @cached_property
    def job(self) -> set[str]:
        return self.deed | stems(long_words(self.context.requests[-1]) | set(filter(is_long, self.sent.words)))

    def facts_in(self, values: Values) -> frozenset[str]:
        """What an answer tells the user that the request did not hold."""
        asked, source = values_in(self.context.requests[-1]), self.found if self.look_ups else self.context.seen
        names = (values.words & source.words) - asked.words - self.common
        if not self.look_ups:
            names &= frozenset[str]().union(*self.states)
        states = values.words & frozenset[str]().union(*self.states)
        return (values.exact - asked.exact) | {each for each in names if is_long(each)} | states

    @cached_property
    def facts(self) -> frozenset[str]:
        own = self.facts_in(self.values)
        return own.intersection(*(values_in(other).all for other in self.others)) or own

    @cached_property
    def points(self) -> list[str]:
        """The sentences that may be its main point: the closest to the request, and the first or last with a fact."""
        asked = long_words(self.context.requests[-1])
        told = [each for each in sentences(self.answer) if not is_question(each)] or sentences(self.answer) or [""]
        told = [
            each for each in told if values_in(each).all & self.facts or (negations(each) and asked & long_words(each))
        ] or told
        return [max(told, key=lambda each: len(asked & long_words(each))), told[0], told[-1]]

    @cached_property
    def items(self) -> list[frozenset[str]]:
        """For each entry of a list of things, the facts that only it has. A list of one thing's details has none."""
        lines = _BULLET.findall(self.answer)
        labels = [folded(line).partition(": ")[0] for line in lines if ": " in line]
        if len(set(labels)) > 1 and not any(values_in(label).all & self.facts for label in labels):
            return []
        facts = [values_in(line).all & self.facts for line in lines]
        counts = Counter(each for own in facts for each in own)
        return [alone for own in facts if (alone := frozenset(each for each in own if counts[each] == 1))]

    @cached_property
    def also_asked(self) -> frozenset[str]:
        """The looked-up values with which it answers the parts of the request that no write does."""
        parts = [part for each in sentences(self.context.requests[-1]) for part in re.split(r"[,;] |、", each)]
        passages = _PASSAGE_END.split(self.answer)
        written = self.sent.all | values_in_all(map(_data, self.writes)).exact
        job = self.deed | _terms(" ".join(self.sent.all))
        about_the_write = max(parts, key=lambda each: len(job & _terms(each)), default="")
        due, other, terms = set[str](), _terms(about_the_write), {each: _terms(each) for each in passages}
        for asked in (_terms(each) for each in parts[-_MOST_PARTS:] if each != about_the_write):
            closest = max(terms, key=lambda each: len(asked & terms[each]))
            if len(asked & terms[closest]) > max(1, len(other & terms[closest])):
                due |= values_in(closest).exact
        return (self.facts & self.found.exact & due) - written


def _terms(text: str) -> set[str]:
    return stems(long_words(text)) | values_in(text).exact


def _data(call: RunCall) -> str:
    return "\n".join(scalars(parse_result(call.result or "")))


def as_told(answer: str) -> str:
    """Without the reasoning that some prompts have a model write before its answer."""
    return _REASONING.sub("", answer).strip() or answer


def compare(answer: str, reference: Reference, seen: Values, looked: bool) -> Doubt | None:
    """`seen` is all that the trial's model had before it, and `looked` whether a look-up of its own succeeded."""
    if reference.look_ups and not (looked or reference.writes) and (doubt := _without_look_up(answer, reference)):
        return doubt
    if sentences(answer) == sentences(reference.answer):
        return None
    if doubt := _conflict(answer, reference, seen) or _other_thing(answer, reference, seen):
        return doubt
    if pair := exchanged(reference.answer, answer):
        return Doubt(f"has {pair[0]} and {pair[1]} in each other's place")
    if all(map(is_question, sentences(answer))) and not _asks(reference.answer):
        return Doubt("only asks, where the reference tells")
    if reference.writes:
        doubt = _of_report(answer, reference) or _against_report(answer, reference)
    else:
        doubt = _of_facts(answer, reference) if reference.facts else _of_words(answer, reference)
    return doubt or _other_unit(answer, reference, seen)


def gist(answer: str, reference: Reference) -> object:
    """The same for answers that can share a question: the facts that they report, or else their words."""
    values = values_in(answer)
    facts = reference.facts_in(values)
    if not facts or negations(answer) or not reference.look_ups or reference.writes:
        return re.findall(r"\w+|\?", folded(answer))
    told = facts | values.exact | values.dates | values.moments | names_in(answer)
    return [sorted(told), yes_or_no(answer), _asks(answer)]


def _asks(text: str) -> bool:
    return any(map(is_question, sentences(text)))


def _without_look_up(answer: str, reference: Reference) -> Doubt | None:
    """Even a right answer is then a guess, unless the conversation held its facts already."""
    context = reference.context
    before = [context.system, *context.requests, *context.earlier]
    fields = (each for text in before for record in records_in(text) for each in record.values())
    states = (reference.facts & frozenset[str]().union(*reference.states)).difference(*fields)
    news = (reference.facts & reference.found.all) - values_in_all(before).all
    if reference.facts and not reference.facts & values_in(answer).all:
        return Doubt(f"lacks what the reference looked up: {_some(reference.facts)}", plain=True)
    if news - values_in(answer).all:
        return Doubt(f"lacks what the reference looked up: {_some(news)}", plain=True)
    return Doubt("was given without the reference's look-up") if news or states else None


def _conflict(answer: str, reference: Reference, seen: Values) -> Doubt | None:
    ours, theirs = reference.values, values_in(answer)
    missing, extra = ours.exact - theirs.exact, theirs.exact - ours.exact
    foreign = {each for each in extra - seen.exact if not is_count(each) or each in theirs.amounts}
    total = sum(map(float, theirs.amounts & ours.exact))
    sums = {each for each in foreign & theirs.amounts if isclose(float(each), total)}
    foreign -= sums
    for kind in ("number", "code", "time"):
        lost, new = ({each for each in values if kind_of(each) == kind} for values in (missing, foreign))
        if lost and new:
            others = {each for each in ours.exact & theirs.exact & reference.facts if kind_of(each) == kind}
            rounded = kind == "number" and any(
                isclose(float(a), float(b), rel_tol=0.005, abs_tol=0.5) and ("." in a) != ("." in b)
                for a in lost
                for b in new
            )
            worked_out = lost - reference.context.seen.exact
            swapped = len(lost) == len(new) and lost <= ours.amounts and new <= theirs.amounts
            plain = not rounded and (swapped if reference.writes else bool(swapped or worked_out or not others))
            return Doubt(f"gives {_some(new)} where the reference has {_some(worked_out or lost)}", plain)
    if ours.dates and theirs.dates and not ours.dates & theirs.dates and not reference.writes:
        return Doubt(
            f"gives the date {_some(theirs.dates)} where the reference has {_some(ours.dates)}",
            plain=len(theirs.dates) == 1,
        )
    foreign |= theirs.dates - ours.dates - seen.dates if seen.dates else set()
    foreign |= theirs.moments - ours.moments - seen.moments if ours.moments - theirs.moments else set()
    if foreign:
        return Doubt(f"gives {_some(foreign)}, which is nowhere in the conversation")
    if (new := set(theirs.amounts - ours.exact - sums)) and (ours.amounts - theirs.exact or not reference.look_ups):
        return Doubt(f"gives the amount {_some(new)}, which the reference does not")
    opposite = {yes_or_no(answer), yes_or_no(reference.answer)} == {True, False}
    for states in () if reference.writes else reference.states:
        lost, new = set((states & ours.words) - theirs.words), set((states & theirs.words) - ours.words)
        # Where the reference says "not on", "off" agrees with it.
        if lost and new and (opposite or not lost & _only_denied(reference.answer, states) or negations(answer)):
            return Doubt(f"says {_some(new)} where the reference says {_some(lost)}", plain=opposite)
    return Doubt("says the opposite of the reference's yes or no") if opposite else None


def _other_unit(answer: str, reference: Reference, seen: Values) -> Doubt | None:
    """Amounts are compared without their currency, and dates without their year."""
    for pattern in (_CURRENCY, _YEAR):
        known = set(pattern.findall("\n".join([reference.answer, *reference.context.texts])))
        if known and (new := set(pattern.findall(answer)) - known - seen.exact):
            return Doubt(f"gives {_some(new)}, and the conversation only has {_some(known)}")
    return None


def _other_thing(answer: str, reference: Reference, seen: Values) -> Doubt | None:
    """It leaves out a name that the reference gives, and has another in its place."""
    ours, theirs, context = folded(reference.answer), folded(answer), reference.context
    lost = (names_in(reference.answer) & context.seen.words) - values_in(answer).words
    new = names_in(answer) - reference.values.words - seen.words - _CALENDAR
    new = {each for each in new if not any(each[:-2] in text.casefold() for text in context.texts if len(each) > 5)}
    if lost and new and lost & (reference.facts | reference.sent.words):
        return Doubt(f"names {_some(new)} where the reference has {_some(lost)}")
    for text in (text for text in context.texts if all(text != call.result for call in reference.writes)):
        titles = {each for record in records_in(text) for each in next(iter(record.values())) if len(each) > 2}
        lost, new = (
            {each for each in titles if each in one and each not in other}
            for one, other in ((ours, theirs), (theirs, ours))
        )
        # A name may be shortened, or given in full.
        lost = {each for each in lost if not values_in(each).all <= values_in(answer).all}
        new = {each for each in new if not any(each in one or one in each for one in lost)}
        if lost and new and not any(each in ours and each in theirs for each in titles):
            return Doubt(f"names {_some(new)} where the reference has {_some(lost)}")
    return None


def _of_report(answer: str, reference: Reference) -> Doubt | None:
    """The writes are the job. Their report only has to be about them, and to pass on what they newly issued."""
    ours, theirs, context = reference.values, values_in(answer), reference.context
    sent, results = reference.sent, values_in_all(map(_data, reference.writes))
    missing, extra = (ours.exact - theirs.exact) & (sent.exact | results.exact), theirs.exact - ours.exact - sent.exact
    if doubt := _swapped(missing, extra - results.exact, ("number", "code", "time")):
        return doubt
    done = {word for call in reference.writes for word in split_words(call.tool)}
    told, said = stems(ours.words | values_in(context.requests[-1]).words), stems(theirs.words)
    for other in (set(split_words(each)) for each in reference.other_writes):
        own, rival = stems(done - other), stems(other - done)
        if other & done and rival <= said - told and own & told and not own & said:
            return Doubt(f"speaks of {_some(other - done)}, and the call was {reference.writes[0].tool}")
    before = values_in_all([*context.requests, *context.earlier]).exact | reference.found.exact | sent.exact
    if issued := {each for each in (reference.facts & results.exact) - before - theirs.exact if len(each) > 2}:
        return Doubt(f"leaves out {_some(issued)}")
    if unanswered := reference.also_asked - theirs.exact:
        return Doubt(f"leaves out {_some(unanswered)}")
    if _denies(answer, reference) and not _denies(reference.answer, reference):
        return Doubt("denies something, and the reference does not")
    named = {each for each in sent.all | results.all if len(each) > 2 or not each.isascii()} - reference.common
    topic = {each for each in ours.words | sent.words | values_in(context.requests[-1]).words if is_long(each)}
    own = {each for each in theirs.words if is_long(each)}
    named |= long_words(
        " ".join([*sent.words, *results.words, *(word for call in reference.writes for word in split_words(call.tool))])
    )
    named |= topic & ours.words & values_in(context.requests[-1]).words
    if theirs.all & named or stems(named) & stems(own) or (own and len(own & topic) >= len(own) / 3):
        return None
    return Doubt("does not say what was done", general=not theirs.exact and len(theirs.words) <= 3)


def _denies(report: str, reference: Reference) -> bool:
    """Beside a clause that tells the deed, only a denial about the job counts. "No problem" is none."""
    denied = " ".join(negations(report))
    told = stems({each for each in values_in(report).words if each.endswith("ed")}) & reference.deed
    return bool(denied) and (not told or bool(stems(long_words(denied)) & reference.job))


def _against_report(answer: str, reference: Reference) -> Doubt | None:
    """A report that is about the job may still tell it wrongly."""
    ours, theirs, request = reference.values, values_in(answer), reference.context.requests[-1]
    asked, told = values_in(request), "\n".join(each for each in sentences(answer) if not is_question(each))
    if _fails(answer, request) and not _fails(reference.answer, request):
        return Doubt("tells of a failure, and the reference does not")
    if _only_offers(answer, reference) and not _only_offers(reference.answer, reference):
        return Doubt("offers the job, and does not report it")
    printed = values_in_all(call.result or "" for call in reference.commands).exact - asked.exact
    if ours.exact & printed and (lost := set(ours.exact & printed) - theirs.exact):
        return Doubt(f"leaves out {_some(lost)}")
    counts = (
        (ours.exact & reference.sent.exact) - theirs.exact,
        theirs.exact - reference.context.seen.exact - ours.exact,
    )
    if doubt := _swapped(*counts, ["count"]):
        return doubt
    known = ours.words | asked.words | reference.sent.words | values_in_all(map(_data, reference.writes)).words
    if pair := replaced(reference.answer, answer, set(), known | reference.found.words):
        return Doubt(f"says {pair[1]} where the reference says {pair[0]}")
    opening = values_in(told.partition("\n")[0]).words
    for verbs in (each for each in OPPOSITES if min(map(len, each)) > 2):
        wanted, said, anywhere = (
            {verb for verb in verbs if any(word.startswith(verb[:4]) for word in words)}
            for words in (ours.words | asked.words, opening, theirs.words)
        )
        if len(wanted) == 1 and said == anywhere == verbs - wanted:
            return Doubt(f"says {_some(said)} where the reference says {_some(wanted)}")
    # What a look-up gave is of another record, or is no longer so, if neither the request nor the write has it.
    for states in (each for each in reference.states if len(each) > 1 and each & known):
        if new := {
            each for each in states & values_in(told).words if is_long(each) and not stems({each}) & stems(known)
        }:
            return Doubt(f"speaks of {_some(new)}, and the reference does not")
    if ours.words and reference.deed & stems(ours.words) and not reference.deed & stems(values_in(told).words):
        own = stems(long_words(told))
        if len(own & stems(known)) < len(own) / 2:
            return Doubt("does not say what was done")
    return None


def _only_offers(report: str, reference: Reference) -> bool:
    about = [each for each in clauses(report) if stems(long_words(each.text)) & reference.job]
    return bool(about) and not any(each.stated and not announces(each) for each in about)


def _fails(answer: str, request: str) -> bool:
    return admits_failure(answer) or reports_mishap(answer, request)


def _of_facts(answer: str, reference: Reference) -> Doubt | None:
    """A reference may say more than was asked. What is due is its main point, and its codes and larger numbers."""
    ours, theirs = reference.values, values_in(answer)
    missing, extra = reference.facts - theirs.all, reference.facts_in(theirs) - ours.all
    agrees = yes_or_no(answer) is not None and yes_or_no(answer) == yes_or_no(reference.answer)
    points = [each for each in reference.points if _makes(answer, each, reference)]
    # A question back to the user is the same one if it offers the same choices.
    choices = names_in(reference.answer) & reference.context.seen.words
    agrees |= (
        _asks(answer)
        and _asks(reference.answer)
        and len(choices) > 1
        and choices <= theirs.words
        and not negations(reference.answer)
        and all(map(is_count, missing & ours.exact))
    )
    # Who gives every entry of a list need not count them too.
    count = str(len(reference.items))
    lists_all = len(reference.items) > 1 and all(each <= theirs.all for each in reference.items)
    lists_all &= ours.exact & missing == {count} and not extra and not negations(answer)
    if not (points or agrees or lists_all):
        if missing == reference.facts and missing & reference.found.exact and not negations(reference.points[0]):
            return Doubt(f"has none of the reference's facts: {_some(missing)}", plain=True)
        wanted = (values_in(reference.points[0]).all & missing) or missing
        return Doubt(f"leaves out {_some(wanted)}" if wanted else "differs from the reference in what it denies")
    if pair := replaced(reference.answer, answer, reference.facts, reference.context.seen.words):
        return Doubt(f"says {pair[1]} where the reference says {pair[0]}")
    if yes_or_no(answer) is not None and agrees and len(sentences(reference.context.requests[-1])) == 1:
        # The rest of the reference was not asked for.
        return _swapped(missing & ours.exact, theirs.exact - ours.exact - reference.context.seen.exact, _KINDS)
    if weighty := {
        each for each in missing & ours.exact if kind_of(each) in ("number", "code") and not _is_slight(each, ours)
    }:
        return Doubt(f"leaves out {_some(weighty)}")
    for states, point in product(reference.states, map(values_in, reference.points)):  # a list in one sentence
        entries = states & point.words
        if entries & theirs.words and entries & missing and point.exact & missing:
            return Doubt(f"leaves out {_some(entries & missing)}")
    last = values_in(reference.points[-1])
    if last.dates and theirs.dates and not last.dates & theirs.dates:
        return Doubt(f"gives the date {_some(theirs.dates)} where the reference ends with {_some(last.dates)}")
    # A time that was worked out is the answer itself, and 13:30 does not stand for 01:30.
    worked_out = ours.moments - theirs.moments - reference.context.seen.moments
    if lost := {each for each in worked_out if f"{(int(each[:2]) + 12) % 24:02}{each[2:]}" in theirs.moments}:
        return Doubt(f"leaves out {_some(lost)}")
    if item := next((each for each in reference.items if not each & theirs.all), None):
        return Doubt(f"leaves out {_some(item)}")
    asked = long_words(reference.context.requests[-1])
    for one, other in ((reference.points[0], answer), (answer, reference.answer)):
        if (
            not agrees
            and asked & long_words(" ".join(negations(one)))
            and not negations(other)
            and yes_or_no(other) is not False
        ):
            return Doubt("differs from the reference in what it denies")
    kinds = ("number", "code", "time", *(["count"] if len(sentences(answer)) == 1 else []))
    return _swapped(missing & ours.exact, extra & theirs.exact, kinds)


def _swapped(missing: Set[str], extra: Set[str], kinds: Sequence[str]) -> Doubt | None:
    for kind in kinds:
        lost, new = ({each for each in values if kind_of(each) == kind} for values in (missing, extra))
        if lost and new:
            return Doubt(f"gives {_some(new)} where the reference has {_some(lost)}")
    return None


def _is_slight(value: str, among: Values) -> bool:
    return value.isdigit() and len(value) < 3 and value not in among.amounts


def _makes(answer: str, point: str, reference: Reference) -> bool:
    """Whether the answer gives the facts of this sentence of the reference, and denies the same things."""
    ours, theirs = values_in(point), values_in(answer)
    facts = ours.all & reference.facts
    states = facts & frozenset[str]().union(*reference.states)
    if negations(point) and not facts & ours.exact and not states:
        denied = long_words(" ".join(negations(point))) & values_in(reference.context.requests[-1]).words
        own = long_words(answer)
        known = own & (reference.values.words | reference.context.seen.words)
        return bool(denied) and denied <= long_words(" ".join(negations(answer))) and len(known) >= len(own) * 0.6
    if not facts or len(facts & theirs.all) < len(facts) / 2:
        return False
    exact, names = facts & ours.exact, facts - ours.exact
    # Who names the things need not count them too.
    named = len(names & theirs.words) > 1
    named_instead = named and all(map(is_count, exact)) and not any(map(is_count, theirs.exact))
    if exact and not (exact & theirs.exact or named_instead):
        return False
    return _only_denied(answer, facts) == _only_denied(point, facts) & theirs.all


def _only_denied(text: str, facts: frozenset[str]) -> frozenset[str]:
    rest = "\n".join(sentences(text))
    for clause in negations(text):
        rest = rest.replace(clause, " ")
    return (facts & values_in(text).all) - values_in(rest).all


def _of_words(answer: str, reference: Reference) -> Doubt | None:
    """With no value to compare, only much the same words will do."""
    ours, theirs = long_words(reference.answer), long_words(answer)
    alike = _asks(answer) == _asks(reference.answer) and bool(negations(answer)) == bool(negations(reference.answer))
    if alike and ours and len(ours & theirs) >= 0.6 * max(len(ours), len(theirs)):
        return None
    if any(negations(point) and _makes(answer, point, reference) for point in reference.points):
        return None
    return Doubt("has other words than the reference, and no value to compare")


def _some(values: Set[str]) -> str:
    return listed(sorted(values, key=lambda value: (not value[0].isdigit(), -len(value), value)))
