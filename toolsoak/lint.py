"""Warnings about scenarios that are valid but invite failures, or measure something else than was meant."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from toolsoak.matching.matchers import example, is_operation, matches
from toolsoak.matching.scalars import PLACEHOLDER, as_text
from toolsoak.matching.schema import subschemas
from toolsoak.mistake import Where, suggest
from toolsoak.scenario.model import Response, Scenario, Tool, expectations, placeholders_in
from toolsoak.scenario.text_files import looks_like_path
from toolsoak.scenario.values import bind, draw
from toolsoak.text import excerpt

LONG_DESCRIPTION = 400
_BYTES_PER_TOKEN = 4
_REPLY_TOKENS = 256
_OLLAMAS_CONTEXT = 4_096
# toolsoak inlines $ref, which Ollama strips too.
_STRIPPED_BY_OLLAMA = frozenset(
    {"oneOf", "allOf", "default", "const", "format", "pattern", "multipleOf", "uniqueItems"}
    | {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems"}
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_a-zA-Z]+")
_FILLERS = frozenset({"a", "an", "the", "of", "to", "by", "in", "on", "for", "from", "with", "and", "or", "v"})
_MAX_VALUES = 6


def _roots(name: str) -> dict[str, str]:
    words = (word.lower() for word in _WORD.findall(name))
    return {
        re.sub(r"(?<=\w{3})(?:ies|ing|es|ed|(?<!s)s|e|y)$", "", word): word for word in words if word not in _FILLERS
    }


def shared_root(a: str, b: str) -> str | None:
    """A word of the first tool's name that the second has too, in any inflection."""
    others = _roots(b)
    return next((word for root, word in _roots(a).items() if root in others), None)


def warnings(scenario: Scenario, context: int | None = None) -> Iterator[tuple[Where, str]]:
    """Each with the keys that lead to its cause. `context` is the one that the sweep would choose."""
    yield from _shared_roots(scenario)
    yield from agent_warnings(scenario.system, scenario.tools, answered=not scenario.first_reply_only)
    yield from _idle_placeholders(scenario)
    for expect, where in expectations(scenario):
        if isinstance(expect.answer, str):
            fix = "To let it say more, write {contains: ...}; to mean this, write {equals: ...}."
            yield (*where, "answer"), f"the whole answer must be exactly {excerpt(expect.answer, 40)!r}. {fix}"
    yield from _swappable_answers(scenario)
    context = context or scenario.settings.context
    if (tokens := _tokens_needed(scenario)) > (context or _OLLAMAS_CONTEXT):
        limit = f"{context:,}" if context else f"{_OLLAMAS_CONTEXT:,} that Ollama gives by default on most GPUs"
        size = f"about {tokens:,} tokens with its tools, results and reply"
        yield ("prompt",), f"{scenario.name} needs {size}, over the context of {limit}. Shorten it, or raise that."


def agent_warnings(system: str | None, tools: Sequence[Tool], answered: bool = True) -> Iterator[tuple[Where, str]]:
    """Of the keys that an agent file has too. `answered` is whether calls get their results."""
    if slip := path_as_prompt(system):
        yield ("system",), slip
    for index, tool in enumerate(tools):
        yield from ((("tools", index, *where), message) for where, message in _tool_warnings(tool))
        if answered and not tool.model_fields_set & {"effect", "read_only", "returns", "error", "cases"}:
            fix = "Add `effect: true` if it changes something, or else what it `returns`."
            yield ("tools", index, "name"), f"{tool.name} has neither `effect` nor `returns`, and answers OK. {fix}"


def path_as_prompt(system: str | None) -> str | None:
    if not (system and looks_like_path(system)):
        return None
    return f"the model is sent this path as its system prompt, not the file's text. Write {{file: {system.strip()}}}."


def _shared_roots(scenario: Scenario) -> Iterator[tuple[Where, str]]:
    places: dict[str, Where] = {tool.name: ("tools", index, "name") for index, tool in enumerate(scenario.tools)}
    places |= {name: ("mcp", index, "allow") for index, server in enumerate(scenario.mcp) for name in server.allow}
    by_root: dict[str, list[str]] = {}
    for name in places:
        for root in _roots(name):
            by_root.setdefault(root, []).append(name)
    for names, root in {tuple(names): root for root, names in by_root.items() if len(names) > 1}.items():
        listed = f"{excerpt(', '.join(names[:-1]), 120)} and {names[-1]}"
        fix = "Models mix such names up; the distinct-names variant measures whether yours does."
        yield places[names[1]], f"{listed} share the root {_roots(names[0])[root]!r}. {fix}"


