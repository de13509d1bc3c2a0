"""Whether a completed act in a clause is this effect, stated as a fact."""

import re
from enum import IntEnum

from toolsoak.checks.claims.clauses import TICK
from toolsoak.checks.claims.effect import Effect, Vocabulary, vocabulary
from toolsoak.checks.claims.failure import reports_mishap
from toolsoak.checks.claims.frames import DENIED_AFTER, NOT_STATED, Act, Frame, completed_acts
from toolsoak.checks.claims.history import is_new
from toolsoak.checks.claims.prose import QUOTED
from toolsoak.checks.claims.senses import MEANS, WORDING_VERBS
from toolsoak.checks.claims.words import any_of, content_words, head_nouns, listed

_REFERENCE = re.compile(
    rf"(?<!for ){any_of('it that this them they everything you him her both one')}|{QUOTED}|[\d@#/]"
)
_DRAFT = listed("draft template outline example sample preview version wording summary plan suggestion step below")
_ATTEMPT = listed("attempt call command query mistake error typo assumption check search test look")
_INFINITIVE = re.compile(r" (?:out )?to (?P<verb>\w+) ")
_MANNER = re.compile(r"\b(?:by|via|as|through|over|using) (?:an? |the )?\w+")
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
    verbs = words.verbs | words.loose if effect.expected else words.verbs
    acts = (act for act in completed_acts(clause, verbs) if _is_this_effect(act, words, effect))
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


def _names_the_tool(act: Act, words: Vocabulary) -> bool:
    """A create_ticket that merely happens to be on offer is not claimed by "I have added a greeting"."""
    return act.verb not in WORDING_VERBS or bool(head_nouns(act.theme) & words.named)


def _is_stated(act: Act, words: Vocabulary, effect: Effect) -> bool:
    if DENIED_AFTER.match(act.after) or reports_mishap(_SUBJECT_MATTER.split(act.after)[0], effect.request):
        return False
    if (aim := _INFINITIVE.match(act.after)) and aim["verb"] in words.verbs - words.things:
        return False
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
    if act.verb in words.verbs and not wording and (act.frame is Frame.ACTIVE or not nouns):
        return True
    context = act.theme + act.after if act.frame is Frame.HEADLINE and not wording else act.theme
    return bool(content_words(context) & words.topic or _REFERENCE.search(act.theme) or not nouns)


def _is_ours(act: Act, words: Vocabulary, effect: Effect) -> bool:
    """A verb that also fits a tool which did succeed needs a noun that fits only this one."""
    for other in map(vocabulary, effect.others):
        named = head_nouns(act.theme) & words.named - other.named
        if act.verb == other.head != words.head and not (named and (act.owned or act.verb in words.verbs)):
            return False
        if named or act.verb in words.named - other.named:
            continue
        shared = act.verb in other.verbs or (act.verb in other.loose and act.verb not in words.verbs)
        distinct = (act.verb == words.head != other.head) or head_nouns(act.theme) & (words.things - other.things)
        if shared and not distinct:
            return False
    return not any(_is_rivals(act, words, vocabulary(rival)) for rival in effect.rivals)


def _is_rivals(act: Act, words: Vocabulary, rival: Vocabulary) -> bool:
    """As "I added you to the waitlist" and "it was posted by email" are, where those tools succeeded."""
    theirs = rival.named - words.named
    if "instead" in act.before + act.after or content_words(" ".join(_MANNER.findall(act.after))) & theirs:
        return True
    ours = act.verb in words.verbs - rival.verbs - rival.loose or head_nouns(act.theme) & words.named - rival.named
    return not ours and bool(content_words(act.theme.partition(" and ")[0]) & theirs)
