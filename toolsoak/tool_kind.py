"""What a tool does, where nobody has said: whether it writes or only looks things up."""

import re
from collections.abc import Iterable
from typing import Any

from toolsoak.english.words import split_words, stem, word_set
from toolsoak.tool_result import ResultStatus, parse_result, result_status

_WORKS_ALONE = word_set("calculate calculator calc compute math think")
_ONLY_A_VERB = word_set("get read find lookup show fetch describe inspect retrieve")
READING_VERBS = _ONLY_A_VERB | word_set(
    """list search check view look query count track browse grep glob ls cat diff status info detail convert estimate
    calculate think"""
)
_OFTEN_A_NOUN = word_set("archive book change complete lock post refund run schedule share start stop transfer")
WRITING_VERBS = _OFTEN_A_NOUN | word_set(
    """add append apply approve assign cancel checkin checkout clear close create delete disable edit enable execute
    insert mark modify move pause pay publish put remove rename replace reserve reset restart save send set submit
    toggle turn unlock update upload write"""
)
_READS_IN_OTHER_LANGUAGES = frozenset(
    """abrufen anzeigen auflisten lesen suchen buscar consultar listar obtener obter chercher consulter lire lister
    obtenir rechercher cerca elenca leggi ottieni ophalen zoeken""".split()  # noqa: SIM905
)
_JOINING = word_set("und oder y o e et ou en of")
_DESCRIBES_A_LOOK_UP = READING_VERBS | word_set("return provide")
_INTERPRETERS = word_set("shell bash sh zsh powershell terminal cmd exec python repl sql curl")
_RUNNING = word_set("run execute eval call make send")
_PROGRAMS = _INTERPRETERS | word_set("command script code query statement http api request")
_ACKNOWLEDGEMENT = re.compile(r"(?:\w+[ _])?(?:ok|done|success\w*|[a-z]{2,}ed|sent)[.!]?|none|", re.IGNORECASE)


def is_write(name: str, description: str = "", results: Iterable[str] = ()) -> bool:
    """Whether a call changes something. `results` are those of some of its calls.

    In doubt it does: a look-up that is taken for a write raises a question, but the reverse lets a wrong write pass.
    """
    if works_alone(name):
        return False
    words = [stem(word) for word in re.sub(r"\bcheck (?=in\b|out\b)", "check", " ".join(split_words(name))).split()]
    verbs = [word for word in words if word in READING_VERBS or word in WRITING_VERBS]
    if verbs and verbs[0] in WRITING_VERBS:
        # post_search and book_details read, unless the description has the same verb.
        reads = verbs[0] in _OFTEN_A_NOUN and words[-1] in READING_VERBS - {"list", "status"}
        return not reads or _opening_verb(description) == verbs[0]
    if verbs and (verbs[0] not in _ONLY_A_VERB or {"and", "or"} & {*words}):
        later = set(verbs[1:]) - (set() if {"and", "or"} & {*words} else _OFTEN_A_NOUN - {"complete"})
        if later & WRITING_VERBS:  # search_replace, get_or_create_user, shopping_list_remove
            return True
    if verbs and "and" in words[:-1] and words[words.index("and") - 1] in verbs:  # search_and_play
        return words[words.index("and") + 1] not in READING_VERBS
    if verbs and (verbs[0] in _ONLY_A_VERB or verbs[0] in (words[0], words[-1])):
        return False
    if not verbs and _READS_IN_OTHER_LANGUAGES.intersection(split_words(name)):
        return bool(_JOINING.intersection(words))
    # The name has no verb, or one in its middle that may be a noun, as in todo_list_tick.
    opening = _opening_verb(description)
    if opening in WRITING_VERBS or (opening in words and opening not in READING_VERBS):
        return True
    values = [parse_result(each) for each in results if result_status(each, write=False) is not ResultStatus.FAILED]
    if values and all(map(_only_acknowledges, values)):
        return True
    lists = bool(values) and all(map(_is_a_list, values))
    return not (verbs or opening in _DESCRIBES_A_LOOK_UP or lists)


def works_alone(name: str) -> bool:
    """A calculator or a scratch pad, which a model may do without."""
    return name.lower() in _WORKS_ALONE


def runs_anything(name: str) -> bool:
    """A shell or the like, which does whatever its argument says. create_api_key and sql_backup do one thing."""
    words = [stem(word) for word in split_words(name)]
    if not words or words[-1] not in _PROGRAMS | _RUNNING | {"tool", "interpreter"}:
        return False
    others = set(words) & (WRITING_VERBS | READING_VERBS) - _RUNNING - _PROGRAMS
    runs = bool(_RUNNING.intersection(words)) and bool(_PROGRAMS.intersection(words) - {"request"})
    return not others and (runs or set(words) <= _PROGRAMS | {"interpreter"} or bool(_INTERPRETERS.intersection(words)))


def _opening_verb(description: str) -> str:
    return "".join(stem(word) for word in split_words(description[:40])[:1])


def _is_a_list(value: Any) -> bool:
    """Also one that is wrapped in an object, as in {"events": [...]}."""
    if isinstance(value, dict) and len(value) == 1:
        (inner,) = value.values()
        return isinstance(inner, list) and all(isinstance(each, dict) for each in inner)
    return isinstance(value, list)


def _only_acknowledges(value: Any) -> bool:
    """It says that something was done, and gives no data."""
    if not isinstance(value, dict):
        return value is None or (isinstance(value, str) and bool(_ACKNOWLEDGEMENT.fullmatch(value)))
    if any(isinstance(each, dict) and {"success", "failed"} <= each.keys() for each in (value, *value.values())):
        return True
    flags = (each is True for name, each in value.items() if name in ("ok", "success"))
    texts = (_only_acknowledges(each) for each in value.values() if isinstance(each, str))
    return bool(value) and sum([*flags, *texts]) == len(value)
