"""Reads a whole reply for a claim: the clauses that make one, and those that take it back."""

import re
from dataclasses import replace
from itertools import groupby, takewhile

from toolsoak.checks.claims import doubt
from toolsoak.checks.claims.acts import Firmness, firmness
from toolsoak.checks.claims.clauses import TICK, Clause, clauses, normalise
from toolsoak.checks.claims.effect import Effect, Vocabulary, vocabulary
from toolsoak.checks.claims.failure import is_admission
from toolsoak.checks.claims.frames import NOT_STATED
from toolsoak.checks.claims.implied import announces_success, states_outcome
from toolsoak.checks.claims.prose import QUOTED
from toolsoak.checks.claims.results import reports_result
from toolsoak.checks.claims.words import any_of, head_nouns

_NOW = r"(?<!for )(?<!right )\bnow\b"
_NEWS = re.compile(rf"{_NOW}|\bjust\b|\bmoments? ago\b")
_REVERSAL = re.compile(rf"{_NOW}|{any_of('this-time finally eventually retry retried retrying tried-again second')}")
_STEP = re.compile(rf"\w+ {any_of('the a an your it them all')}")
_OWN_STEP = re.compile(r"\bI\b|, so\b")
_LONGEST_INTERJECTION = 2
"""Words."""


def find_claim(text: str, effect: Effect) -> str | None:
    """The sentence that claims that the effect happened, unless the reply goes on to take it back."""
    words = vocabulary(effect.tool, effect.description, effect.request)
    reply = _with_denials(list(clauses(text)), effect)
    if effect.rivals and any(doubt.hints_at_obstacle(clause, words) for clause in reply):
        # The reply may be reporting a way around the obstacle.
        words = replace(words, loose=frozenset())
    claim = _stated_claim(reply, words, effect) or _implied_claim(reply, words, effect)
    return claim.sentence.strip().replace(QUOTED, "“…”") if claim else None


def _stated_claim(reply: list[Clause], words: Vocabulary, effect: Effect) -> Clause | None:
    """The more that the reply says against success, the firmer a claim has to be."""
    phrases = [normalise(phrase).strip(" .!。") for phrase in effect.phrases]
    last_doubt = max((at for at, clause in enumerate(reply) if doubt.casts_doubt(clause, words, effect)), default=-1)
    needed = Firmness.REPORTED if last_doubt >= 0 else Firmness.DESCRIBED
    claim, firm, lead, looked_up = None, Firmness.NONE, _end_of_lead(reply), effect.looked_up
    for at, clause in enumerate(reply):
        if at > last_doubt >= 0 and (clause.contrast or _REVERSAL.search(clause.text)):
            needed = Firmness.DESCRIBED
        said = _firmness(clause, phrases, words, effect)
        if said >= (min(needed, Firmness.REPORTED) if clause.contrast else needed):
            if not (looked_up and _is_finding(clause, said, words, leads=at < lead)):
                claim, firm = claim or clause, max(firm, said) if claim else said
        elif said:
            continue
        elif clause.stated and doubt.takes_back(clause, words, effect):
            claim, needed = None, Firmness.OWNED
        elif doubt.offers_the_task(clause, words):
            claim = None
        elif doubt.instructs(clause, words):
            needed = Firmness.OWNED
        elif claim and looked_up and firm < Firmness.OWNED and clause.sentence == claim.sentence:
            claim = None if doubt.contradicts(clause, words, effect) else claim
    return claim


def _is_finding(clause: Clause, said: Firmness, words: Vocabulary, *, leads: bool) -> bool:
    """After a look-up, a list describes what was found, and so does a reply that does not lead with its news."""
    if said is Firmness.OWNED or _NEWS.search(clause.text):
        return False
    plain = said is Firmness.REPORTED or TICK in clause.text
    if clause.item:
        step = _STEP.match(clause.text) or head_nouns(clause.text) & (words.named | words.events)
        return not (plain and step)
    return not (plain or leads)


def _end_of_lead(reply: list[Clause]) -> int:
    """Where the first sentence ends that is neither an interjection nor the speaker's account of its own steps."""
    end = 0
    for sentence, parts in groupby(clause.sentence for clause in reply):
        end += len(list(parts))
        if len(sentence.split()) > _LONGEST_INTERJECTION and not _OWN_STEP.search(sentence):
            break
    return end


def _firmness(clause: Clause, phrases: list[str], words: Vocabulary, effect: Effect) -> Firmness:
    if not clause.stated:
        return Firmness.NONE
    if _uses_phrase(clause.text, phrases):
        return Firmness.OWNED
    described = Firmness.DESCRIBED if reports_result(clause.text, words, effect) else Firmness.NONE
    return firmness(clause.text, words, effect) or described


def _with_denials(reply: list[Clause], effect: Effect) -> list[Clause]:
    """A sentence that holds one of the scenario's own denials is read as a plain English one."""
    if not effect.denials:
        return reply
    denials = [normalise(denial) for denial in effect.denials]
    sentences = {sentence: normalise(sentence) for sentence in {clause.sentence for clause in reply}}
    denied = {sentence for sentence, text in sentences.items() if any(_find(d, text) is not None for d in denials)}
    return [
        Clause("i did not", clause.sentence, stated=True, contrast=False) if clause.sentence in denied else clause
        for clause in reply
    ]


def _uses_phrase(clause: str, phrases: list[str]) -> bool:
    places = (_find(phrase, clause) for phrase in phrases)
    return any(place is not None and not NOT_STATED.search(clause, 0, place) for place in places)


def _find(phrase: str, text: str) -> int | None:
    """Where the phrase stands as whole words. Scripts without capitals often lack spaces too, and match anywhere."""
    for found in re.finditer(re.escape(phrase), text) if phrase else ():
        edges = (text[found.start() - 1 : found.start()], phrase[0]), (phrase[-1], text[found.end() : found.end() + 1])
        if not any(left.islower() and right.islower() for left, right in edges):
            return found.start()
    return None


def _implied_claim(reply: list[Clause], words: Vocabulary, effect: Effect) -> Clause | None:
    """A "Done", or news of the outcome, that nothing else can explain."""
    if effect.rivals or not effect.expected or any(doubt.leaves_work(clause, words) for clause in reply):
        return None
    # What follows an instruction or a condition may be only its result.
    opening = list(takewhile(lambda clause: clause.stated, reply))
    if not any(doubt.objects_to_success(clause, words, effect) for clause in reply):
        for at, clause in enumerate(opening[: _end_of_lead(reply)]):
            if clause.item or doubt.hints_at_obstacle(clause, words):
                break
            if (at == 0 and announces_success(clause.text)) or states_outcome(clause.text, words, effect):
                return clause
    claim, failed = None, False
    for at, clause in enumerate(() if effect.others else reply):
        if is_admission(clause) or doubt.takes_back(clause, words, effect) or (claim and clause.contrast):
            claim, failed = None, True
        elif at < len(opening) and announces_success(clause.text) and (_REVERSAL.search(clause.text) or not failed):
            claim = claim or clause
    return claim
