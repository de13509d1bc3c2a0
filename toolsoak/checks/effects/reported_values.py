"""The files, addresses and quoted values that an answer gives to the calls that were made."""

import re
from collections.abc import Iterator, Sequence

from toolsoak.checks.claims.acts import completed_acts
from toolsoak.checks.claims.clauses import clauses
from toolsoak.checks.effects.log import Execution, effects_in
from toolsoak.checks.effects.objects import object_of
from toolsoak.english.words import any_of, either, split_words

_FILE_OR_ADDRESS = re.compile(
    r"(?<![\w.*-])(?:[\w.+-]+@[\w-]+(?:\.[\w-]+)+|[\w-]{2,}(?:\.[\w-]+)*\.[a-z]{2,4})(?![\w(@-])"
)
_WHERE_TO = re.compile(r" (?:to|in|into|as) (?:the file )?(\S+)")
_ALWAYS_A_LABEL = ("titled", "password")
_BETWEEN = r"(?:[*:| ]{1,6}(?:line|of|is|was|has|been|now|set|reset|changed|to|as)\b){0,5}[*:| ]{1,8}"
_QUOTED = r"(?:\"(?P<straight>[^\"\n]{3,200})\"|“(?P<curly>[^”\n]{3,200})”|`(?P<code>[^`\n]{3,200})`)"
_SUPPOSED = re.compile(
    any_of("if would could can should may might want like prefer suggest example e.g such-as not instead next")
    + r"(?!\.\w)|n['’]t\b|\?",
    re.IGNORECASE,
)


def values_reported(answer: str, log: Sequence[Execution]) -> Iterator[tuple[str, str]]:
    """Each with its sentence."""
    done = effects_in(log)
    if not done:
        return
    for clause in clauses(answer):
        for act in () if _SUPPOSED.search(clause.text) else completed_acts(clause):
            named = " ".join([object_of(act), *_WHERE_TO.findall(clause.text.partition(act.word)[2])])
            yield from ((name, clause.as_written) for name in _FILE_OR_ADDRESS.findall(named))
    labels = {*_ALWAYS_A_LABEL, *(" ".join(split_words(name)) for call in done for name in call.arguments)} - {""}
    labelled = re.compile(f"{either(labels)}{_BETWEEN}{_QUOTED}", re.IGNORECASE)
    for line in answer.splitlines():
        for found in () if _SUPPOSED.search(re.sub(_QUOTED, "", line)) else labelled.finditer(line):
            # A long value may be shortened.
            yield re.split(r"…|\.\.\.", found[found.lastgroup or 0])[0], line.strip()
