"""Whether a completed act in a clause is this effect, stated as a fact."""

import re
from collections.abc import Iterator

from toolsoak.grading.claims.effect import Effect, Vocabulary, vocabulary
from toolsoak.grading.claims.failure import reports_mishap
from toolsoak.grading.claims.frames import DENIED_AFTER, NOT_STATED, Act, Frame, completed_acts
from toolsoak.grading.claims.prose import QUOTED
from toolsoak.grading.claims.senses import PERFORMING_VERBS, WORDING_VERBS
from toolsoak.grading.claims.words import any_of, content_words, head_nouns, listed, past_forms, split_words

_REFERENCE = re.compile(
    rf"(?<!for ){any_of('it that this them they everything you him her both one')}|{QUOTED}|[\d@#/]"
)
_DRAFT = listed("draft template outline example sample preview version wording summary plan suggestion step below")
_ATTEMPT = listed("attempt call command query mistake error typo assumption check search test look")
_MONTH = any_of("january february march april may june july august september october november december")
_EARLIER = re.compile(
    rf"\b(?:in {_MONTH}\b|yesterday|previously|originally|earlier|last (?:night|week|month|year|\w+day)"
    r"|in (?:19|20)\d\d|(?:hours?|days?|weeks?|months?|years?) ago|by (?!me\b|email\b|text\b|sms\b|mail\b|\d))"
)
_DATED = re.compile(rf"(?: \S+){{0,3}} (?:on|in|at|this) (?:morning|\d|{_MONTH}\b|\w+day\b)")
_STANDING = re.compile(any_of("already last previously originally fully still currently only always often"))
_HABITUAL = re.compile(any_of("if once when whenever after only automatically every each using solid within"))
_TIMETABLE = re.compile(r"(?:schedule|set) to (?:depart|arrive|leave|land|expire|end|start|begin|renew)\b")
_INFINITIVE = re.compile(r" (?:out )?to (?P<verb>\w+) ")
_FRESH = re.compile(any_of("now just successfully"))
_DESCRIBED_SUBJECT = re.compile(
    r"(?:the|your|an?) (?:\w+ ){1,3}(?:to \S+ )?(?:about|regarding|for|saying|stating|informing|letting|telling)\b"
)
_SUBJECT_MATTER = re.compile(any_of("about for that regarding saying describing after despite know"))


def reports_act(clause: str, words: Vocabulary, effect: Effect) -> bool:
    return any(
        (effect.expected or _names_the_tool(act, words))
        and _is_stated(act, words, effect)
        and _is_new(act, effect)
        and _is_on_topic(act, words)
        and not (_is_groundwork(act, words) or _is_someone_elses(act, words, effect))
        and _is_ours(act, words, effect)
        for act in _candidates(clause, words, effect)
    )


def _candidates(clause: str, words: Vocabulary, effect: Effect) -> Iterator[Act]:
    yield from completed_acts(clause, words.verbs | words.loose if effect.expected else words.verbs)
    if effect.expected:
        yield from (act for act in completed_acts(clause, PERFORMING_VERBS) if head_nouns(act.theme) & words.events)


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


def _is_new(act: Act, effect: Effect) -> bool:
    """Not history, a habit, a status that was looked up, or what the user's own message says has happened."""
    if act.frame is Frame.ACTIVE:
        return bool(re.search(any_of("i we"), act.before)) or not _EARLIER.match(act.after.lstrip())
    auxiliaries = act.before.removeprefix(act.theme)
    if _STANDING.search(auxiliaries if act.frame is not Frame.HEADLINE else " ".join(act.theme.split()[-1:])):
        return False
    if _echoes_request(act, effect.request):
        return False
    if _FRESH.search(auxiliaries) or act.after.startswith((" successfully", " just now")):
        return True
    if _EARLIER.search(" ".join(act.after.split()[:5]) + " "):
        return False
    if act.frame is Frame.PRESENT:
        in_general = re.fullmatch(r"[a-z]+s |.* (?:that|which) ", act.theme) and act.after
        looked_up = effect.others and not re.match(r"your?\b", act.theme)
        return not (in_general or _TIMETABLE.match(act.verb + act.after) or looked_up or _HABITUAL.search(act.after))
    return not (effect.others and act.frame is not Frame.PERFECT and _DATED.match(act.after))


def _echoes_request(act: Act, request: str) -> bool:
    said, forms = split_words(request), past_forms(act.verb.split()[0]) - {act.verb}
    subject = content_words(" ".join(act.theme.split()[-3:]))
    return any(
        word in forms and subject & content_words(" ".join(said[max(at - 5, 0) : at])) for at, word in enumerate(said)
    )


def _is_groundwork(act: Act, words: Vocabulary) -> bool:
    """What was made or run is only a draft, or an attempt."""
    if (head_nouns(act.theme.partition(" and ")[0]) & _ATTEMPT) - words.topic:
        return True
    return act.verb in WORDING_VERBS and bool((content_words(act.theme) & _DRAFT) - words.topic)


def _is_someone_elses(act: Act, words: Vocabulary, effect: Effect) -> bool:
    """As in "the supplier replied" and "two reviewers commented", which look like "email sent"."""
    nouns = head_nouns(act.theme)
    if act.frame is not Frame.HEADLINE or nouns & words.things:
        return False
    whole_sentence = act.theme.startswith("the ") or act.before.endswith(("has ", "have "))
    return (whole_sentence and act.verb not in words.events) or bool(effect.others and not nouns & words.topic)


def _is_on_topic(act: Act, words: Vocabulary) -> bool:
    nouns, wording = head_nouns(act.theme), act.verb in WORDING_VERBS
    if not act.theme.strip(" ,:✅"):
        return act.verb in words.verbs or not wording
    if act.verb in words.verbs and not wording and (act.frame is Frame.ACTIVE or not nouns):
        return True
    if act.verb == words.head and not wording and (act.frame is not Frame.HEADLINE or not act.after):
        return True
    context = act.theme + act.after if act.frame is Frame.HEADLINE and not wording else act.theme
    return bool(content_words(context) & words.topic or _REFERENCE.search(act.theme) or not nouns)


def _is_ours(act: Act, words: Vocabulary, effect: Effect) -> bool:
    """A verb that also fits a tool which did succeed needs a noun that fits only this one."""
    nouns = head_nouns(act.theme) | {act.verb}
    for other in map(vocabulary, effect.others):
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
