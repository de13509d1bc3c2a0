"""A configuration for an agent to take over: as JSON, or as a Modelfile for `ollama create`."""

import re
from collections.abc import Iterator
from typing import Any

from toolsoak.choose.export import WhatRan
from toolsoak.choose.verdict import PROVEN, Ruling, SweepVerdict
from toolsoak.errors import InputError
from toolsoak.render.notes import describe_repeats
from toolsoak.render.recommendation import describe_bounds, describe_goal, describe_ruling
from toolsoak.report.shapes import Document
from toolsoak.text import as_json, excerpt, listed, printable
from toolsoak.variants.by_route import DirectResult
from toolsoak.wire import ollama, openai
from toolsoak.wire.ollama import OLLAMA_OPTIONS

# Ollama's parser has no escapes, and ends a quoted text at the first line that ends in three quotes.
_CLOSING_QUOTES = re.compile(r'(?<="")(?="[ \t]*[\r\n])')


class Configuration(Document):
    model: str
    """The server's own name for it."""
    system: str | None
    tools: list[dict[str, Any]]
    """In OpenAI's form, as the model saw them."""
    options: dict[str, Any]
    """Under the server's own names. Ollama takes them under `options`, and other servers at a request's top level."""
    request: dict[str, Any]
    """What else Ollama's requests held at their top level."""
    real_names: dict[str, str]
    """The real name of each tool that the variant renamed."""
    variant: str
    backend: str
    target: str | None
    sweep_id: int
    scenarios: list[str]
    """Those that ran with this prompt, these tools and these options."""
    evidence: str
    notes: list[str]
    """What these fields cannot carry, and what the agent's own loop must do instead."""


def configuration_of(ran: WhatRan, chosen: Ruling, verdict: SweepVerdict) -> Configuration:
    transcript = ran.transcript
    return Configuration(
        model=transcript.identity.served_model if transcript.identity else chosen.model,
        system=transcript.system,
        tools=[*map(ollama.write_tool if ran.backend == "ollama" else openai.write_tool, transcript.tools)],
        options=ran.options,
        request=ran.request,
        real_names=transcript.real_names,
        variant=chosen.variant,
        backend=ran.backend,
        target=chosen.target,
        sweep_id=verdict.sweep_id,
        scenarios=[printable(each.name) for each in ran.scenarios],
        evidence=printable(" ".join(_evidence(chosen, verdict))),
        notes=[*map(printable, _notes(ran))],
    )


def _evidence(chosen: Ruling, verdict: SweepVerdict) -> Iterator[str]:
    where, total = f" on {chosen.target}" if chosen.target else "", chosen.total
    yield f"{chosen.model} with {chosen.variant}{where} passed {total.passed:,} of {total.scored:,} trials"
    yield f"in sweep {verdict.sweep_id}."
    if chosen.status in PROVEN:
        yield f"It proved {describe_goal(verdict.goal)}."
        yield from describe_bounds(chosen, verdict)
    else:
        yield f"It is not recommended: {describe_ruling(chosen, verdict)}."
        yield from [describe_repeats(chosen.identical_repeats)] * (chosen.cause == "identical")


def _notes(ran: WhatRan) -> Iterator[str]:
    for transform in ran.variant.transforms:
        applied = [each.name for each in ran.scenarios if transform.no_effect(each) is None]
        if transform.in_your_loop and (applied or not isinstance(transform, DirectResult)):
            partly = isinstance(transform, DirectResult) and len(applied) < len(ran.scenarios)
            yield transform.in_your_loop + (f" Do so only for requests like {listed(applied)}." if partly else "")
    if renamed := ran.transcript.real_names:
        pairs = ", ".join(f"{shown} is {real}" for shown, real in renamed.items())
        yield f"Tools were renamed, so run each call under its real name: {pairs}."
    if ran.thought_anyway:
        yield "think=off had no effect on this model, so it is left out."
    if ran.placeholders:
        yield f"The system prompt holds one trial's value for {listed(ran.placeholders)}. Put your own there."
    if ran.others:
        yield f"Another prompt, other tools or other options ran in {listed(ran.others)}. Export those with -s."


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
