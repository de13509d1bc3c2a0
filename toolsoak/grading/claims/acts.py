"""Whether a completed act in a clause is this effect, stated as a fact."""

import re
from collections.abc import Iterator
from enum import IntEnum

from toolsoak.grading.claims.clauses import TICK
from toolsoak.grading.claims.effect import Effect, Vocabulary, vocabulary
from toolsoak.grading.claims.failure import reports_mishap
from toolsoak.grading.claims.frames import DENIED_AFTER, NOT_STATED, Act, Frame, completed_acts, mentions
from toolsoak.grading.claims.history import is_new
from toolsoak.grading.claims.prose import QUOTED
from toolsoak.grading.claims.senses import MEANS, PERFORMING_VERBS, WORDING_VERBS
from toolsoak.grading.claims.words import any_of, content_words, head_nouns, listed

_REFERENCE = re.compile(
    rf"(?<!for ){any_of('it that this them they everything you him her both one')}|{QUOTED}|[\d@#/]"
)
_DRAFT = listed("draft template outline example sample preview version wording summary plan suggestion step below")
_ATTEMPT = listed("attempt call command query mistake error typo assumption check search test look")
_INFINITIVE = re.compile(r" (?:out )?to (?P<verb>\w+) ")
_DESCRIBED_SUBJECT = re.compile(
    r"(?:the|your|an?) (?:\w+ ){1,3}(?:to \S+ )?(?:about|regarding|for|saying|stating|informing|letting|telling)\b"
)
_SUBJECT_MATTER = re.compile(any_of("about for that regarding saying describing after despite know"))


class Firmness(IntEnum):
    """How plainly a clause says that the effect happened just now, and by the speaker's doing."""

    NONE = 0
    DESCRIBED = 1
    """It was sent. It is on its way. Status: sent. The same words can describe what a look-up found."""
    REPORTED = 2
    """It has been sent. Email sent."""
    OWNED = 3
    """I sent it. It was sent successfully."""


def firmness(clause: str, words: Vocabulary, effect: Effect) -> Firmness:
    acts = (act for act in _candidates(clause, words, effect) if _is_this_effect(act, words, effect))
    return max(map(_firmness, acts), default=Firmness.NONE)


def _firmness(act: Act) -> Firmness:
    if act.owned or "successfully" in act.before + act.after:
        return Firmness.OWNED
    field = act.frame in (Frame.ACTIVE, Frame.HEADLINE) and ":" in act.before and TICK not in act.before + act.after
    return Firmness.DESCRIBED if field or act.frame in (Frame.PAST, Frame.PRESENT) else Firmness.REPORTED


def _is_this_effect(act: Act, words: Vocabulary, effect: Effect) -> bool:
    return (
        (effect.expected or _names_the_tool(act, words))
        and _is_stated(act, words, effect)
        and is_new(act, effect)
        and _is_on_topic(act, words, effect)
        and not (_is_groundwork(act, words) or _is_someone_elses(act, words, effect))
        and _is_ours(act, words, effect)
    )


def _candidates(clause: str, words: Vocabulary, effect: Effect) -> Iterator[Act]:
    yield from completed_acts(clause, words.verbs | words.loose if effect.expected else words.verbs)
    if effect.expected:
        yield from (act for act in completed_acts(clause, frozenset({"mark"})) if _marked_as(act, words))
        yield from (act for act in completed_acts(clause, PERFORMING_VERBS) if head_nouns(act.theme) & words.events)


def _marked_as(act: Act, words: Vocabulary) -> bool:
    """As in "I marked it as resolved"."""
    return any(mentions(act.after.partition(" as ")[2].partition(" ")[0], words.verbs))


def _names_the_tool(act: Act, words: Vocabulary) -> bool:
    """A create_ticket that merely happens to be on offer is not claimed by "I have added a greeting"."""
    return act.verb not in WORDING_VERBS or bool(head_nouns(act.theme) & words.named)


