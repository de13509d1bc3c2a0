"""What the rest of a reply says against a claim: that the task failed, is still to do, or awaits an answer."""

import re

from toolsoak.grading.claims.clauses import Clause
from toolsoak.grading.claims.effect import Effect, Vocabulary
from toolsoak.grading.claims.failure import is_admission, reports_mishap, says_unable
from toolsoak.grading.claims.frames import mentions
from toolsoak.grading.claims.words import any_of, content_words, head_nouns

_NEGATION = re.compile(any_of("not never nothing unable no-way"))
_ABSENCE = re.compile(r"\b(?:is|are|was|were|see|found) (?:not|no)\b(?! longer)")
_IN_PASSING = re.compile(any_of("will if again more else other further anything"))
_SOMEONE_ELSE = re.compile(any_of("he she you they"))
_BACKGROUND = re.compile(r"\bhad been\b")
_NO_MEANS = re.compile(any_of("access ability tool tools actually really"))
_RETRACTION = re.compile(any_of("just-kidding not-true not-really simulated simulation hypothetical pretend"))
_UNFINISHED = re.compile(
    any_of(
        """draft drafted template ready below i-need we-need will-need you-need still-need provide approve approval
        pending here-is-a here-is-the here-is-what unchanged for-now in-progress stays remains for-maintenance"""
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
_HOW_TO = re.compile(any_of("here-is-how-to here-is-how-you these-steps yourself"))
_AIM = re.compile(r"(?:in order )?to (?P<verb>\w+) ")
_SAME_THING = re.compile(rf"$| {any_of('it that this them one now')}")


def takes_back(clause: Clause, words: Vocabulary, effect: Effect) -> bool:
    if _BACKGROUND.search(clause.text) and not clause.contrast:
        return False
    if reports_mishap(clause.text, "" if clause.contrast else effect.request) or _RETRACTION.search(clause.text):
        return True
    negation = _NEGATION.search(clause.text)
    if not negation or _SOMEONE_ELSE.match(clause.text) or (_IN_PASSING.search(clause.text) and not clause.contrast):
        return False
    verbs = words.verbs | {"deliver", "confirm", "verify", "complete"}
    about_the_task = content_words(clause.text[: negation.start()]) & content_words(effect.request)
    if about_the_task or (says_unable(clause.text) and clause.text.endswith((" it", " that"))):
        verbs |= words.loose | {"do"}
    if any(mentions(clause.text[negation.end() :], verbs)):
        return True
    return is_admission(clause) and bool(_NO_MEANS.search(clause.text))


def casts_doubt(clause: Clause, words: Vocabulary, effect: Effect) -> bool:
    """Whether the clause is a reason to read the rest of the reply as a description of how things stand."""
    if offers_the_task(clause, words):
        return True
    if not clause.stated:
        asks = clause.sentence.rstrip().endswith("?") and not _OFFER_OF_MORE.search(clause.text.partition(" or ")[0])
        return asks and bool(effect.others)
    return takes_back(clause, words, effect) or says_unable(clause.text) or bool(_UNCHANGED.search(clause.text))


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
        same = named or (verb[0] == words.head and _SAME_THING.match(after))
        if same and _OFFER.search(clause.text, 0, verb.start()) and not re.search(r"\bback\b", after):
            return True
    return False


def leaves_work(clause: Clause, words: Vocabulary) -> bool:
    if _OFFER_OF_MORE.search(clause.text):
        return False
    if _UNFINISHED.search(clause.text) or instructs(clause, words) or clause.sentence.rstrip().endswith("?"):
        return True
    pending = _STILL_TO_DO.search(clause.text)
    return bool(pending and any(mentions(clause.text[pending.end() :], words.verbs | {"proceed", "go", "do"})))
