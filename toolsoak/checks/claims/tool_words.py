"""The words in which a reply may speak of a tool's effect."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from toolsoak.english.words import content_words, split_words, stem, word_set
from toolsoak.tool_kind import READING_VERBS, is_write, runs_anything


class Synonyms(NamedTuple):
    verbs: frozenset[str]
    """A tool that is named by one of these is reported by each of them."""
    loose_verbs: frozenset[str]
    """They report it only when they are said of the thing that the task is about."""
    nouns: frozenset[str]
    """For the act, and for what is acted on."""
    states: frozenset[str]
    """How the thing is afterwards."""


_TABLE = """
    send resend email mail message text notify forward reply dispatch alert page inform invite
    | deliver tell let-know contact reach-out pass-along pass-on relay fire-off post share ask queue submit issue report
    | email mail message note text sms notification reply invitation delivery | on-its-way on-the-way on-their-way;
    post publish tweet announce comment share | send put-up add leave notify inform alert tell let-know
    | post message announcement comment notice | live;
    create add open file register insert log record generate provision submit append declare
    | make raise set-up put apply save enter spin-up send report write book | ticket issue entry record task case |;
    book reserve schedule | create add set set-up arrange confirm secure make put place lock-in block get buy purchase
    | meeting event appointment table room seat flight reminder booking reservation | on-your-calendar on-the-calendar;
    delete remove erase purge wipe drop destroy clear discard trash prune flush empty | clean get-rid take-off take-down
    | file folder directory record entry | gone;
    cancel revoke void unsubscribe terminate abort withdraw | call-off stop end remove delete clear take-off refund
    | order subscription booking reservation meeting appointment |;
    update change set edit modify adjust configure rename reschedule switch turn toggle patch scale replace
    | save apply move raise lower increase decrease reduce bump correct fix put make add upgrade downgrade write
    delete clear reset
    | setting change value |;
    save write store overwrite | create update add put record append edit change modify replace delete clear reset
    | file note |;
    move copy upload archive export import sync migrate download backup back-up snapshot
    | transfer put place save store push create take rename hide | file folder backup snapshot |;
    pay transfer charge wire deposit | send make issue process move settle initiate submit bill
    | money fund invoice bill payment transfer transaction | on-its-way on-the-way;
    refund reimburse credit | send issue process return initiate submit reverse | money refund | on-its-way on-the-way;
    order reorder buy purchase sell | place submit confirm put-in make send | order purchase | on-its-way on-the-way;
    restart reboot reload reset | bounce cycle bring-back start stop | service server | back-up back-online;
    start launch run execute trigger enable activate resume | kick-off turn-on switch-on bring restart boot power
    | job command script build pipeline | up-and-running underway;
    stop end kill disable deactivate pause suspend halt shut block ban mute silence freeze
    | turn-off switch-off power lock | service process job account |;
    deploy release ship install upgrade promote | roll-out push publish launch update | version build package | live;
    revert restore rollback roll-back undo | recover bring-back reset | version rollback |;
    merge | land squash | branch |;
    commit | save record stage add create make | change commit |;
    close resolve complete finish | mark check-off tick-off | ticket issue task |;
    assign reassign escalate route delegate | add hand give transfer move pass send forward | ticket issue |;
    grant approve authorize accept | give add sign-off | access permission approval |
"""
SYNONYMS = [Synonyms(*map(word_set, row.split("|"))) for row in _TABLE.split(";")]

VAGUE_VERBS = word_set(
    """create make add put place set set-up write generate update change edit modify adjust replace remove move apply
    take get give do run execute process perform issue open start complete finish record mark fix correct"""
)
"""They can be said of almost any effect, and of a draft in the reply itself. Their noun tells which is meant."""

HARMLESS_VERBS = READING_VERBS | word_set(
    """draft compose prepare write craft try attempt review see help use take call need want ask let do go note notice
    understand receive hear forget miss assume consider decide plan mention explain suggest offer request outline
    summarize reword rewrite revise translate format fill include keep leave hold skip stop pause wait identify locate
    detect examine analyze investigate verify validate confirm test compare compute estimate gather retrieve pull load
    open scan access reach encounter hit run retry start begin finish work choose select pick flag provide tell make
    design train limit block queue stage attach address ping"""
)
"""What an assistant can do with no effect on the world."""

_KNOWN_VERBS = VAGUE_VERBS.union(*(group.verbs for group in SYNONYMS))
_KNOWN_NOUNS = frozenset[str]().union(*(group.nouns for group in SYNONYMS))


@dataclass(frozen=True)
class ToolWords:
    own_verb: str
    verbs: frozenset[str]
    loose_verbs: frozenset[str]
    own_nouns: frozenset[str]
    """Those in its name."""
    nouns: frozenset[str]
    states: frozenset[str]
    details: frozenset[str]
    """The words of its description and its parameters."""
    only_reads: bool
    runs_anything: bool
    """A shell or the like, whose success can explain any claim."""


@lru_cache(maxsize=1024)
def tool_words(name: str, description: str = "", parameters: str = "", write: bool | None = None) -> ToolWords:
    """`write` is the tool's mark, if it has one."""
    write = is_write(name, description) if write is None else write
    named = [stem(word) for word in split_words(name)]
    described = [stem(word) for word in split_words(description)[:1]]
    verb = _own_verb(named, described, write)
    # A name of one word, such as checkout, leaves it to the description to say what is acted on.
    own_nouns = content_words(name) - {verb} or _first_object(description)
    verbs = {verb, *(set(described) & _KNOWN_VERBS - HARMLESS_VERBS)}
    verbs.update(after for before, after in pairwise(named) if before in ("and", "or"))
    # "Cancel an order" is not ordering, but "place an order" is.
    by_noun = own_nouns - {"file", "issue"} if verb in VAGUE_VERBS - {"update", "edit", "remove"} else frozenset()
    groups = [group for group in SYNONYMS if (verbs | by_noun) & group.verbs]
    verbs.update(*(group.verbs for group in groups))
    return ToolWords(
        own_verb=verb,
        verbs=frozenset(verbs) - READING_VERBS,
        loose_verbs=(frozenset(described) - HARMLESS_VERBS).union(*(group.loose_verbs for group in groups)) - verbs,
        own_nouns=own_nouns,
        nouns=own_nouns.union(*(group.nouns for group in groups)),
        states=frozenset[str]().union(*(group.states for group in groups)),
        details=content_words(f"{description} {parameters}"),
        only_reads=not write,
        runs_anything=runs_anything(name),
    )


def _first_object(description: str) -> frozenset[str]:
    found = re.match(r"\w+ (?:an?|the) (\w+)(?=[.,]|$| and\b)", description)
    return content_words(found[1] if found else "")


def _own_verb(named: list[str], described: list[str], write: bool) -> str:
    """The verb of send_email, email_send, gmail_send_message or water_plants."""
    if described and described[0] in named:
        return described[0]
    known = [word for word in named if word in _KNOWN_VERBS or (word in READING_VERBS and not write)]
    return [*(word for word in known if word not in _KNOWN_NOUNS), *known, *named, "do"][0]
