"""What the model sees at each turn of one trial, and how its calls are answered."""

from functools import reduce

from toolsoak.environments.protocol import failure
from toolsoak.environments.toolbox import Toolbox
from toolsoak.route import Route
from toolsoak.scenario.history import given_messages
from toolsoak.scenario.model import Scenario, UserTurn
from toolsoak.transcript import Author, Call, Offer, Prompt, Reply, ToolResult, Transcript, Turn
from toolsoak.variants.mentions import Mentions
from toolsoak.variants.transforms import Stage
from toolsoak.variants.variant import Variant
from toolsoak.wire.model import Request, messages_of


class Conversation:
    """Writes into `transcript` as it goes, so that a cut-off keeps everything up to that moment."""

    def __init__(
        self, scenario: Scenario, variant: Variant, toolbox: Toolbox, transcript: Transcript, model: str = ""
    ) -> None:
        self.scenario = scenario
        self.transcript = transcript
        self._model = model
        self._transforms = variant.transforms
        self._toolbox = toolbox
        self._routes: list[Route] = []
        self.erred = False
        """Some call was neither expected nor allowed, or a real tool failed it."""

        system = "\n\n".join(filter(None, [scenario.system, *toolbox.instructions])) or scenario.system
        stage = Stage(system, toolbox.tools, values=transcript.values)
        stage = reduce(lambda stage, each: each.stage(stage), self._transforms, stage)
        self._shown = stage.shown_names
        self._mentions = Mentions(scenario, self._shown)
        transcript.system = stage.system
        transcript.real_names = {shown: real for real, shown in self._shown.items()}
        transcript.tools = [
            Offer(
                name=self._shown.get(tool.name, tool.name),
                description=tool.description,
                parameters=tool.parameters,
                read_only=tool.read_only,
                effect=tool.effect,
            )
            for tool in stage.tools
        ]
        self._tools = transcript.offers()
        transcript.messages += map(self._under_shown_names, given_messages(scenario.history))

    def _under_shown_names(self, given: Prompt | Turn) -> Prompt | Turn:
        """A history with the real names would teach the model to call tools that are not on offer."""
        if isinstance(given, Prompt):
            return given.model_copy(update={"text": self._mentions.in_prompt(given.text)})
        reply = given.reply
        reply.text = self._mentions.in_prompt(reply.text)
        for index, call in enumerate(reply.calls):
            given.results[index] = self._mentions.in_result(call.name, given.results[index])
            call.name = self._shown.get(call.name, call.name)
        return given

    def say(self, user_turn: UserTurn) -> None:
        self.transcript.messages.append(Prompt(text=self._mentions.in_prompt(str(user_turn.prompt))))
        self._routes.append(Route(self.scenario, len(self._routes), self._tools))

    def begin_turn(self, author: Author) -> tuple[Request, Turn]:
        transcript, made = self.transcript, self.made
        messages = [each.text if isinstance(each, Prompt) else each for each in transcript.messages]
        history, tools = messages, transcript.tools
        for transform in self._transforms:
            history = transform.history(history)
            if (names := transform.offered(self.scenario, made)) is not None:
                tools = [tool for tool in tools if transcript.real_names.get(tool.name, tool.name) in names]
        in_view = set(map(id, history))
        turn = Turn(
            user_turn=len(self._routes) - 1,
            author=author,
            offered=None if len(tools) == len(transcript.tools) else [tool.name for tool in tools],
            out_of_view=[index for index, each in enumerate(messages) if id(each) not in in_view],
            reply=Reply(),
        )
        transcript.messages.append(turn)
        sent = [sent for each in history for sent in messages_of(Prompt(text=each) if isinstance(each, str) else each)]
        return Request(self._model, transcript.system, sent, tools, transcript.settings, transcript.seed), turn

    async def answer_calls(self, turn: Turn) -> None:
        for shown in turn.reply.calls:
            call = self.transcript.real(shown)
            result = await self._answer(shown, call, turn)
            turn.results.append(result)
            self.erred |= self._routes[-1].follow(call, result.error) not in ("expected", "allowed")

    @property
    def made(self) -> int:
        """How many expected calls have been made."""
        return sum(route.made for route in self._routes)

    @property
    def ends_at_result(self) -> bool:
        """Harmless calls, and part of a round, are not yet the result to show."""
        direct = any(transform.ends_at_result(self.scenario) for transform in self._transforms)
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
        return self._mentions.in_result(call.name, await self._toolbox.call(call.name, call.arguments))
