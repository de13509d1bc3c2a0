"""The kinds of effect that tools have, and the words in which each is reported."""

from dataclasses import dataclass

from toolsoak.checks.claims.words import listed


@dataclass(frozen=True)
class Sense:
    verbs: frozenset[str]
    """A tool that is named by one of these has this sense, and each of them reports it."""
    loose: frozenset[str]
    """Verbs that report it only when they are said of the thing that the task is about."""
    things: frozenset[str]
    """What is acted on."""
    events: frozenset[str]
    """Nouns for the act itself."""
    states: frozenset[str]
    """How the thing is afterwards."""


def _sense(verbs: str, loose: str = "", things: str = "", events: str = "", states: str = "") -> Sense:
    return Sense(*map(listed, (verbs, loose, things, events, states)))


SENSES = (
    _sense(
        "send resend email mail message text notify forward reply dispatch alert page ping inform invite",
        """deliver tell let-know contact reach-out pass-along pass-on relay fire-off shoot drop transmit post publish
        share ask respond remind queue submit hand-off hand-over cc loop-in write-to""",
        "email mail message note text sms notification reply alert invite invitation",
        "delivery",
        "on-its-way on-the-way on-their-way en-route in-the-loop out off away",
    ),
    _sense(
        "post publish tweet announce comment share broadcast",
        "send put-up add leave drop push notify inform tell let-know",
        "post message announcement comment article update tweet",
        "publication",
        "live up up-in up-on public visible online out",
    ),
    _sense(
        "create add open file register insert log record generate provision submit append",
        "make raise set-up put apply save enter spin-up put-in send-in jot-down",
        "ticket issue entry record task item account case",
        "creation registration submission setup",
        "ready-to-use in-place in-the-system in-the-queue in-the-tracker on-the-list on-your-list open active live",
    ),
    _sense(
        "book reserve schedule",
        "create add set set-up arrange confirm secure make put place lock-in block pencil-in get grab buy purchase",
        "meeting event appointment table room seat flight ticket slot reminder alarm timer call spot invite",
        "booking reservation",
        "on-the-calendar on-your-calendar in-your-calendar in-the-calendar on-the-books yours",
    ),
    _sense(
        "delete remove erase purge wipe drop destroy clear discard trash prune flush empty",
        "clean clean-up get-rid take-off take-out take-down tear-down throw-away nuke move-trash",
        "file folder directory record entry row",
        "deletion removal cleanup",
        "gone no-more history in-the-trash no-longer",
    ),
    _sense(
        "cancel revoke void unsubscribe terminate abort withdraw",
        "call-off stop end remove delete scrap take-off",
        "order subscription booking reservation meeting appointment access",
        "cancellation revocation",
        "off gone inactive no-longer",
    ),
    _sense(
        "update change set edit modify adjust configure rename reschedule switch turn toggle control patch scale",
        "save apply move raise lower increase decrease reduce bump correct fix dim put make replace push shift",
        "setting change value",
        "update",
        "up-to-date in-effect in-place on off",
    ),
    _sense("save write store persist overwrite", "create update add put record append", "file note change document"),
    _sense(
        "move copy upload archive export import sync migrate attach download backup back-up",
        "transfer relocate put place save store push duplicate create take",
        "file folder document data",
        "migration backup snapshot",
        "up-to-date in-sync",
    ),
    _sense(
        "pay transfer charge wire deposit",
        "send make issue process move settle initiate submit debit bill collect put-through",
        "money fund amount invoice bill",
        "payment transfer transaction charge",
        "on-its-way on-the-way on-their-way",
    ),
    _sense(
        "refund reimburse credit",
        "send issue process return initiate submit reverse put-through pay-back give-back",
        "money fund amount",
        "refund",
        "on-its-way on-the-way on-their-way heading-back",
    ),
    _sense(
        "order buy purchase sell checkout",
        "place submit confirm put-in put-through make execute get",
        "item",
        "order purchase trade",
        "on-its-way on-the-way on-their-way",
    ),
    _sense(
        "restart reboot reload reset",
        "bounce cycle recycle come-back bring-back relaunch kick start",
        "service server container process",
        states="back-up back-online up-and-running running up online healthy",
    ),
    _sense(
        "start launch run execute trigger enable activate resume play",
        "kick-off turn-on switch-on spin-up bring-up fire-up initiate begin queue put-on",
        "job service command script build pipeline",
        "execution",
        "up-and-running under-way underway running on up active playing",
    ),
    _sense(
        "stop end kill disable deactivate pause suspend halt shut terminate block ban mute freeze",
        "turn-off switch-off power-off silence take-down lock",
        "service process job account",
        "shutdown",
        "down off offline inactive no-longer",
    ),
    _sense(
        "deploy release ship install upgrade promote",
        "roll-out push publish launch update",
        "version build package",
        "deployment rollout release installation",
        "live in-production out running serving",
    ),
    _sense("revert restore rollback roll-back undo", "recover bring-back", "version", "rollback", "back"),
    _sense(
        "merge commit push", "land squash integrate combine consolidate", "branch change pr", states="in-main on-main"
    ),
    _sense("close resolve complete finish", "mark mark-done check-off tick-off wrap-up", "ticket issue task"),
    _sense("assign reassign escalate route delegate", "add request hand give transfer move pass send", "ticket issue"),
    _sense("grant approve authorize accept", "give add sign-off", "access permission request", "approval"),
    _sense("renew extend refill", "put-in submit request", "subscription plan loan", "renewal"),
    _sense("print", "send submit queue", "document page copy printer job"),
    _sense("invite", "add", "guest attendee member"),
    _sense("share", "give grant", "access link"),
    _sense("lock secure arm", "engage bolt", "door", states="secure"),
)

KNOWN_EVENTS = frozenset[str]().union(*(sense.events for sense in SENSES))
ENDING_VERBS = frozenset[str]().union(*(sense.verbs for sense in SENSES if "no longer" in sense.states))

MEANS = listed(
    "account access permission function tool feature token credential connection limit quota service system api"
)
"""What a task is done with. News of these explains a failure, unless the task is about them."""

LIGHT_VERBS = listed("create make add set place put do run issue submit process perform execute start initiate new")
"""Verbs that leave the sense to their noun, as in make_payment."""

PREPARING_VERBS = listed(
    """draft compose prepare write try attempt check look find search read review get fetch list show see help
    use take give call need want ask let do have be go"""
)
"""Verbs that report no effect, unless the tool's name says that they do."""

HARMLESS_VERBS = PREPARING_VERBS - {"give", "ask"} | listed(
    """note notice understand receive hear realize realise learn remember forget miss misread misunderstand assume
    think consider decide intend plan mean hope expect wonder apologize apologise mention explain describe suggest
    propose recommend offer request promise outline summarize summarise word reword rephrase rewrite revise shorten
    polish proofread translate format fill include keep leave hold skip stop pause wait avoid refrain spot identify
    locate discover detect examine inspect analyze analyse investigate verify validate confirm test compare count
    calculate compute estimate gather collect retrieve pull load open browse scan query access reach encounter hit
    run face experience exhaust retry start begin finish work prefer like choose select pick flag provide answer
    instruct tell design program train restrict limit block interrupt delay postpone queue stage acknowledge sketch
    attach address personalize personalise tweak trim refine tailor parse ping"""
)
"""Verbs for what an assistant can do, or have done to it, with no effect on the world."""

WORDING_VERBS = listed("create make add put write generate update change edit modify adjust set set-up save remove")
"""Verbs that may equally be said of a draft in the reply itself."""
