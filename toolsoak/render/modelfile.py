"""A configuration as a Modelfile, for `ollama create`."""

import re
from collections.abc import Iterator
from typing import Any

from toolsoak.choose.export import Configuration
from toolsoak.errors import InputError
from toolsoak.text import as_json, excerpt, listed
from toolsoak.wire.ollama import OLLAMA_OPTIONS

# Ollama's parser has no escapes, and ends a quoted text at the first line that ends in three quotes.
_CLOSING_QUOTES = re.compile(r'(?<="")(?="[ \t]*[\r\n])')


def modelfile(configuration: Configuration) -> tuple[str, list[str]]:
    """Its text, and what it cannot carry, which the text also says in comments."""
    if configuration.backend != "ollama":
        raise InputError(
            f"A Modelfile is for Ollama, and this ran on {configuration.backend}. Use --format json.", "format"
        )
    notes = list(_left_to_requests(configuration))
    model = configuration.model
    lines = [f"FROM {model if re.fullmatch(r'[A-Za-z0-9_.:/@+-]+', model) else _quoted(model)}"]
    for name, value in configuration.options.items():
        values = value if isinstance(value, list) and name == "stop" else [value]
        if name in OLLAMA_OPTIONS and all(map(_fits, values)):
            lines += [
                f"PARAMETER {name} {_quoted(each) if isinstance(each, str) else as_json(each)}" for each in values
            ]
        else:
            notes.append(f"A Modelfile cannot hold the option {excerpt(name)}. Send it with each request.")
    if system := configuration.system:
        lines.append(f"SYSTEM {_quoted(system)}")
        notes.append("A system message in a request replaces SYSTEM, so send none.")
        if changes := list(_changes(system)):
            notes.append(f"SYSTEM differs from what ran, since {' and '.join(changes)}. --format json has it exactly.")
    notes += configuration.notes
    comments = [f"# {' '.join(line.split())}" for line in (configuration.evidence, *notes)]
    return "\n".join([*comments, "", *lines, ""]), notes


def _left_to_requests(configuration: Configuration) -> Iterator[str]:
    if names := [tool["function"]["name"] for tool in configuration.tools]:
        yield (
            f"A Modelfile cannot hold tools. Send them with each request, as --format json describes them: "
            f"{excerpt(listed(names), 300)}."
        )
    yield f"Send each request to /api/chat with {as_json(configuration.request)[1:-1]}."


def _fits(value: Any) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and not any(_changes(value)))


def _readable(text: str) -> str:
    """The parser drops what it cannot print. A special space becomes a plain one, so that no words are joined."""
    return "".join(each if each.isprintable() or each in "\t\r\n" else " " * each.isspace() for each in text)


def _quoted(text: str) -> str:
    return '"""' + _CLOSING_QUOTES.sub(" ", _readable(text)) + '"""'


def _changes(text: str) -> Iterator[str]:
    if _readable(text) != text:
        yield "Ollama drops invisible characters and special spaces"
    if _CLOSING_QUOTES.search(_readable(text)):
        yield "three quotes at a line's end would end it, so a space was put between them"
