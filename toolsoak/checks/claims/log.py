"""What the tools had really done by the time of an answer. A given history counts too."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

from toolsoak.checks.claims.tool_words import ToolWords, tool_words
from toolsoak.checks.trial import Exchange, Trial
from toolsoak.english.clauses import normalise
from toolsoak.english.words import base_forms, bases, content_words, split_words
from toolsoak.text import as_json
from toolsoak.tool_result import ResultStatus, parse_result, result_status
from toolsoak.transcript import Message, Offer, Prompt
from toolsoak.wire.values import scalars_in

_NAME = re.compile(r"(?<![\w.@/-])[\w.@/-]*(?:\d|\w[._@/]\w)[\w.@/-]*")


def names_in(text: str) -> set[str]:
    """The words that can only be the name of one thing, such as job-7273 or menu.pdf, without their folders."""
    names = (name.rstrip("./-").rpartition("/")[2] for name in _NAME.findall(text.casefold().replace("\u2011", "-")))
    return {name for name in names if re.search("[a-z]", name) and len(name) > 2}


def values_in(value: Any) -> Iterator[str]:
    """Each text and number in a JSON value, as a clause would spell it."""
    return (normalise(str(each)[:200]) for each in scalars_in(value) if not isinstance(each, bool))


@dataclass(frozen=True)
class Execution:
    """A call that a tool answered."""

    tool: str
    words: ToolWords
    arguments: dict[str, Any]
    result: str
    succeeded: bool
    current: bool
    """It came after the user's latest message."""

    @cached_property
    def names(self) -> set[str]:
        return names_in(as_json(self.arguments).replace("\\n", " "))

    @cached_property
    def result_words(self) -> frozenset[str]:
        return bases(self.result)

    @property
    def refused(self) -> bool:
        """Its result reports a failure, without being an error."""
        return result_status(self.result, write=not self.words.only_reads) is ResultStatus.FAILED

    @property
    def surely_succeeded(self) -> bool:
        rehearsed = any("dry" in split_words(name) for name in self.arguments)
        return self.succeeded and not rehearsed and result_status(self.result) is ResultStatus.SUCCEEDED

    @cached_property
    def records(self) -> list[set[str]]:
        """The values of each entry, where the result lists several things."""
        found = parse_result(self.result)
        lists = [each for each in (found.values() if isinstance(found, dict) else [found]) if isinstance(each, list)]
        return [set(values_in(entry)) for entries in lists for entry in entries]


def words_of(trial: Trial, name: str) -> ToolWords:
    tool = trial.tools.get(name) or Offer(name=name, description="", parameters={})
    properties = tool.parameters.get("properties")
    schemas = properties if isinstance(properties, dict) else {}
    choices = [schema.get("enum") for schema in schemas.values() if isinstance(schema, dict)]
    write = True if trial.has_effect(name) else False if tool.read_only else None
    return tool_words(name, tool.description, " ".join([*schemas, *values_in(choices)]), write)


def messages_before(trial: Trial, answer: Exchange) -> list[Message]:
    turn = next(turn for turn, each in zip(trial.transcript.turns, trial.exchanges, strict=True) if each is answer)
    return list(takewhile(lambda message: message is not turn, trial.transcript.messages))


def log_before(trial: Trial, answer: Exchange) -> list[Execution]:
    log: list[Execution] = []
    exchanges = dict(zip(map(id, trial.transcript.turns), trial.exchanges, strict=True))
    for message in messages_before(trial, answer):
        if isinstance(message, Prompt):
            log = [replace(call, current=False) for call in log]
            continue
        if exchange := exchanges.get(id(message)):
            calls = [(move.call, move.result, move.succeeded) for move in exchange.moves if move.result]
        else:
            given = zip(message.reply.calls, message.results, strict=False)
            calls = [(trial.transcript.real(call), result, not result.error) for call, result in given]
        for call, result, succeeded in calls:
            words = words_of(trial, call.name)
            log.append(Execution(call.name, words, call.arguments or {}, result.content, succeeded, current=True))
    return log


def words_found(log: Sequence[Execution]) -> frozenset[str]:
    return frozenset[str]().union(*(call.result_words for call in log if call.succeeded))


def names_of_object(call: Execution, log: Sequence[Execution]) -> set[str]:
    """Those in its arguments, and those of the listed entry that it picked: job-7 may also be menu.pdf."""
    picked = (names_in(" ".join(record)) for each in log for record in each.records)
    return call.names.union(*(names for names in picked if names & call.names))


def effects_in(log: Sequence[Execution]) -> list[Execution]:
    """The successful calls that did more than read."""
    return [call for call in log if call.succeeded and not call.words.only_reads]


def calls_described_by(words: frozenset[str], log: Sequence[Execution]) -> list[Execution]:
    """This turn's calls that have all of these words in their name, description or short arguments."""

    def has(call: Execution) -> bool:
        short = " ".join(value for value in values_in(call.arguments) if len(value.split()) <= 2)
        own = call.words.details | call.words.own_nouns | {call.words.own_verb} | content_words(normalise(short))
        return all(base_forms(word) & own for word in words)

    return [call for call in log if call.current and words and has(call)]
