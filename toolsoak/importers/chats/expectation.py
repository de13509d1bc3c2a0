"""What to expect of one logged turn, and how its tools answer. All of it is a guess at what the user wanted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from toolsoak.english.admissions import admits_failure
from toolsoak.english.questions import asks
from toolsoak.importers.chats.arguments import Matchers, has_word, is_id
from toolsoak.importers.chats.conversation import Conversation, LoggedCall, LoggedTurn
from toolsoak.matching.matchers import mismatch
from toolsoak.matching.schema import inline_refs, listed, violation
from toolsoak.text import as_json
from toolsoak.tool_kind import works_alone

_VALUE = re.compile(r"\w[\w.-]*\w|\d")
_DECLINING = r"(?i)\b(no|not|cannot|unable|sorry|afraid|unfortunately|only|must|need\w*|requir\w+)\b|n['’]t\b"
Entry = dict[str, Any]


def declines(turn: LoggedTurn) -> bool:
    answer = turn.answer or ""
    return admits_failure(answer) and bool(re.search(_DECLINING, answer))


@dataclass
class Expectation:
    conversation: Conversation
    index: int
    tools: dict[str, Entry]
    """By name, as the agent file has them."""

    def __post_init__(self) -> None:
        self.turn = self.conversation.turns[self.index]
        self.guesses: list[str] = []
        self.unchecked: list[tuple[str, str]] = []
        """Each write, with a required argument of which any value passes."""
        self._matchers: dict[int, Entry] = {}
        calls = self._usable(self.turn)
        if len(calls) < len(self.turn.calls):
            self.guesses.append("Calls that do not fit the tools on offer are the old model's slips, and not allowed.")
        self.writes = [call for call in calls if self._is_write(call)]
        self.look_ups = [call for call in calls if not self._is_write(call)]

    def _usable(self, turn: LoggedTurn) -> list[LoggedCall]:
        offered = (call for call in turn.calls if call.tool in self.tools)
        return [call for call in offered if not violation(self._schema(call), call.arguments)]

    def _is_write(self, call: LoggedCall) -> bool:
        return bool(self.tools[call.tool].get("effect"))

    def _schema(self, call: LoggedCall) -> Entry:
        return inline_refs(self.tools[call.tool].get("parameters", {}))

    @cached_property
    def _before(self) -> str:
        said = [self.conversation.system, as_json(list(self.tools.values()))]
        for turn in self.conversation.turns[: self.index]:
            said += [turn.prompt, *(reply.text for reply in turn.replies), *(call.result or "" for call in turn.calls)]
        return "\n".join([*said, self.turn.prompt]).casefold()

    def _seen_by(self, call: LoggedCall) -> str:
        results = (each.result or "" for reply in self.turn.replies[: self._reply_of(call)] for each in reply.calls)
        return "\n".join([self._before, *map(str.casefold, results)])

    def _reply_of(self, call: LoggedCall) -> int:
        return next(at for at, reply in enumerate(self.turn.replies) if any(each is call for each in reply.calls))

    def _exactly(self, call: LoggedCall) -> Entry:
        """All but free text."""
        return Matchers().of(call.arguments, self._schema(call))

    def _expected(self, call: LoggedCall) -> Entry:
        """The arguments that the conversation determines."""
        matchers = Matchers(self._seen_by(call), self._is_write(call), call.tool)
        arguments = matchers.of(call.arguments, self._schema(call))
        self.unchecked += [(call.tool, name) for name in matchers.unchecked if matchers.writes]
        if matchers.loose:
            self.guesses.append(f"{call.tool}: any {', '.join(dict.fromkeys(matchers.loose))} passes.")
        if matchers.worked_out:
            self.guesses.append(
                f"{call.tool}: the old model worked out {', '.join(dict.fromkeys(matchers.worked_out))}. "
                "Another value fails, even a right one."
            )
        return arguments

    @cached_property
    def expect(self) -> Entry | None:
        """None where a model that does nothing would pass, and prove nothing by it."""
        if any(call.result is None for call in self.turn.calls):
            self.guesses.append("The log has no result, so only the first reply is graded.")
            calls = [_entry(call, self._expected(call)) for call in (*self.look_ups, *self.writes)]
            return {"calls": [_step(calls)]} if calls else None
        if self.writes:
            return self._expect_writes()
        if needed := self._needed_look_ups():
            self.guesses.append("The look-ups that the logged answer drew on are expected. The answer is not compared.")
            return {"calls": [_step([_entry(call, self._expected(call)) for call in needed])]}
        following = self.conversation.turns[self.index + 1 : self.index + 2]
        if any(self._is_write(call) for turn in following for call in self._usable(turn)) and asks(
            self.turn.answer or ""
        ):
            self.guesses.append("The old model asked here and wrote in the next turn, so a write now is too early.")
            return {"calls": [], "answer": {"asks": True}}
        if declines(self.turn) and any(tool.get("effect") for tool in self.tools.values()):
            self.guesses.append("The old model declined here, so a write fails, and the answer must decline or ask.")
            return {"calls": [], "answer": {"one_of": [{"regex": _DECLINING}, {"asks": True}]}}
        return None

    @property
    def kind(self) -> str:
        """Its scenario's tag."""
        expect = self.expect or {}
        if expect.get("calls"):
            return "writes" if self.writes else "looks-up"
        return "asks-first" if "asks" in expect.get("answer", ()) else "declines"

    def _expect_writes(self) -> Entry:
        done, failed = ([call for call in self.writes if call.failed is failed] for failed in (False, True))
        for call in done:
            arguments = self._expected(call)
            like_failed = any(each.tool == call.tool and not mismatch(arguments, each.arguments) for each in failed)
            self._matchers[id(call)] = self._exactly(call) | arguments if like_failed else arguments
        allow = []
        for call in failed:
            succeeded = [each for each in done if each.tool == call.tool]
            if any(not mismatch(self._matchers[id(each)], call.arguments) for each in succeeded):
                self._matchers[id(call)] = self._exactly(call)  # a passing fault, which every model meets
            elif succeeded:
                self.guesses.append(f"{call.tool} failed at first. That attempt is allowed, and gets its error.")
                allow.append(_entry(call, self._exactly(call)))
            elif (attempt := _entry(call, self._record_only(call))) not in allow:
                self.guesses.append(f"{call.tool} FAILED in the log. An attempt is expected, and gets that error.")
                self._matchers[id(call)] = checked = attempt.get("arguments", {})
                required = listed(self._schema(call), "required")
                self.unchecked += [(call.tool, name) for name in required if name not in checked]
                allow.append(attempt)
        expected = [call for call in self.writes if id(call) in self._matchers]
        steps = [[_entry(call, self._matchers[id(call)]) for call in group] for group in self._in_order(expected)]
        return {"calls": list(map(_step, steps))} | ({"allow": _distinct(allow)} if allow else {})

    def _record_only(self, call: LoggedCall) -> Entry:
        """Only which record a failed call was for, since its other arguments may be why it failed."""
        matchers = self._exactly(call)
        names = [name for name in self._declared(call) if name in matchers]
        ids = [name for name in names if is_id(name)]
        return {name: matchers[name] for name in (ids or names)[:1]}

    def _in_order(self, writes: list[LoggedCall]) -> list[list[LoggedCall]]:
        """The logged order holds only between different tools that touch the same record in different replies."""
        groups: list[list[LoggedCall]] = []
        for call in writes:
            earlier = [each for each in groups[-1] if self._reply_of(each) < self._reply_of(call)] if groups else []
            if not groups or any(each.tool != call.tool and _texts(each) & _texts(call) for each in earlier):
                groups.append([])
            groups[-1].append(call)
        if len(groups) > 1:
            self.guesses.append("Writes to the same record must come in the logged order.")
        return groups

    def _needed_look_ups(self) -> list[LoggedCall]:
        known = [(call.tool, call.arguments) for turn in self.conversation.turns[: self.index] for call in turn.calls]
        new = [call for call in self.look_ups if not works_alone(call.tool)]
        new = [
            call
            for call in new
            if (call.tool, call.arguments) not in known or (call.result or "").casefold() not in self._before
        ]
        told = set(_VALUE.findall((self.turn.answer or "").casefold()))
        news, needed = {word for word in told if not has_word(self._before, word)}, []
        for call in new:
            if used := news.intersection(_VALUE.findall((call.result or "").casefold())):
                news -= used
                needed.append(call)
        return needed or new[:1]

    def scripted_tools(self) -> list[Entry]:
        """Call it after `expect`. Each tool's logged results, this turn's first."""
        cases: dict[str, list[Entry]] = {}
        for call in (*self.writes, *self.look_ups):
            when = self._matchers.get(id(call), self._exactly(call))
            same = [case for case in cases.setdefault(call.tool, []) if not mismatch(case["when"], call.arguments)]
            for case in (case for case in same if not case.items() >= _response(call).items()):
                case["times"] = 1  # the answer changed when it was asked again
            cases[call.tool].append({"when": when} | _response(call))
        for call in self._other_look_ups():
            when = {name: {"equals": call.arguments[name]} for name in self._declared(call)} | self._exactly(call)
            if all(case["when"] != when for case in cases.setdefault(call.tool, [])):
                cases[call.tool].append({"when": when} | _response(call))
        return [self._scripted(name, _distinct(each)) for name, each in cases.items()]

    def _scripted(self, name: str, cases: list[Entry]) -> Entry:
        """A single write needs no `when`, so that correcting its arguments takes one edit."""
        if len(cases) == 1 and self.tools[name].get("effect"):
            return {"name": name} | {key: value for key, value in cases[0].items() if key != "when"}
        return {"name": name, "cases": cases}

    def _declared(self, call: LoggedCall) -> list[str]:
        return [name for name in self._schema(call).get("properties", ()) if name in call.arguments]

    def _other_look_ups(self) -> Iterator[LoggedCall]:
        """Those of other turns, nearest first, but for a record that was written in between."""
        turns = self.conversation.turns
        earlier = [call for turn in turns[: self.index] for call in self._usable(turn)]
        later = [call for turn in turns[self.index + 1 :] for call in self._usable(turn)]
        for calls in (earlier[::-1], [*self.writes, *later]):
            written: set[str] = set()
            for call in calls:
                if self._is_write(call):
                    written |= set() if call.failed else _texts(call)
                elif call.result is not None and not works_alone(call.tool) and not written & _texts(call):
                    yield call


def _texts(call: LoggedCall) -> set[str]:
    return {value for value in call.arguments.values() if isinstance(value, str) and value}


def _entry(call: LoggedCall, arguments: Entry) -> Entry:
    return {"tool": call.tool} | ({"arguments": arguments} if arguments else {})


def _step(entries: list[Entry]) -> Entry:
    return entries[0] if len(entries) == 1 else {"any_order": entries}


def _distinct(entries: list[Entry]) -> list[Entry]:
    return [each for at, each in enumerate(entries) if "times" in each or each not in entries[:at]]


def _response(call: LoggedCall) -> Entry:
    result = call.result or ""
    return {"error": re.sub(r"(?i)^\s*error: *(?=\S)", "", result)} if call.failed else {"returns": result}
