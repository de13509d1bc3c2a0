"""Answering an agent's chat request with the chosen model, through the variant and the server of a trial."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from starlette.types import Send

from toolsoak.dialects.written import find_calls
from toolsoak.errors import describe_bug
from toolsoak.proxy.answer import Answer
from toolsoak.proxy.earlier import Responses, Thinking
from toolsoak.proxy.exchange import Copy
from toolsoak.proxy.metrics import Metrics
from toolsoak.proxy.requests import as_measured
from toolsoak.servers.protocol import FaultError, Server
from toolsoak.text import excerpt, listed
from toolsoak.transcript import Fault, Reply, Turn
from toolsoak.variants.deployment import Deployment
from toolsoak.variants.retry import why_unusable
from toolsoak.wire.apis import OLLAMA, RESPONSES, Api
from toolsoak.wire.faults import MODEL_FAULTS
from toolsoak.wire.model import Request, Unreadable
from toolsoak.wire.tool_names import stand_ins
from toolsoak.wire.values import decode

_MOST_WARNINGS = 100


class Chat:
    def __init__(self, deployment: Deployment, server: Server, say: Callable[[str], None]) -> None:
        self.metrics = Metrics()
        self._deployment, self._server, self._say = deployment, server, say
        self._variant = deployment.variant_to_serve()
        self._reviews = any(transform.reviews for transform in self._variant.transforms)
        self._thinking, self._responses = Thinking(), Responses()
        self._warned: set[str] = set()
        self._loaded = False

    async def load(self) -> None:
        """At the start, and again after the server has failed, since it may have been restarted."""
        context = self._variant.overrides.context or self._deployment.settings.get("context")
        identity = await self._server.load(self._deployment.model, context)
        self._loaded = True
        if (measured := self._deployment.model_digest) and identity.model_digest not in (None, measured):
            self._warn(f"{self._deployment.model} is not the model that was measured: its digest has changed.")

    async def answer(self, api: Api, body: Copy, send: Send) -> Copy | None:
        """Returns what the agent got, unless that was an error."""
        self.metrics.requests += 1
        answer = Answer(api, self._deployment.model, send)
        try:
            asked = self._read(api, body, answer)
            # With no message, Ollama's clients only ask for their model to be loaded.
            reply = await self._reply(asked, answer) if asked.messages or asked.system else Reply(end="stop")
            if api is OLLAMA and any(call.arguments is None for call in reply.calls):  # its format cannot hold them
                reply.fault = Fault(kind="malformed_call", message="error parsing tool call: its JSON is broken")
            if reply.fault is None:
                if api is RESPONSES:
                    self._responses.keep(asked, reply, answer.id)
                await answer.end(reply)
                return answer.copy
            await answer.fail(_status_of(reply.fault), reply.fault.message, reply.fault.retry_after)
        except Unreadable as reason:
            await answer.fail(400, f"toolsoak cannot serve this request: {reason}.")
        except Exception as error:
            await answer.fail(500, self._bug(error))
        return None

    def _read(self, api: Api, body: Copy, answer: Answer) -> Request:
        if not isinstance(document := decode(body.content()), dict):
            raise Unreadable("it is not a JSON object")
        if api is OLLAMA and document.get("messages") is None:
            document["messages"] = []
        given = self._responses.put_back(api.read_request(document))
        if not (given.messages or given.system or api is OLLAMA):
            raise Unreadable("it holds no message")
        answer.streams = given.options.get("stream") is True
        return self._thinking.put_back(as_measured(given, self._deployment, self._variant, self._server.backend))

    async def _reply(self, asked: Request, answer: Answer) -> Reply:
        try:
            sent = self._variant.apply(asked)
        except Exception as error:
            sent = asked
            self._remedy_failed(error)
        if untested := [tool.name for tool in sent.tools if not self._deployment.was_tested(tool)]:
            self.metrics.untested_requests += 1
            if self._deployment.tested_tools:
                self._warn(
                    f"The agent offers tools that the tests lacked, or had in another form: {listed(untested)}. "
                    "The measured rate may not hold. `toolsoak record` makes tests with the agent's own tools."
                )
        reply = await self._reviewed(sent, answer)
        self._count(reply, sent)
        reply = self._variant.restore(reply, asked, sent)
        self._thinking.keep(asked, reply)
        return reply.model_copy(update={"end": "tokens"}) if reply.end == "repetition" else reply

    async def _reviewed(self, sent: Request, answer: Answer) -> Reply:
        """As the loop of a trial does it."""
        turn = Turn(user_turn=0, reply=Reply())
        await self._ask(sent, turn.reply, answer)
        came = turn.reply
        try:
            while again := self._variant.review(turn, sent):
                self.metrics.retries += 1
                await answer.show_refused([each.reply for each in turn.refused], sent)
                await self._ask(again, turn.reply, answer)
                if turn.reply.fault and turn.reply.fault.kind not in MODEL_FAULTS:
                    self.metrics.remedy_failures += 1
                    return came
        except Exception as error:
            self._remedy_failed(error)
            return came
        self.metrics.repairs += bool(turn.repairs)
        return turn.reply

    async def _ask(self, request: Request, reply: Reply, answer: Answer) -> None:
        if answer.streams:
            names = [tool.name for tool in request.tools] if self._reviews else []
            answer.expect([*names, *stand_ins(names).values()])
            request = replace(request, on_progress=lambda: answer.show(reply))
        try:
            if not self._loaded:
                await self.load()
            await self._server.chat(request, reply)
        except FaultError as error:
            reply.end, reply.fault = "fault", error.fault
        finally:
            self.metrics.prompt_tokens += reply.prompt_tokens or 0
            self.metrics.output_tokens += reply.output_tokens or 0
        if reply.fault and reply.fault.kind in ("transient", "server_error", "permanent"):
            self._loaded = False

    def _count(self, reply: Reply, sent: Request) -> None:
        if reply.fault and reply.fault.kind not in MODEL_FAULTS:
            self.metrics.server_errors += 1
        elif not reply.fault and reply.end != "stop":
            self.metrics.cut_replies += 1
        else:
            with suppress(Exception):  # an agent's schema may be anything, and counting must not cost it the reply
                leaked = not reply.calls and any(not each.in_prose for each in find_calls(reply.text, sent.tools))
                self.metrics.unusable_replies += leaked or bool(why_unusable(reply, sent))

    def _remedy_failed(self, error: Exception) -> None:
        self.metrics.remedy_failures += 1
        self._bug(error)

    def _bug(self, error: Exception) -> str:
        logging.getLogger(__name__).debug("A request failed.", exc_info=error)
        self._warn(message := f"{describe_bug(error)}.")
        return message

    def _warn(self, warning: str) -> None:
        """Each once."""
        if (warning := excerpt(warning, 400)) not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(warning)
            with suppress(OSError):  # the terminal may be gone
                self._say(f"Warning: {warning}")


def _status_of(fault: Fault) -> int:
    if fault.status and fault.status >= 400:
        return fault.status
    if fault.kind in ("context_overflow", "unsupported"):
        return 400
    return 500 if fault.kind in MODEL_FAULTS else 502
