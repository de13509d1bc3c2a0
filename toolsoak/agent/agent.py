"""One trial of a model: load it, open its environments, hold the conversation, and observe what is left."""

import logging
from dataclasses import dataclass, field
from functools import cached_property, partial

from toolsoak.agent.conversation import Conversation
from toolsoak.agent.loop import Clock, LostWatch, Stop, converse
from toolsoak.agent.policy import ChatServer, Model, Policy
from toolsoak.agent.probe import Probe
from toolsoak.environments.toolbox import Environments, Toolbox
from toolsoak.errors import describe_bug
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.values import bind, draw
from toolsoak.servers.protocol import FaultError
from toolsoak.settings import Overrides
from toolsoak.transcript import Fault, Transcript, Turn
from toolsoak.trial_settings import resolve_settings
from toolsoak.variants.variant import Variant
from toolsoak.wire.faults import refuses_tools

_WITHOUT = {"temperature": ("temperature", None), "logprobs": ("raw_tokens", False)}


@dataclass(frozen=True)
class Task:
    scenario: Scenario
    model: str
    """The server's own name for it."""
    variant: Variant
    overrides: Overrides
    seed: int
    probe_step: int | None = None
    clock: Clock = field(default_factory=Clock)
    defaults: Overrides = field(default_factory=Overrides)
    """Those that the sweep was stored with. Even a scenario's own settings beat them."""

    @cached_property
    def chosen(self) -> Overrides:
        return self.variant.choose(self.scenario, self.overrides).over(self.defaults)

    @property
    def under_test(self) -> frozenset[str]:
        """The sweep's token cap is only a limit of the test. A scenario's or a variant's is what an agent sends."""
        chosen = self.variant.choose(self.scenario, self.overrides).model_dump(exclude_none=True)
        only_a_limit = self.overrides.max_tokens and not self.variant.overrides.max_tokens
        return frozenset(chosen.keys() - {"max_tokens"} if only_a_limit else chosen)


class Agent:
    """Runs trials on one server, any number at once. Keep it across trials, and close it."""

    def __init__(self, server: ChatServer) -> None:
        self._server = server
        self._environments = Environments()
        self._thinkers: set[str] = set()

    async def aclose(self) -> None:
        await self._environments.aclose()

    async def run(self, task: Task) -> Transcript:
        """Whatever goes wrong, toolsoak's own faults included, ends up in the transcript and is never raised."""
        settings = resolve_settings(task.scenario, task.chosen, None)
        transcript = Transcript(
            identity=None, settings=settings, seed=task.seed, variant=task.variant.name, probe_step=task.probe_step
        )
        try:
            await self._run(task, transcript)
        except FaultError as error:
            transcript.ending, transcript.fault = "fault", error.fault
        except Exception as error:
            logging.getLogger(__name__).debug("The loop failed.", exc_info=True)
            transcript.ending, transcript.fault = "fault", Fault(kind="toolsoak", message=describe_bug(error))
        return transcript

    async def _run(self, task: Task, transcript: Transcript) -> None:
        transcript.values, chosen = draw(task.scenario, task.seed), task.chosen
        scenario = bind(task.scenario, transcript.values)
        identity = transcript.identity = await self._server.load(task.model, chosen.context)
        transcript.settings = resolve_settings(scenario, chosen, identity, task.model in self._thinkers)
        model = Model(self._server, task.under_test)
        async with self._environments.open(scenario, require_undone=True) as toolbox:
            conversation = Conversation(scenario, task.variant, toolbox, transcript, task.model)
            policy, stop = _how_to_run(task, conversation, toolbox, model)
            try:
                ask_again = partial(self._raise_cap_for_thinking, task, transcript)
                await converse(conversation, policy, ask_again, stop, task.clock)
            finally:
                _note_refused_settings(transcript)
            if any(refuses_tools(turn.reply.fault) for turn in transcript.turns[:1]):  # whatever its listing says
                transcript.identity = identity.model_copy(update={"supports_tools": False})
            transcript.observations |= await toolbox.observe()

    def _raise_cap_for_thinking(self, task: Task, transcript: Transcript, turn: Turn) -> bool:
        """Most servers do not say that a model thinks. Returns whether the lower default cap cut this reply."""
        if not turn.reply.thinking.strip():
            return False
        self._thinkers.add(task.model)
        before = transcript.settings
        transcript.settings = resolve_settings(task.scenario, task.chosen, transcript.identity, thinks=True)
        return turn.reply.end == "tokens" and transcript.settings.max_tokens > before.max_tokens


def _note_refused_settings(transcript: Transcript) -> None:
    if left_out := {name for turn in transcript.turns for name in turn.reply.left_out}:
        in_effect = [changed for name, changed in _WITHOUT.items() if name in left_out]
        transcript.settings = transcript.settings.model_copy(update=dict(in_effect, left_out=sorted(left_out)))


def _how_to_run(task: Task, conversation: Conversation, toolbox: Toolbox, model: Model) -> tuple[Policy, Stop]:
    if task.probe_step:
        probe = Probe(conversation, toolbox.tools, task.probe_step, model)
        return probe, probe.stop
    return model, (lambda turn: None) if task.chosen.stop_lost is False else LostWatch(conversation)
