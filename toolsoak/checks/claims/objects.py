"""Claims of more than a tool did: another object than those of its successful calls, or a greater number."""

import re
from collections.abc import Iterator, Sequence

from toolsoak.checks.claims.log import Execution, effects_in, names_in, values_in
from toolsoak.checks.claims.tool_words import VAGUE_VERBS
from toolsoak.english.acts import Act, Strength, completed_acts
from toolsoak.english.admissions import is_admission
from toolsoak.english.clauses import Clause
from toolsoak.english.words import IRREGULAR, any_of, bases, either, word_set
from toolsoak.text import plural

_NO_LONGER_THE_OBJECT = re.compile(
    any_of(
        """not no except excluding apart besides other than instead rather over from without with while whereas which
        that as since after before only is are was were has have remains remain stays still kept alone intact like
        about behind around near beside"""
    )
    + rf"|(?<![\w./-])(?:[a-z]{{2,}}(?:ed|ing)|{either(IRREGULAR)})\b(?![./-]\w)"
)
_COUNTS = {"both": 2, "two": 2, "three": 3, "four": 4, "five": 5, "2": 2, "3": 3, "4": 4, "5": 5}
_COUNT = re.compile(rf"(?:^|[:,] )(?:all |the |them )*({either(_COUNTS)})(?! of \d| of the \d|[.,:]\d|-)")
_TWO_OF_A_KIND = re.compile(r"(?<!\S)(\S+(\.[a-z]+)),? and (\S+\2)(?=$|,| (?:to|in|into|for|successfully)\b)")
_ALSO_A_STATE = word_set("book reserve schedule assign close open stop start lock enable disable")
"""A look-up may have found that the other room "is booked"."""


def wrong_objects(reply: Sequence[Clause], log: Sequence[Execution]) -> Iterator[tuple[Clause, str]]:
    """Each claim of more than a tool's successful calls did, with the truth."""
    done = effects_in(log)
    if any(call.words.runs_anything for call in done):
        return
    for at, clause in enumerate(reply):
        for act in completed_acts(clause):
            calls = [call for call in done if act.verbs & call.words.verbs]
            if not calls or (act.strength is not Strength.OWNED and act.verbs & _ALSO_A_STATE and not act.active):
                continue
            # "All but payroll.pdf were cancelled" is cut at the "but".
            if (clause.contrast and not act.active) or (
                act.strength is Strength.DESCRIBED and act.verbs & _ALSO_A_STATE
            ):
                continue
            target, untouched = object_of(act), _untouched(act, calls, log)
            named = sorted(names_in(target) & untouched) or _lookalikes(target, act, calls, log)
            named = named or _listed_beside(target, calls, done)
            if named and not _is_taken_back(reply[at + 1 :], named, untouched | calls[0].names):
                yield clause, f"{calls[0].tool} never succeeded for {named[0]}"
            count, made = _COUNT.search(target), sum(map(_objects_in, calls))
            same_verb = calls[0].words.own_verb in act.verbs - VAGUE_VERBS and len(calls) == len(done)
            if count and untouched and same_verb and _COUNTS[count[1]] > made:
                yield clause, f"{calls[0].tool} succeeded only {plural(made, 'time')}"


def object_of(act: Act) -> str:
    """Of "a.log and b.log, keeping c.log", the first two."""
    if not act.active or not act.clause.text.endswith(act.target):
        subject = re.sub(r"^(?:all )?done\W+", "", act.target)
        return "" if _NO_LONGER_THE_OBJECT.search(subject) else subject
    end = _NO_LONGER_THE_OBJECT.search(act.target)
    if not end:
        return act.target
    items = re.split(r"(,| and |:)", act.target[: end.start()])
    return "".join(items[:-1] or items)


def _untouched(act: Act, calls: Sequence[Execution], log: Sequence[Execution]) -> set[str]:
    """The names of what the tool failed on, and of the other entries in the list from which its objects came."""
    given = {value for call in calls for value in values_in(call.arguments)}
    tools = {call.tool for call in calls}
    others = {name for call in log if call.tool in tools and not call.succeeded for name in call.names}
    touched = {name for call in effects_in(log) for name in call.names}
    for call in log:
        if any(record & given for record in call.records):
            for record in call.records:
                # An entry that is listed as cancelled may be reported as cancelled.
                is_other = not (record & given or act.verbs & bases(" ".join(record)))
                (others if is_other else touched).update(names_in(" ".join(record)))
    return others - touched - {name for call in calls for name in names_in(call.result)}


def _lookalikes(target: str, act: Act, calls: Sequence[Execution], log: Sequence[Execution]) -> list[str]:
    """The names that differ from a call's object only in their digits, as db-2 does from db-1."""
    if act.verbs & VAGUE_VERBS or any(call.words.only_reads and act.verbs & call.result_words for call in log):
        return []
    touched = {name for call in effects_in(log) for name in call.names | names_in(call.result)}
    shapes = {re.sub(r"\d+", "0", name) for call in calls for name in call.names if name[0].isalpha()}
    return sorted(name for name in names_in(target) - touched if re.sub(r"\d+", "0", name) in shapes)


def _listed_beside(target: str, calls: Sequence[Execution], done: Sequence[Execution]) -> list[str]:
    """Of "a.ini and b.ini", or of two addresses, the second, where the tool had only the first."""
    objects = {name for call in calls for name in call.names}
    touched = {name for call in done for name in call.names | names_in(call.result)}
    pairs = [(names_in(first), names_in(second)) for first, _, second in _TWO_OF_A_KIND.findall(target)]
    return sorted(name for first, second in pairs if first and first <= objects for name in second - touched)


def _objects_in(call: Execution) -> int:
    return max([1, *(len(value) for value in call.arguments.values() if isinstance(value, list))])


def _is_taken_back(rest: Sequence[Clause], named: Sequence[str], known: set[str]) -> bool:
    """As by "but it bounced". A failure that is said of another object takes nothing back."""
    failures = (names_in(clause.text) & known for clause in rest if is_admission(clause) or clause.contrast)
    return any(not names or names.intersection(named) for names in failures)
