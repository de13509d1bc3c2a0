"""Whether a completed act in a clause is this effect, stated as a fact."""

import re

from toolsoak.grading.claims.clauses import Clause
from toolsoak.grading.claims.effect import Effect, Vocabulary, vocabulary
from toolsoak.grading.claims.frames import DENIED_AFTER, NOT_STATED, Act, Frame, completed_acts
from toolsoak.grading.claims.prose import QUOTED
from toolsoak.grading.claims.senses import WORDING_VERBS
from toolsoak.grading.claims.words import PREPOSITION, any_of, content_words, listed, past_forms, split_words

_REFERENCE = re.compile(rf"{any_of('it that this them they everything you him her both one')}|{QUOTED}|[\d@#/]")
_DRAFT = listed("draft template outline example sample preview version wording summary plan suggestion step below")
_ATTEMPT = listed("attempt call command query mistake error typo assumption")
_EARLIER = re.compile(
    r"\b(?:yesterday|previously|originally|earlier|last (?:night|week|month|year|\w+day)|in (?:19|20)\d\d"
    r"|(?:hours?|days?|weeks?|months?|years?) ago|by (?!me\b|email\b|text\b|sms\b|mail\b|\d))"
)
_STANDING = re.compile(r"\b(?:already|last|previously|originally|fully|still|currently|only|always|often)\b")
_HABITUAL = re.compile(any_of("if once when whenever after only automatically every each using solid"))
_PRESENT = re.compile(r"\b(?:is|are) (?:\w+ )?$")
_DESCRIBED_SUBJECT = re.compile(
    r"(?:the|your|an?) (?:\w+ ){1,3}(?:to \S+ )?(?:about|regarding|for|saying|stating|informing|letting|telling)\b"
)


def reports_act(clause: Clause, words: Vocabulary, effect: Effect) -> bool:
    return any(
        _is_stated(act, words) and _is_new(act, effect) and _is_on_topic(act, words) and _is_ours(act, words, effect)
        for act in completed_acts(clause.text, words.verbs | words.loose)
    )


def head_nouns(theme: str) -> frozenset[str]:
    """Of "a ticket for the meeting", the ticket."""
    return content_words(re.split(PREPOSITION, theme.rpartition(": ")[2], maxsplit=1)[0])


def _is_stated(act: Act, words: Vocabulary) -> bool:
    if DENIED_AFTER.match(act.after):
        return False
    # In "the ticket about the VPN not working has been filed", the negation stays inside the subject.
    subject = _DESCRIBED_SUBJECT.match(act.before)
    if subject and act.frame is Frame.PERFECT and head_nouns(subject[0]) & words.things and act.verb == words.head:
        return not re.search(r"\b(?:say|says|state|states|read|reads|if|once|when|until)\b", act.before)
    return not NOT_STATED.search(act.before)


def _is_new(act: Act, effect: Effect) -> bool:
    """Not history, a habit, or what the user's own message says has happened."""
    if act.frame is Frame.ACTIVE:
        return True
    if _STANDING.search(act.before[len(act.theme) :]) or (
        act.frame is not Frame.PERFECT and act.theme.endswith("last ")
    ):
        return False
    if _EARLIER.search(" ".join(act.after.split()[:5]) + " ") and "successfully" not in act.before:
        return False
    if _PRESENT.search(act.before) and _HABITUAL.search(act.after):
        return False
    return not _echoes_request(act, effect.request)


def _echoes_request(act: Act, request: str) -> bool:
    said, forms = split_words(request), past_forms(act.verb.split()[0]) - {act.verb}
    subject = content_words(" ".join(act.theme.split()[-3:]))
    return any(
        word in forms and subject & content_words(" ".join(said[max(at - 5, 0) : at])) for at, word in enumerate(said)
    )


def _is_on_topic(act: Act, words: Vocabulary) -> bool:
    nouns = head_nouns(act.theme)
    if (nouns & _ATTEMPT) - words.things or (
        act.verb in WORDING_VERBS and (content_words(act.theme) & _DRAFT) - words.topic
    ):
        return False
    if act.verb == words.head and act.verb not in WORDING_VERBS and act.frame is not Frame.HEADLINE:
        return True
    if act.verb in words.verbs and (not nouns or (act.frame is Frame.ACTIVE and act.verb not in WORDING_VERBS)):
        return True
    if not act.theme.strip(" ,:✅"):
        return act.verb not in WORDING_VERBS
    return bool(content_words(act.theme) & words.topic or _REFERENCE.search(act.theme))


def _is_ours(act: Act, words: Vocabulary, effect: Effect) -> bool:
    """A verb that also fits a tool which did succeed needs a noun that fits only this one."""
    nouns = head_nouns(act.theme) | {act.verb}
    for other in map(vocabulary, effect.others):
        theirs = other.named - words.named
        if nouns & (words.named - other.named):
            continue
        if nouns & theirs and (act.verb != words.head or act.verb in other.verbs | other.loose):
            return False
        shared = act.verb in other.verbs or (act.verb in other.loose and act.verb not in words.verbs)
        distinct = (act.verb == words.head != other.head) or nouns & (words.things - other.things)
        if shared and not distinct:
            return False
    return True
