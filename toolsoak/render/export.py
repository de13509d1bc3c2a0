"""A configuration for an agent to take over: as JSON, or as a Modelfile for `ollama create`."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from toolsoak.choose.export import WhatRan
from toolsoak.choose.verdict import PROVEN, Ruling, SweepVerdict
from toolsoak.errors import InputError
from toolsoak.render.notes import describe_repeats
from toolsoak.render.recommendation import describe_bounds, describe_goal, describe_ruling
from toolsoak.report.shapes import Document
from toolsoak.scenario.model import Scenario
from toolsoak.text import as_json, excerpt, listed, printable
from toolsoak.variants.by_route import DirectResult
from toolsoak.variants.deployment import Deployment
from toolsoak.variants.variant import Variant
from toolsoak.wire import ollama, openai
from toolsoak.wire.model import Request
from toolsoak.wire.ollama import OLLAMA_OPTIONS
from toolsoak.wire.tool_names import stand_ins

_OLLAMA_TOP_P = 0.9
_IN_V1 = {name: name for name in ("temperature", "top_p", "presence_penalty", "frequency_penalty", "stop")}
_IN_V1["num_predict"] = "max_tokens"
# Ollama's parser has no escapes, and ends a quoted text at the first line that ends in three quotes.
_CLOSING_QUOTES = re.compile(r'(?<="")(?="[ \t]*[\r\n])')


class SystemChange(Document):
    replace_with: str | None = None
    """In place of the agent's own prompt."""
    append: str | None = None
    """After the agent's own prompt and an empty line."""


class Configuration(Deployment):
    system: str | None
    """As it ran. Null also where it came from a log or held generated values: the agent then sends its own."""
    system_change: SystemChange | None = None
    """What the variant does to the agent's system prompt."""
    tools: list[dict[str, Any]]
    """In OpenAI's form, as the model saw them. Empty where a log did not describe them: the agent sends its own."""
    options: dict[str, Any]
    """Under the server's own names. Ollama takes them under `options`, and other servers at a request's top level."""
    request: dict[str, Any]
    """What else Ollama's requests held at their top level."""
    v1_request: dict[str, Any] = Field(default_factory=dict)
    """What a client of Ollama's /v1 must send, which has other defaults."""
    real_names: dict[str, str]
    """The real name of each tool that was sent under another."""
    variant: str
    target: str | None
    sweep_id: int
    scenarios: list[str]
    """Those that ran with this prompt, these tools and these options."""
    notes: list[str]
    """What these fields cannot carry, and what the agent's own loop must do instead."""


def configuration_of(ran: WhatRan, chosen: Ruling, verdict: SweepVerdict) -> Configuration:
    transcript, on_ollama = ran.transcript, ran.backend == "ollama"
    valid = {} if on_ollama else stand_ins(tool.name for tool in transcript.tools)
    tools = [tool.model_copy(update={"name": valid.get(tool.name, tool.name)}) for tool in transcript.tools]
    real_names = {sent.name: real for sent, real in zip(tools, transcript.offers(), strict=True) if sent.name != real}
    change, v1_request = _system_change(ran.variant), _v1_request(ran) if on_ollama else {}
    notes = [*_notes(ran, real_names), *_on_system(ran, change), *_on_v1(v1_request, ran.options)]
    if any(map(_has_guessed_tools, ran.scenarios)):
        tools = []
        notes.append(
            "The log does not describe its tools, so they are left out. Keep sending your agent's own. "
            "The rate may differ with them: import the log with --tools to measure that."
        )
    return Configuration(
        **ran.deployment.model_dump(exclude={"evidence"}),
        system=transcript.system if ran.system_is_fixed else None,
        system_change=change,
        tools=[*map(ollama.write_tool if on_ollama else openai.write_tool, tools)],
        options=ran.options,
        request=ran.request,
        v1_request=v1_request,
        real_names=real_names,
        variant=chosen.variant,
        target=chosen.target,
        sweep_id=verdict.sweep_id,
        scenarios=[printable(each.name) for each in ran.scenarios],
        evidence=printable(" ".join(_evidence(chosen, verdict))),
        notes=[*map(printable, notes)],
    )


def _has_guessed_tools(scenario: Scenario) -> bool:
    """The importer makes them from the logged calls, and so without descriptions."""
    return bool(scenario.expect.like and scenario.tools) and not any(tool.description for tool in scenario.tools)


def _system_change(variant: Variant) -> SystemChange | None:
    own = "\0"
    changed = variant.apply(Request("", own, [], [])).system or ""
    if changed == own:
        return None
    return SystemChange(append=changed[1:].lstrip()) if changed.startswith(own) else SystemChange(replace_with=changed)


def _v1_request(ran: WhatRan) -> dict[str, Any]:
    """It sets temperature and top_p to 1 where a request has none, whatever the Modelfile says."""
    settings = ran.transcript.settings
    fields: dict[str, Any] = {"temperature": settings.temperature, "top_p": settings.top_p or _OLLAMA_TOP_P}
    fields |= {theirs: ran.options.get(name) for name, theirs in _IN_V1.items() if name in ran.options}
    if (think := ran.request.get("think")) is not None and think is not True:
        fields["reasoning_effort"] = think or "none"
    return {name: value for name, value in fields.items() if value is not None}


def _on_v1(v1_request: dict[str, Any], options: dict[str, Any]) -> Iterator[str]:
    if v1_request:
        note = f"A client of /v1 must send {as_json(v1_request)[1:-1]}, since /v1 has defaults of its own."
        lost = [name for name in options if name not in _IN_V1]
        yield note + (f" It cannot send {listed(lost, 10)}, so use a Modelfile or `toolsoak proxy`." if lost else "")


def _on_system(ran: WhatRan, change: SystemChange | None) -> Iterator[str]:
    if not ran.system_is_fixed:
        why = f"holds {listed(ran.placeholders)}" if ran.placeholders else "comes from a log, and may hold its state"
        yield f"The system prompt {why}, so it is left out. Keep sending your agent's own, with today's values."
    if change and change.append:
        yield f"Add this to the end of your agent's system prompt: {excerpt(as_json(change.append), 300)}"
    elif change:
        yield "The variant replaces your agent's system prompt. The JSON has its text under system_change."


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


def _notes(ran: WhatRan, real_names: dict[str, str]) -> Iterator[str]:
    for transform in ran.variant.transforms:
        applied = [each.name for each in ran.scenarios if transform.no_effect(each) is None]
        if transform.in_your_loop and (applied or not isinstance(transform, DirectResult)):
            partly = isinstance(transform, DirectResult) and len(applied) < len(ran.scenarios)
            yield transform.in_your_loop + (f" Do so only for requests like {listed(applied)}." if partly else "")
    if real_names:
        pairs = ", ".join(f"{shown} is {real}" for shown, real in real_names.items())
        yield f"Tools were renamed, so run each call under its real name: {pairs}."
    if ran.transcript.real_names:
        yield "Use the new names in the system prompt and the history too, as `toolsoak proxy` does."
    if ran.thought_anyway:
        yield "think=off had no effect on this model, so it is left out."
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
        notes.append("SYSTEM applies only to a request that has no system message.")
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
