"""Tool names that share no root, for the distinct-names variant."""

import itertools
import re
from collections.abc import Iterator, Sequence

from toolsoak.scenario.lint import shared_root
from toolsoak.scenario.model import Tool

WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SYLLABLES = ("ka", "lo", "mi", "nu", "pe", "ro", "su", "ti", "vo", "ze")
_FILLERS = {"about", "each", "every", "from", "given", "into", "that", "their", "them", "this", "what", "when", "with"}


def distinct_names(tools: Sequence[Tool]) -> dict[str, str]:
    """The new name of each tool that needs one."""
    clashing = [
        tool
        for tool in tools
        if not tool.alias
        and any(shared_root(tool.name, other.alias or other.name) for other in tools if other is not tool)
    ]
    names = {tool.name: tool.alias or tool.name for tool in tools if tool not in clashing}
    for tool in clashing:
        rest = [other.name for other in clashing if other is not tool and other.name not in names]
        taken = [*names.values(), *rest]
        names[tool.name] = next(
            name for name in _candidates(tool, taken) if name not in taken and not _shares_root(name, taken)
        )
    return {real: shown for real, shown in names.items() if real != shown}


def _shares_root(name: str, others: Sequence[str]) -> bool:
    return any(shared_root(name, other) for other in others)


def _candidates(tool: Tool, taken: Sequence[str]) -> Iterator[str]:
    """The most telling first: the name's own words, then the description's, then made-up ones."""
    own = [word.lower() for word in WORD.findall(tool.name) if not _shares_root(word.lower(), taken)]
    described = [
        word
        for word in dict.fromkeys(re.findall(r"[a-z]{4,20}", tool.description.lower()))
        if word not in _FILLERS and not _shares_root(word, [*taken, tool.name])
    ]
    for words in (own, [*own, *described[:1]], described[:2]):
        if words and not words[0].isdigit():
            yield "_".join(words)
    yield from described
    yield from ("".join(syllables) for syllables in itertools.product(_SYLLABLES, repeat=4))
