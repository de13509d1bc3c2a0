"""Getting a yes or a no from a model, whether or not it thinks, and however long the prompt."""

import asyncio
import re
import time
from contextlib import suppress

from toolsoak.judge.prompts import TEST_PROMPT, Prompt
from toolsoak.servers.protocol import FaultError, Server
from toolsoak.settings import Settings
from toolsoak.text import excerpt
from toolsoak.transcript import Fault, Identity, Reply
from toolsoak.wire.model import Message, Request

_SECONDS_PER_REPLY = 600
# Identical trials come in a row, and each would ask again what the judge could not answer.
_SECONDS_BEFORE_ASKING_AGAIN = 60
_WORD_TOKENS, _SENTENCE_TOKENS, _THINKING_TOKENS, _MOST_TOKENS = 4, 256, 8_192, 32_768
_BYTES_PER_TOKEN = 2.5  # on the safe side, for JSON and for other scripts
_FIRST_CONTEXT = 16_384
_FIRST_WORD = re.compile(r"\W*(?:answer\W+)?(yes|no)\b", re.IGNORECASE)
_LAST_WORD = re.compile(r"(?:\n|answer(?: is)?)\W{0,20}(yes|no)\W{0,20}\Z", re.IGNORECASE)


class Judge:
    def __init__(self, server: Server, model: str) -> None:
        self.server, self._model = server, model
        self._context = _FIRST_CONTEXT
        """It only grows, since Ollama loads the model anew for each change."""
        self._thinks: bool | None = None
        """Unknown until it has finished a reply. A template may open the thinking itself, so a start does not tell."""
        self._is_answering = False
        self._unanswered: dict[str, tuple[float, Fault]] = {}

    async def load(self) -> str:
        """Make it ready, and give the identity under which its answers are stored."""
        identity = await self.server.load(self._model, self._context)
        weights = (identity.model_digest or "").removeprefix("sha256:")[:12] or identity.quantization
        return excerpt(f"{identity.served_model} ({weights})" if weights else identity.served_model, 300)

    async def check(self) -> None:
        """Raises FaultError unless it answers. That costs a request only if its last one failed, or it has had none."""
        if not self._is_answering:
            await self.ask(TEST_PROMPT)

    async def ask(self, prompt: Prompt) -> bool:
        """Raises FaultError."""
        self._is_answering = False
        self._unanswered = {key: each for key, each in self._unanswered.items() if each[0] > time.monotonic()}
        if prompt.key in self._unanswered:
            raise FaultError(self._unanswered[prompt.key][1])
        try:
            yes = await self._ask(prompt)
        except FaultError as error:
            if error.fault.kind != "transient":
                self._unanswered[prompt.key] = time.monotonic() + _SECONDS_BEFORE_ASKING_AGAIN, error.fault
            raise
        self._is_answering = True
        return yes

    async def _ask(self, prompt: Prompt) -> bool:
        needed = int(len((prompt.instructions + prompt.text).encode(errors="replace")) / _BYTES_PER_TOKEN) + 100
        while self._context < needed + _THINKING_TOKENS:
            self._context *= 2
        identity = await self.server.load(self._model, self._context)
        if identity.context and needed / 2 > identity.context:  # some servers would cut the prompt in silence
            message = f"The conversation does not fit its context of {identity.context:,} tokens."
            raise FaultError(Fault(kind="context_overflow", message=message))
        if self._thinks is False:
            reply = await self._reply(prompt, identity, _WORD_TOKENS)
            if word := _FIRST_WORD.match(reply.text):
                return word[1].lower() == "yes"
            if reply.end == "stop":
                return _yes_or_no(reply)
        room = identity.context - needed if identity.context else _THINKING_TOKENS
        reply = await self._reply(prompt, identity, max(_SENTENCE_TOKENS, min(room, _MOST_TOKENS)))
        if reply.end == "stop":
            self._thinks = self._thinks or bool(reply.thinking) or not _FIRST_WORD.match(reply.text)
        elif (without := await self._reply(prompt, identity, _SENTENCE_TOKENS, think=False)).end == "stop":
            reply = without
        return _yes_or_no(reply)

    async def _reply(self, prompt: Prompt, identity: Identity, tokens: int, *, think: bool | None = None) -> Reply:
        """It may be cut short, by its tokens, its time or the context."""
        settings = Settings(
            temperature=0,
            think=think,
            max_tokens=tokens,
            max_bytes=64 * _MOST_TOKENS,
            context=identity.context,
            time_limit=_SECONDS_PER_REPLY,
            max_turns=1,
            raw_tokens=False,
        )
        asked, reply = [Message("user", prompt.text)], Reply()
        with suppress(TimeoutError):
            async with asyncio.timeout(settings.time_limit):
                await self.server.chat(Request(self._model, prompt.instructions, asked, [], settings, 1), reply)
        if reply.end is None and reply.first_token_seconds is None:
            raise FaultError(Fault(kind="transient", message=f"No answer within {settings.time_limit:g} s."))
        if reply.fault and reply.fault.kind not in ("context_overflow", "repetition"):
            raise FaultError(reply.fault)
        return reply


def _yes_or_no(reply: Reply) -> bool:
    """A reply that was cut may be thinking that starts with "No, wait"."""
    if reply.end == "stop" and (word := _LAST_WORD.search(reply.text) or _FIRST_WORD.match(reply.text)):
        return word[1].lower() == "yes"
    said = f'It said "{excerpt(reply.text, 40)}", not yes or no.' if reply.end == "stop" else "Its reply never ended."
    raise FaultError(reply.fault or Fault(kind="permanent", message=said))
