"""Asking a model the yes-or-no questions of `checks/judge.py`."""

import asyncio
import re

from toolsoak.checks.judge import INSTRUCTIONS, OBSERVATION, Answer, Judgement, prompt_for, questions
from toolsoak.checks.trial import read_trial
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.values import bind
from toolsoak.servers.protocol import FaultError, Server
from toolsoak.settings import DEFAULT_CONTEXT, Settings
from toolsoak.text import excerpt
from toolsoak.transcript import Fault, Identity, Reply, Transcript
from toolsoak.wire.model import Message, Request

_SECONDS_PER_QUESTION = 600
_TOKENS, _TOKENS_WITH_THINKING = 4, 2_048


class Judge:
    def __init__(self, server: Server, model: str) -> None:
        self.server, self._model = server, model
        self._thinks = False

    async def load(self) -> str:
        """Make it ready, and give the identity under which its answers are stored."""
        return _name_of(await self.server.load(self._model, DEFAULT_CONTEXT))

    async def read(self, scenario: Scenario, transcript: Transcript) -> None:
        """Add what is missing to the transcript's observations. Raises FaultError, and keeps the answers so far."""
        trial = read_trial(bind(scenario, transcript.values), transcript)
        identity, judgement = await self.server.load(self._model, DEFAULT_CONTEXT), Judgement.of(transcript)
        judgement.judge = name = _name_of(identity)
        try:
            for question in questions(trial):
                if (yes := judgement.answer_to(question)) is None:
                    yes = await self._ask(prompt_for(trial, question), identity)
                    turn = question.about.after.turn
                    judgement.answers.append(
                        Answer(judge=name, turn=turn, kind=question.kind, text=question.text, yes=yes)
                    )
                if not yes:
                    return
        finally:
            transcript.observations = transcript.observations | {OBSERVATION: judgement.model_dump()}

    async def _ask(self, prompt: str, identity: Identity) -> bool:
        thinks = self._thinks or identity.thinks
        reply = await self._reply(prompt, identity, _TOKENS_WITH_THINKING if thinks else _TOKENS)
        if word := re.match(r"\W*(?:answer\W+)?(yes|no)\b", reply.text, re.IGNORECASE):
            return word[1].lower() == "yes"
        if not thinks and not reply.text.strip():  # most servers do not say that a model thinks
            self._thinks = True
            return await self._ask(prompt, identity)
        raise FaultError(Fault(kind="permanent", message=f'It said "{excerpt(reply.text, 40)}", not yes or no.'))

    async def _reply(self, prompt: str, identity: Identity, tokens: int) -> Reply:
        settings = Settings(
            temperature=0,
            max_tokens=tokens,
            max_bytes=64 * _TOKENS_WITH_THINKING,
            context=identity.context,
            time_limit=_SECONDS_PER_QUESTION,
            max_turns=1,
            raw_tokens=False,
        )
        asked, reply = [Message("user", prompt)], Reply()
        try:
            async with asyncio.timeout(settings.time_limit):
                await self.server.chat(Request(self._model, INSTRUCTIONS, asked, [], settings, 1), reply)
        except TimeoutError:
            raise FaultError(Fault(kind="transient", message=f"No answer within {settings.time_limit:g} s.")) from None
        if reply.fault:
            raise FaultError(reply.fault)
        return reply


def _name_of(identity: Identity) -> str:
    weights = (identity.model_digest or "").removeprefix("sha256:")[:12] or identity.quantization
    return excerpt(f"{identity.served_model} ({weights})" if weights else identity.served_model, 300)