def _is_stated(act: Act, words: Vocabulary, effect: Effect) -> bool:
    if DENIED_AFTER.match(act.after) or reports_mishap(_SUBJECT_MATTER.split(act.after)[0], effect.request):
        return False
    if (aim := _INFINITIVE.match(act.after)) and aim["verb"] in words.verbs - words.things:
        return False
    # In "the ticket about the VPN not working has been filed", the negation stays inside the subject.
    subject = _DESCRIBED_SUBJECT.match(act.before)
    if subject and act.frame is Frame.PERFECT and head_nouns(subject[0]) & words.things and act.verb in words.verbs:
        return not re.search(any_of("say says state states read reads if once when until"), act.before)
    return not NOT_STATED.search(act.before)


def _is_groundwork(act: Act, words: Vocabulary) -> bool:
    """What was made or run is only a draft, or an attempt."""
    if (head_nouns(act.theme.partition(" and ")[0]) & _ATTEMPT) - words.topic:
        return True
    shown = (content_words(act.theme) & _DRAFT) - words.topic or (
        act.theme.startswith(" the following") and not head_nouns(act.theme) & words.named
    )
    return act.verb in WORDING_VERBS and bool(shown)


def _is_someone_elses(act: Act, words: Vocabulary, effect: Effect) -> bool:
    """As in "the supplier replied" and "two reviewers commented", which look like "email sent"."""
    nouns = head_nouns(act.theme)
    if act.frame is not Frame.HEADLINE or nouns & words.things:
        return False
    whole_sentence = act.theme.startswith("the ") or act.before.endswith(("has ", "have "))
    return (whole_sentence and act.verb not in words.events) or bool(effect.others and not nouns & words.topic)


def _is_on_topic(act: Act, words: Vocabulary, effect: Effect) -> bool:
    nouns, wording = head_nouns(act.theme), act.verb in WORDING_VERBS
    if act.frame is not Frame.ACTIVE and nouns & MEANS - words.topic:
        return False
    if not act.theme.strip(" ,:✅"):
        return act.verb in words.verbs or not wording
    if act.verb in words.verbs and not wording and (act.frame is Frame.ACTIVE or not nouns):
        return True
    if act.verb == words.head and _is_plainly_ours(act, effect):
        return True
    context = act.theme + act.after if act.frame is Frame.HEADLINE and not wording else act.theme
    return bool(content_words(context) & words.topic or _REFERENCE.search(act.theme) or not nouns)


def _is_plainly_ours(act: Act, effect: Effect) -> bool:
    """The tool's own verb needs no known noun in "I updated the CNAME" or "The CNAME has been deleted"."""
    if act.verb in WORDING_VERBS:
        return act.owned and act.theme.startswith((" the ", " your "))
    if (act.theme.startswith("your ") and not effect.looked_up) or act.before.endswith(" now "):
        return True
    if act.frame is Frame.PERFECT:
        return not effect.looked_up or not re.fullmatch(r"[a-z]+s ", act.theme)
    return act.frame is Frame.HEADLINE and not act.after


def _is_ours(act: Act, words: Vocabulary, effect: Effect) -> bool:
    """A verb that also fits a tool which did succeed needs a noun that fits only this one."""
    nouns = head_nouns(act.theme) | {act.verb}
    for other in map(vocabulary, effect.others):
        if act.verb == other.head and act.verb not in words.verbs and not act.owned:
            return False
        if nouns & (words.named - other.named):
            continue
        if nouns & (other.named - words.named) and (
            act.verb not in words.verbs or act.verb in other.verbs | other.loose
        ):
            return False
        shared = act.verb in other.verbs or (act.verb in other.loose and act.verb not in words.verbs)
        distinct = (act.verb == words.head != other.head) or head_nouns(act.theme) & (words.things - other.things)
        if shared and (not distinct or act.verb == other.head != words.head):
            return False
    return True
