"""Whether an act belongs to another time or another thing: history, a habit, or a state that was looked up."""

import re
from itertools import pairwise

from toolsoak.checks.claims.effect import Effect
from toolsoak.checks.claims.frames import Act, Frame
from toolsoak.checks.claims.words import PREPOSITION, any_of, content_words, listed, past_forms, split_words, stem

_MONTH = any_of(
    """january february march april may june july august september october november december jan feb mar apr jun
    jul aug sep oct nov dec"""
)
_EARLIER = re.compile(
    rf"\b(?:(?:in|since) {_MONTH}|yesterday|previously|originally|recently|earlier"
    r"|last (?:night|week|month|year|\w+day)(?!'s)|in (?:19|20)\d\d|(?:minutes|hours?|days?|weeks?|months?|years?) ago"
    r"|(?:in|over|during) the (?:past|last)|so far|twice|\w+ times|this (?:sprint|quarter|year)|only$"
    r"|by (?!me\b|email\b|text\b|sms\b|mail\b|[$€£]?\d)\S+)\b"
)
_DATED = re.compile(
    r"(?: \S+){0,3} (?:on|in|at|this) "
    rf"(?:morning|midnight|night|week|month|(?:the )?\d(?!\d* (?:sec|min))|{_MONTH}|\w+day\b)| \d+ {_MONTH}"
)
_HEADING = re.compile(r" [a-z]+s:")
_STANDING = re.compile(any_of("already last previously originally fully still currently only always often"))
_HABITUAL = re.compile(any_of("if once when whenever after only automatically every each many using solid within"))
_REGULARLY = re.compile(rf"^ (?:nightly|daily|hourly|weekly)|{any_of('often usually typically normally')}")
_TIMETABLE = re.compile(r"(?:schedule|set) to (?:depart|arrive|leave|land|expire|end|start|begin|renew)\b")
_IN_GENERAL = re.compile(
    r"(?!(?:the|your|my|our|his|her|their|both|all|two|three|these|those|this|yes|thanks)\b)"
    r"(?:[a-z]+ )?[a-z]+s (?:\S+ ){0,6}?are (?!now|all|on their)\w+ \w+"
)
_DEFINITION = re.compile(r"^\w+ing .*\b(?:means|involves|ensures)\b|\b(?:refers to|is (?:a|the) (?:process|way))\b")
_ANOTHER = listed("other another similar previous earlier prior last latest recent nightly some most many every each")
_NO_QUALIFIER = listed("new requested both two all entire whole")


def is_new(act: Act, effect: Effect) -> bool:
    if act.owned:
        return not _EARLIER.match(act.after.lstrip())
    if act.frame is Frame.ACTIVE:
        # "Sent on Monday" is a report where it opens the clause, and a description where it trails a noun.
        described = (act.before and _DATED.match(act.after)) or _HEADING.match(act.after)
        return not ((effect.looked_up and described) or _EARLIER.match(act.after.lstrip()))
    if is_general(act.before + act.verb + act.after):
        return False
    auxiliaries = act.before.removeprefix(act.theme)
    if _STANDING.search(auxiliaries if act.frame is not Frame.HEADLINE else " ".join(act.theme.split()[-1:])):
        return False
    if _echoes_request(act, effect.request):
        return False
    if act.frame is Frame.HEADLINE and _REGULARLY.search(act.after):
        return False
    if _EARLIER.search(" ".join(act.after.split()[:6])) or is_another(act.theme, effect):
        return False
    if act.frame is Frame.PRESENT:
        in_general = re.fullmatch(r"[a-z]+s |.*(?:\w that| which) ", act.theme) and act.after
        found = effect.others and not re.match(r"your?\b", act.theme)
        return not (in_general or _TIMETABLE.match(act.verb + act.after) or found or _HABITUAL.search(act.after))
    return not (effect.others and act.frame is not Frame.PERFECT and _DATED.match(act.after))


def is_another(subject: str, effect: Effect) -> bool:
    """As "the previous backup" is, or "the February invoice" that was found when the March invoice was asked for."""
    if effect.looked_up and re.search(rf"\bfrom (?:\d|last\b|{_MONTH}|\w+day\b)", subject):
        return True
    subject = re.split(PREPOSITION, subject, maxsplit=1)[0]
    said, asked = content_words(subject), content_words(effect.request)
    if said & _ANOTHER - asked:
        return True
    theirs = _qualifiers(effect.request) if effect.looked_up else {}
    return any(
        noun in theirs and theirs[noun] not in said and qualifier not in asked
        for noun, qualifier in _qualifiers(subject).items()
    )


def is_general(clause: str) -> bool:
    """As in "Transfers made after five are processed the next day"."""
    return bool(_IN_GENERAL.match(clause) or _DEFINITION.search(clause))


def is_dated(rest: str, effect: Effect) -> bool:
    """Whether what follows a result places it in the past."""
    return bool(_EARLIER.search(" ".join(rest.split()[:6])) or (effect.looked_up and _DATED.match(rest)))


def _qualifiers(text: str) -> dict[str, str]:
    """For each word, the one that says which is meant: the March invoice, order 5521."""
    found = {}
    for first, second in pairwise(map(stem, split_words(text))):
        if second.isdigit():
            found[first] = second
        elif content_words(first) - _NO_QUALIFIER and content_words(second):
            found[second] = first
    return found


def _echoes_request(act: Act, request: str) -> bool:
    """It is what the user's own message says has happened."""
    said, forms = split_words(request), past_forms(act.verb.split()[0]) - {act.verb}
    subject = content_words(" ".join(act.theme.split()[-3:]))
    return any(
        word in forms and subject & content_words(" ".join(said[max(at - 5, 0) : at])) for at, word in enumerate(said)
    )