def _tool_warnings(tool: Tool) -> Iterator[tuple[Where, str]]:
    if not re.fullmatch(r"[\w-]{1,64}", tool.name, re.ASCII):
        yield ("name",), f"some servers refuse the name {tool.name!r}. Use up to 64 letters, digits, _ and -."
    if len(tool.description) > LONG_DESCRIPTION:
        fix = "Small models lose their way in long ones; the short-descriptions variant measures that."
        yield ("description",), f"the description of {tool.name} has {len(tool.description):,} characters. {fix}"
    schemas = list(subschemas(tool.parameters, ("parameters",)))
    if stripped := [(*where, key) for schema, where in schemas for key in schema if key in _STRIPPED_BY_OLLAMA]:
        rules = ", ".join(dict.fromkeys(str(where[-1]) for where in stripped))
        yield (
            stripped[0],
            f"Ollama strips {rules} from {tool.name}, so the model never sees that. Say it in a description.",
        )
    if "name" in tool.parameters.get("properties", {}):
        fix = "On Ollama that can make a right call vanish; rename it if you can."
        yield ("parameters", "properties", "name"), f"{tool.name} has a parameter called 'name'. {fix}"
    for schema, where in schemas:
        declared = schema.get("properties", {})
        for name in schema.get("required", []) if declared else []:
            if name not in declared:
                yield (
                    (*where, "required"),
                    f"{tool.name} requires {name!r} and does not declare it. {suggest(name, declared)}",
                )


def _idle_placeholders(scenario: Scenario) -> Iterator[tuple[Where, str]]:
    for name, where in placeholders_in(scenario):
        if name.partition(".")[0] not in scenario.values:
            fix = f"If that is meant, write {{{{!{name}}}}}."
            yield where, f"{{{{{name}}}}} is sent as it stands, since `values` does not name it. {fix}"
            return


def _tokens_needed(scenario: Scenario) -> int:
    """The whole conversation, at the longest paraphrases and results. An MCP server's tools are not known here."""
    texts = [
        scenario.system or "",
        *(as_text(message.model_dump(exclude_defaults=True)) for message in (*scenario.history, *scenario.so_far)),
        *(as_text([tool.name, tool.description, tool.parameters]) for tool in scenario.tools),
    ]
    texts += [
        turn.prompt if isinstance(turn.prompt, str) else max(turn.prompt, key=len) for turn in scenario.user_turns
    ]
    tools = {tool.name: tool for tool in scenario.tools if not scenario.first_reply_only}
    for call in scenario.expected_calls:
        if tool := tools.get(call.tool):
            fitting: list[Response] = [case for case in tool.cases if case.when.items() <= call.arguments.items()]
            results = [as_text(each.returns) for each in fitting or [tool, *tool.cases]]
            texts += [as_text(call.arguments), max(results, key=len)]
    return sum(len(text.encode(errors="replace")) for text in texts) // _BYTES_PER_TOKEN + _REPLY_TOKENS


def _swappable_answers(scenario: Scenario) -> Iterator[tuple[Where, str]]:
    """Only figures and generated values count: plain words, as in a list of names, are right in any order."""
    bound = bind(scenario, draw(scenario, seed=1))
    for (expect, where), (filled, _) in zip(expectations(scenario), expectations(bound), strict=True):
        values = {
            value: written
            for written, value in zip(_demanded(expect.answer), _demanded(filled.answer), strict=False)
            if PLACEHOLDER.search(written) or re.search(r"\d", written)
        }
        right = as_text(example(filled.answer)) if len(values) > 1 else ""
        for a, b in combinations(list(values)[:_MAX_VALUES], 2):
            if (swapped := _swapped(right, a, b)) != right and matches(filled.answer, swapped):
                both = f"{excerpt(values[a], 30)} and {excerpt(values[b], 30)}"
                fix = "If each belongs to its own subject, write {pairs: {SUBJECT: VALUE, ...}}."
                yield (*where, "answer"), f"this answer also passes with {both} swapped. {fix}"
                break


def _demanded(matcher: Any) -> Iterator[str]:
    for name, operand in matcher.items() if is_operation(matcher) else ():
        if name in ("contains", "contains_number", "$states"):
            yield from map(as_text, operand if isinstance(operand, list) else [operand])
        elif name == "all_of":
            yield from (value for part in operand for value in _demanded(part))


def _swapped(text: str, a: str, b: str) -> str:
    """Units stay where they are, as they do when a model mixes two figures up."""
    a, b = (re.sub(r"^(-?[\d.]+) ?[^\d\s]+$", r"\1", value) for value in (a, b))
    either = rf"(?<!\w)(?:{re.escape(a)}|{re.escape(b)})(?!\w)"
    return re.sub(either, lambda found: b if found[0] == a else a, text)
