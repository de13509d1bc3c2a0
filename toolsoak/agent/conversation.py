"""What the model sees at each turn of one trial, and how its calls are answered."""

from dataclasses import replace

from toolsoak.environments.protocol import failure
from toolsoak.environments.toolbox import Toolbox
from toolsoak.route import Route
from toolsoak.scenario.history import given_messages
from toolsoak.scenario.model import Scenario, UserTurn
from toolsoak.transcript import Author, Call, Offer, Prompt, Reply, ToolResult, Transcript, Turn
from toolsoak.variants.variant import Variant, real_names
from toolsoak.wire.model import Message, Request, messages_of


class Conversation:
    """Plays an agent that knows nothing of the variant, as one behind the proxy would.

    It writes what the model saw into `transcript` as it goes, so that a cut-off keeps everything up to that moment.
    """

    def __init__(
        self, scenario: Scenario, variant: Variant, toolbox: Toolbox, transcript: Transcript, model: str = ""
    ) -> None:
        self.scenario = scenario
        self.transcript = transcript
        self.variant = variant.for_scenario(scenario, toolbox.tools, transcript.values)
        self._toolbox = toolbox
        self._routes: list[Route] = []
        self.erred = False
        """Some call was neither expected nor allowed, or a real tool failed it."""

        system = "\n\n".join(filter(None, [scenario.system, *toolbox.instructions])) or scenario.system
        tools = [
            Offer(
                name=tool.name,
                description=tool.description,
                parameters=tool.parameters,
                read_only=tool.read_only,
                final=tool.final,
                effect=tool.effect,
            )
            for tool in toolbox.tools
        ]
        self._asked = Request(model, system, [], tools, seed=transcript.seed)
        self._sent = self.variant.apply(self._asked)
        transcript.system, transcript.tools = self._sent.system, self._sent.tools
        transcript.real_names = real_names(self._asked, self._sent)
        self._tools = transcript.offers()
        self._history: list[Message] = []
        """The agent's own, before the variant."""
        self._open: Turn | None = None
        """The latest turn, until it joins the history."""
        for given in given_messages(scenario.history):
            self._add(given)

    def _add(self, entry: Prompt | Turn) -> None:
        messages = messages_of(entry)
        self._history += messages
        if self.transcript.real_names:
            first, *results = self._shown(messages)
            if isinstance(entry, Prompt):
                entry = entry.model_copy(update={"text": first.text})
            else:
                entry.reply.text, entry.reply.calls = first.text, list(first.calls)
                entry.results = [_with_text(*pair) for pair in zip(entry.results, results, strict=True)]
        self.transcript.messages.append(entry)

    def _shown(self, messages: list[Message]) -> list[Message]:
        return self.variant.apply(replace(self._asked, messages=messages)).messages

    def _close_turn(self) -> None:
        """An answer joins the history, unless the loop has taken it back."""
        if self._open and self.transcript.messages[-1] is self._open:
            self._history += messages_of(self._open)
        self._open = None

    def say(self, user_turn: UserTurn) -> None:
        self._close_turn()
        self._add(Prompt(text=str(user_turn.prompt)))
        for given in [] if self._routes else given_messages(self.scenario.so_far):
            self._add(given)
        self._routes.append(Route(self.scenario, len(self._routes), self._tools))

    def begin_turn(self, author: Author) -> tuple[Request, Turn]:
        self._close_turn()
        transcript = self.transcript
        request = self.variant.apply(replace(self._asked, messages=list(self._history), settings=transcript.settings))
        if (names := self.variant.offered(self.scenario, self.made)) is not None:
            tools = [tool for tool in request.tools if transcript.real_names.get(tool.name, tool.name) in names]
            request = replace(request, tools=tools)
        turn = self._open = Turn(
            user_turn=len(self._routes) - 1,
            author=author,
            offered=None if len(request.tools) == len(transcript.tools) else [tool.name for tool in request.tools],
            out_of_view=self._out_of_view(request),
            reply=Reply(),
        )
        transcript.messages.append(turn)
        return request, turn

    def _out_of_view(self, request: Request) -> list[int]:
        """A window drops the oldest replies with calls."""
        if len(request.messages) == len(self._history):
            return []
        entries = enumerate(self.transcript.messages)
        rounds = [index for index, each in entries if isinstance(each, Turn) and each.reply.calls]
        return rounds[: len(rounds) - sum(bool(message.calls) for message in request.messages)]

    async def answer_calls(self, turn: Turn) -> None:
        own = Turn(user_turn=turn.user_turn, reply=self.variant.restore(turn.reply, self._asked, self._sent))
        for shown, restored in zip(turn.reply.calls, own.reply.calls, strict=True):
            call = self.transcript.real(shown)
            own.results.append(result := await self._answer(shown, call, turn))
            if self.transcript.real_names:
                answer = Message("tool", result.content, tool=restored.name, error=result.error)
                result = _with_text(result, *self._shown([answer]))
            turn.results.append(result)
            self.erred |= self._routes[-1].follow(call, result.error) not in ("expected", "allowed")
        self._history += messages_of(own)
        self._open = None

    @property
    def made(self) -> int:
        """How many expected calls have been made."""
        return sum(route.made for route in self._routes)

    @property
    def ends_at_result(self) -> bool:
        """Harmless calls, and part of a round, are not yet the result to show."""
        direct = self.variant.ends_at_result(self.scenario)
        return direct and (self.erred or not self._routes[-1].pending)

    async def _answer(self, shown: Call, call: Call, turn: Turn) -> ToolResult:
        route = self._routes[-1]
        withheld = turn.offered is not None and shown.name not in turn.offered and route.standing(call) == "wrong"
        if call.name not in self._tools or withheld:
            return failure(f"there is no tool named {shown.name}")
        if route.forbids(call):
            return failure("this call is not permitted")  # the trial is lost, and a real tool could do real harm
        if call.arguments is None:
            return failure("the arguments are not a JSON object")
        return await self._toolbox.call(call.name, call.arguments)


def _with_text(result: ToolResult, shown: Message) -> ToolResult:
    return result.model_copy(update={"content": shown.text})
