"""Puts calls together from the fragments of an OpenAI-style stream, whose indexes and ids cannot be relied on."""

from dataclasses import dataclass, field
from typing import Any

from toolsoak.servers.documents import decode, parse_call
from toolsoak.servers.opaque import usable_id
from toolsoak.servers.stream import join_surrogates
from toolsoak.transcript import Call

# How many calls may be open at once. Searching them all would let a flood of calls take quadratic time.
_INTERLEAVED = 64


@dataclass
class Fragment:
    index: int | None
    id: str
    name: str
    arguments: str
    opaque: dict[str, Any] = field(default_factory=dict)
    named_again: bool = False
    """Its name came once more with no arguments, so the next object may be a second call to the same tool."""

    @property
    def whole(self) -> bool:
        return self.arguments.rstrip().endswith(("}", '"')) and decode(self.arguments) is not None


class CallAssembly:
    def __init__(self, offered: list[str]) -> None:
        self._offered = offered
        self._calls: list[Fragment] = []

    def add(self, new: Fragment) -> str:
        """Returns the text that was news."""
        call = self._find(new)
        if call is None or self._begins_another(call, new):
            if not (new.name or new.arguments or new.id):
                return ""
            new.name = new.name or (call.name if call else "")
            self._calls.append(new)
            return new.name + new.arguments
        name = "" if new.name == call.name else new.name
        call.name, call.id = call.name + name, call.id or new.id
        call.opaque |= new.opaque
        call.named_again = not new.arguments and (call.named_again or bool(new.name and call.arguments))
        if new.arguments.startswith("{") and call.arguments in ("{}", new.arguments) and call.whole:
            call.arguments = new.arguments  # A placeholder came first, or the whole comes again at the end.
        else:
            call.arguments += new.arguments
        return name + new.arguments

    def _find(self, new: Fragment) -> Fragment | None:
        same_index = [call for call in self._calls[-_INTERLEAVED:] if new.index in (None, call.index)]
        same_id = [call for call in same_index if new.id and call.id == new.id]
        if same_index:
            return (same_id or same_index)[-1]
        unfinished = self._calls and not (new.name or new.id) and not self._calls[-1].whole
        return self._calls[-1] if unfinished else None

    def _begins_another(self, call: Fragment, new: Fragment) -> bool:
        if new.name and new.id and call.id and new.id != call.id:
            return True
        if new.name and call.name and new.name != call.name:
            joined = call.name + new.name
            in_pieces = call.name not in self._offered or any(name.startswith(joined) for name in self._offered)
            return bool(call.arguments) or not in_pieces or new.name in self._offered
        if new.id and new.id == call.id and call.arguments in ("{}", new.arguments):
            return False
        return bool(new.name or call.named_again) and new.arguments.lstrip().startswith(("{", '"{')) and call.whole

    def calls(self, finished: bool) -> list[Call]:
        """In a reply that did not finish, the last call has no arguments until they are whole."""
        calls = []
        for call in self._calls:
            if not finished and call is self._calls[-1] and not call.whole:
                made = Call(name=call.name, arguments=None, unparsed=call.arguments)
            elif call.name or call.arguments:
                made = parse_call(call.name, join_surrogates(call.arguments))
            else:
                continue
            made.id, made.opaque = usable_id(call.id), call.opaque
            calls.append(made)
        return calls
