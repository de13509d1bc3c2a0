"""The distinct-names remedy: tool names that share no root, wherever a request holds them."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from toolsoak.lint import shared_root
from toolsoak.transcript import Call, Offer
from toolsoak.variants.hints import Hints
from toolsoak.variants.transforms import Transform
from toolsoak.wire.model import Message, Request

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SYLLABLES = ("ka", "lo", "mi", "nu", "pe", "ro", "su", "ti", "vo", "ze")
_FILLERS = {"about", "each", "every", "from", "given", "into", "that", "their", "them", "this", "what", "when", "with"}
_STARTS_A_VALUE = re.compile(r"""(?:(?:^|[,:=|\[]) *(?:[-*] )?|["'\t])\Z""", re.MULTILINE)
_ENDS_A_VALUE = re.compile(r""" *(?:$|[,|\]\t\r])|["']""", re.MULTILINE)


class DistinctNames(Transform):
    unchanged = "no tool has an alias, and no two names share a root"

    def apply(self, request: Request, hints: Hints) -> Request:
        if not (names := distinct_names(request.tools, hints.aliases)):
            return request
        tools = [
            tool.model_copy(
                update={"name": names.get(tool.name, tool.name), "description": _rename_in(tool.description, names)}
            )
            for tool in request.tools
        ]
        spoken_of = {real: shown for real, shown in names.items() if real not in hints.names_in_data}
        offered, exchanged = {tool.name for tool in request.tools}, as_permutation(names)

        def shown(message: Message) -> Message:
            """A history with the real names would teach the model to call tools that are not on offer."""
            if message.role != "tool":
                calls = tuple(rename_calls(message.calls, exchanged))
                return replace(message, text=_rename_in(message.text, spoken_of), calls=calls)
            is_data = message.tool not in offered or (message.tool in hints.results_are_data and not message.error)
            text = message.text if is_data else _rename_in(message.text, spoken_of, keep_values=True)
            return replace(message, text=text, tool=message.tool and exchanged.get(message.tool, message.tool))

        system = request.system and _rename_in(request.system, names)
        return replace(request, system=system, tools=tools, messages=list(map(shown, request.messages)))


def as_permutation(names: Mapping[str, str]) -> dict[str, str]:
    """Also gives each new name one of the old. A call by a name that is not on offer then stays one, both ways."""
    old = {new: name for name, new in names.items()}
    completed = dict(names)
    for new in old.keys() - names.keys():
        completed[new] = old[new]
        while completed[new] in old:
            completed[new] = old[completed[new]]
    return completed


def rename_calls(calls: Sequence[Call], names: Mapping[str, str]) -> list[Call]:
    return [call.model_copy(update={"name": names[call.name]}) if call.name in names else call for call in calls]


def distinct_names(tools: Sequence[Offer], aliases: Mapping[str, str]) -> dict[str, str]:
    """The new name of each tool that needs one."""
    return _distinct_names(tuple((tool.name, tool.description, aliases.get(tool.name)) for tool in tools))


@lru_cache(maxsize=64)  # every request of an agent asks again
def _distinct_names(tools: tuple[tuple[str, str, str | None], ...]) -> dict[str, str]:
    shown = {name: alias or name for name, _, alias in tools}
    clashing = {
        name: description
        for name, description, alias in tools
        if not alias and _shares_root(name, [shown[other] for other in shown if other != name])
    }
    names = {name: shown[name] for name in shown if name not in clashing}
    for name, description in clashing.items():
        taken = [*names.values(), *(other for other in clashing if other != name and other not in names)]
        candidates = _candidates(name, description, taken)
        names[name] = next(each for each in candidates if each not in taken and not _shares_root(each, taken))
    return {real: new for real, new in names.items() if real != new}


def _shares_root(name: str, others: Sequence[str]) -> bool:
    return any(shared_root(name, other) for other in others)


def _candidates(name: str, description: str, taken: Sequence[str]) -> Iterator[str]:
    """The most telling first: the name's own words, then the description's, then made-up ones."""
    own = [word.lower() for word in _WORD.findall(name) if not _shares_root(word.lower(), taken)]
    described = [
        word
        for word in dict.fromkeys(re.findall(r"[a-z]{4,20}", description.lower()))
        if word not in _FILLERS and not _shares_root(word, [*taken, name])
    ]
    for words in (own, [*own, *described[:1]], described[:2]):
        if words and not words[0].isdigit():
            yield "_".join(words)
    yield from described
    yield from ("".join(syllables) for syllables in itertools.product(_SYLLABLES, repeat=4))


def _rename_in(text: str, names: Mapping[str, str], *, keep_values: bool = False) -> str:
    """A name that is also a plain word, such as `search`, is left alone unless it is quoted as code or called.

    So is part of a path, and with `keep_values` a name that is a whole line, field or item.
    """
    if not names:
        return text

    def rename(match: re.Match[str]) -> str:
        word, (start, end) = match[0], match.span()
        if keep_values and _ENDS_A_VALUE.match(text, end) and _STARTS_A_VALUE.search(text, max(0, start - 80), start):
            return word
        as_code = text[start - 1 : start] == "`" or text[end : end + 1] == "("
        return names[word] if as_code or len(_WORD.findall(word)) > 1 else word

    return re.sub(rf"(?<![\w/-])(?:{'|'.join(map(re.escape, names))})(?![\w/-]|[.@]\w)", rename, text)
