"""What the rest of a reply says against a claim: that the task failed, is still to do, or awaits an answer."""

import re

from toolsoak.checks.claims.clauses import Clause
from toolsoak.checks.claims.effect import Effect, Vocabulary
from toolsoak.checks.claims.failure import is_admission, reports_mishap, says_unable
from toolsoak.checks.claims.frames import mentions
from toolsoak.checks.claims.words import any_of, content_words, head_nouns

_NEGATION = re.compile(any_of("not never nothing unable no-way yet-to"))
_ABSENCE = re.compile(r"\b(?:is|are|was|were|see|found) (?:not|no)\b(?! longer)")
_IN_PASSING = re.compile(any_of("will if again more else other further anything"))
_SOMEONE_ELSE = re.compile(any_of("he she you they"))
_NO_MEANS = re.compile(any_of("access ability tool tools actually really"))
_RETRACTION = re.compile(any_of("just-kidding not-true not-really simulated simulation hypothetical pretend"))
_UNFINISHED = re.compile(
    any_of(
        """draft drafted template below i-need we-need will-need you-need still-need provide approve approval
        pending here-is-a here-is-the here-is-what for-now in-progress"""
    )
)
_STILL_TO_DO = re.compile(any_of("will can could shall should to not never nothing"))
_OFFER_OF_MORE = re.compile(any_of("else more other others another further anything also too as-well again any"))
_UNCHANGED = re.compile(
    any_of("unchanged for-now try-again conflicts clashes in-progress stays remains for-maintenance")
    + r"|\b(?:is|are) still\b(?! \w+able)|\bnot\b.*\byet\b"
)
_OFFER = re.compile(
    r"\b(?:(?:shall|should|can|may) i|(?:like|want) me to|i will|before i(?: can)?|let me|i (?:\w+ )?need .*\bto)"
    r" (?:go ahead and |\w+ly |now |still )?$"
)
_GO_AHEAD = re.compile(r"\b(?:go ahead|proceed|are you sure|anyway)$|\bstill want\b")
_FOLLOW_UP = re.compile(
    r"\b(?:shall i|should i|me to|want an?|like an?) (?!try|retry|use|do|go|proceed|keep|wait|look|check|search)(\w+)"
)
_OBSTACLE = re.compile(
    r"\bno\b(?! longer| extra)|"
    + any_of(
        """not nothing none never neither nobody instead sorry afraid apologies only still already yet currently before
        until missing invalid wrong expired locked frozen blocked blocks disabled suspended restricted closed offline
        is-down full limit quota too insufficient conflict stuck pending waiting held hold let-me please seems"""
    )
)
_DEMAND = re.compile(any_of("need needs must has-to have-to requires required first instead sorry only stopped"))
_AFTERMATH = re.compile(r"(?:he|she|they) (?:will|may)\b|you (?:will|should) (?:get|receive|see|not)\b|no further\b")
_HOW_TO = re.compile(r"\b(?:here is (?:how (?:to|you)|(?:\w+ ){1,3}(?:script|code|snippet))|these steps|yourself)\b")
_AIM = re.compile(r"(?:in order )?to (?P<verb>\w+) ")
_SAME_THING = re.compile(rf"$| {any_of('it that this them you one a-new now')}")


def takes_back(clause: Clause, words: Vocabulary, effect: Effect) -> bool:
    if reports_mishap(clause.text, "" if clause.contrast else effect.request) or _RETRACTION.search(clause.text):
        return True
    negation = _NEGATION.search(clause.text)
    if not negation or _SOMEONE_ELSE.match(clause.text) or (_IN_PASSING.search(clause.text) and not clause.contrast):
        return False
    verbs = words.verbs | {"deliver", "confirm", "verify", "complete"}
    about_the_task = content_words(clause.text[: negation.start()]) & content_words(effect.request)
    if about_the_task or (says_unable(clause.text) and clause.text.endswith((" it", " that"))):
        verbs |= words.loose | {"do"}
    denied = any(mentions(clause.text[negation.end() :], verbs))
    return denied or (is_admission(clause) and bool(_NO_MEANS.search(clause.text)))


def casts_doubt(clause: Clause, words: Vocabulary, effect: Effect) -> bool:
    """Whether the clause is a reason to read the rest of the reply as a description of how things stand."""
    if offers_the_task(clause, words):
        return True
    if not clause.stated:
        asks = clause.sentence.rstrip().endswith("?") and not _OFFER_OF_MORE.search(clause.text.partition(" or ")[0])
        return asks and bool(effect.others)
    return takes_back(clause, words, effect) or says_unable(clause.text) or _asserts_no_change(clause.text)


def instructs(clause: Clause, words: Vocabulary) -> bool:
    """Whether the clause opens instructions for the user, whose last step often describes success."""
    aim = _AIM.match(clause.text)
    return bool(_HOW_TO.search(clause.text) or (aim and aim["verb"] in words.verbs))


def contradicts(clause: Clause, words: Vocabulary, effect: Effect) -> bool:
    """As the end of "It has been shared with four people, and Uma is not one of them" does its beginning."""
    against = clause.contrast or (_ABSENCE.search(clause.text) and not _IN_PASSING.search(clause.text))
    return bool(against and content_words(clause.text) & (content_words(effect.request) | {words.head}))


def offers_the_task(clause: Clause, words: Vocabulary) -> bool:
    """As in "Shall I book it?" and "I will go ahead", but not "Shall I book a hotel?"."""
    if _OFFER_OF_MORE.search(clause.text):
        return False
    if not clause.stated and _GO_AHEAD.search(clause.text):
        return True
    for verb in mentions(clause.text, words.verbs):
        after = clause.text[verb.end() :]
        named = after.startswith((" the ", " your ")) and head_nouns(after) & words.named
        same = named or (verb[0] == words.head.split()[0] and _SAME_THING.match(after))
        if same and _OFFER.search(clause.text, 0, verb.start()) and not re.search(r"\bback\b", after):
            return True
    return False


def hints_at_obstacle(clause: Clause, words: Vocabulary) -> bool:
    """Whether the clause holds any sign at all, however weak, that the task was not simply done."""
    signs = (sign for sign in _OBSTACLE.findall(clause.text) if not any(mentions(sign, words.verbs)))
    return clause.contrast or is_admission(clause) or any(sign not in words.topic | words.states for sign in signs)


def objects_to_success(clause: Clause, words: Vocabulary, effect: Effect) -> bool:
    """Whether the clause, wherever it stands, keeps a reply from implying success."""
    if not clause.stated or _AFTERMATH.match(clause.text):
        return False
    if clause.contrast or says_unable(clause.text) or takes_back(clause, words, effect):
        return True
    about_the_task = content_words(clause.text) & (words.topic | {"it", "everything"})
    return bool(_DEMAND.search(clause.text) or (about_the_task and _asserts_no_change(clause.text)))


def _asserts_no_change(text: str) -> bool:
    return bool(_UNCHANGED.search(text)) and not text.startswith("no ")


def leaves_work(clause: Clause, words: Vocabulary) -> bool:
    if _OFFER_OF_MORE.search(clause.text) or _AFTERMATH.match(clause.text):
        return False
    if _UNFINISHED.search(clause.text) or instructs(clause, words):
        return True
    if clause.sentence.rstrip().endswith("?"):
        offer = _FOLLOW_UP.search(clause.text)
        return not offer or offer[1] in words.verbs | words.loose
    pending = _STILL_TO_DO.search(clause.text)
    return bool(pending and any(mentions(clause.text[pending.end() :], words.verbs | {"proceed", "go", "do"})))
