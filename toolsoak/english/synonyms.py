"""The words for each kind of act that a tool can do."""

from typing import NamedTuple

from toolsoak.english.words import word_set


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
