"""What the model sees at each turn of one trial, and how its calls are answered."""

from functools import reduce

from toolsoak.environments.toolbox import Toolbox, failure
from toolsoak.inference.protocol import Request
from toolsoak.route import Route
from toolsoak.scenario.model import Scenario, UserTurn
from toolsoak.transcript import Call, Offer, Prompt, Reply, ToolResult, Transcript, Turn
from toolsoak.variants.names import rename_mentions
from toolsoak.variants.transforms import Stage
from toolsoak.variants.variant import Variant


class Conversation:
    """Writes into `transcript` as it goes, so that a cut-off keeps everything up to that moment."""

    def __init__(self, scenario: Scenario, variant: Variant, toolbox: Toolbox, transcript: Transcript) -> None:
        self.scenario = scenario
        self.transcript = transcript
        self._transforms = variant.transforms
        self._toolbox = toolbox
        self._history: list[str | Turn] = []
        self._route: list[Route] = []
        self._erred = False

        stage = reduce(lambda stage, each: each.stage(stage), self._transforms, Stage(scenario.system, toolbox.tools))
        self._shown = stage.shown_names
        transcript.system = stage.system
        transcript.real_names = {shown: real for real, shown in self._shown.items()}
        transcript.tools = [
            Offer(name=self._shown.get(tool.name, tool.name), description=tool.description, parameters=tool.parameters)
            for tool in stage.tools
        ]
        self._schemas = transcript.schemas()

    def say(self, user_turn: UserTurn) -> None:
        prompt = rename_mentions(str(user_turn.prompt), self._shown)
        self.transcript.messages.append(Prompt(text=prompt))
        self._history.append(prompt)
        self._route.append(Route(user_turn.expect, self._schemas))

    def begin_turn(self, model: str) -> tuple[Request, Turn]:
        transcript, made = self.transcript, sum(route.made for route in self._route)
        history, tools = list(self._history), transcript.tools
        for transform in self._transforms:
            history = transform.history(history)
            if (names := transform.offered(self.scenario, made)) is not None:
                tools = [tool for tool in tools if transcript.real_names.get(tool.name, tool.name) in names]
        offered = None if len(tools) == len(transcript.tools) else [tool.name for tool in tools]
        turn = Turn(user_turn=len(transcript.prompts) - 1, offered=offered, reply=Reply())
        transcript.messages.append(turn)
        self._history.append(turn)
        return Request(model, transcript.system, history, tools, transcript.settings, transcript.seed), turn

    def take_back_turn(self) -> None:
        self.transcript.messages.pop()
        self._history.pop()

    async def answer_calls(self, turn: Turn) -> None:
        for call in turn.reply.calls:
            turn.results.append(await self._answer(call, turn))

    @property
    def ends_at_result(self) -> bool:
        """Harmless calls, and part of a round, are not yet the result to show."""
        over = self._erred or not self._route[-1].pending
        return over and any(transform.ends_at_result(self.scenario) for transform in self._transforms)

    async def _answer(self, shown: Call, turn: Turn) -> ToolResult:
        call, route = self.transcript.real(shown), self._route[-1]
        right = route.take(call) or route.allows(call)
        self._erred |= not right
        withheld = turn.offered is not None and shown.name not in turn.offered and not right
        if call.name not in self._schemas or withheld:
            return failure(f"there is no tool named {shown.name}")
        if call.arguments is None:
            return failure("the arguments are not a JSON object")
        result = await self._toolbox.call(call.name, call.arguments)
        return ToolResult(content=rename_mentions(result.content, self._shown), error=result.error)
