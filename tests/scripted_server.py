"""An inference server that does as a script says, on a free loopback port.

    from tests.scripted_server import Model, ScriptedServer, call, delay, fail, silent, think

    def script(request):
        if request.model == "stuck":
            return [think("Let me see"), silent()]
        if not request.results:
            return [delay(0.1), call("web_search", query="cats")]
        return f"I found {request.results[-1]}"

    with ScriptedServer(script, models=["good", "stuck", Model("plain", tools=False)]) as server:
        server.url          # Ollama's API
        server.url + "/v1"  # OpenAI's
        server.requests, server.loads, server.probes, server.closed, server.busy_seconds

A script gets a `Request`, on the connection's own thread, and returns a step or any nesting of lists and generators of
steps (see scripted_steps.py). Fixed steps may stand in for the function. The reply ends after the last step, or at the
request's token cap. Loads and one-token probes never reach the script. `stop()` and `start()` keep the port.
`server.script`, `server.probe`, `server.version` and `server.models` (by name) may be changed while it runs;
`server.probe = silent()` is a server that hangs, and `server.outage = fail(...)` one that fails every path.
"""

import hashlib
import json
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass

from tests.scripted_steps import (
    call,
    delay,
    die,
    drip,
    fail,
    finish,
    flatten,
    flood,
    ignore_cap,
    prefill,
    raw,
    repeat,
    say,
    silent,
    think,
    wire,
)
from tests.scripted_wire import OllamaWire, OpenAIWire

__all__ = ["Model", "Request", "ScriptedServer", "call", "delay", "die", "drip", "fail", "finish", "flood"]
__all__ += ["Parallel", "ignore_cap", "prefill", "raw", "repeat", "say", "silent", "think", "wire"]


@dataclass
class Model:
    name: str
    digest: str | None = None
    parameters: int = 1_000_000_000
    size: int = 1_000_000_000
    vram: int | None = None
    """All of `size`, unless given."""
    context: int = 32_768
    tools: bool = True
    thinks: bool = False
    embedding: bool = False
    load_error: str | None = None

    def listing(self):
        name = self.name if ":" in self.name else f"{self.name}:latest"
        digest = self.digest or hashlib.sha256(self.name.encode()).hexdigest()
        details = {"quantization_level": "Q4_K_M"}
        return {"name": name, "model": name, "digest": digest, "size": self.size, "details": details}

    def shown(self):
        able = {"embedding" if self.embedding else "completion": True, "tools": self.tools, "thinking": self.thinks}
        info = {"general.architecture": "llama", "llama.context_length": self.context}
        info["general.parameter_count"] = self.parameters
        return {"capabilities": [name for name in able if able[name]], "model_info": info}


class Request:
    """One chat request, the same on either protocol. `calls` and `results` are those in view, in order."""

    def __init__(self, protocol, body, headers):
        self.protocol, self.body, self.headers = protocol, body, headers
        options = body.get("options", body)
        self.model = body["model"].removesuffix(":latest")
        self.seed, self.temperature = options.get("seed"), options.get("temperature")
        self.max_tokens = options.get("num_predict") or options.get("max_tokens")
        self.context = options.get("num_ctx")
        self.offers = {tool["function"]["name"]: tool["function"] for tool in body.get("tools") or []}
        self.tools = list(self.offers)
        self.history = body.get("messages") or []
        self.system = next(iter(self._said("system")), None)
        self.prompts, self.results = self._said("user"), self._said("tool")
        self.prompt = self.prompts[-1] if self.prompts else None

    def _said(self, role):
        return [message["content"] for message in self.history if message["role"] == role]

    @property
    def calls(self):
        """Pairs of name and arguments."""
        made = [entry["function"] for message in self.history for entry in message.get("tool_calls") or []]
        decode = json.loads if self.protocol == "openai" else dict
        return [(function["name"], decode(function["arguments"])) for function in made]


class Parallel:
    """A script for a server that works on `count` requests at once, `seconds` on each, and queues the rest."""

    def __init__(self, count, seconds, script):
        self._queues, self._lock = [[0] for _ in range(count)], threading.Lock()
        self._seconds, self._script = seconds, script

    def __call__(self, request):
        with self._lock:
            queue = min(self._queues, key=max)
            queue.append(done := max(*queue, time.monotonic()) + self._seconds)
        try:
            yield delay(done - time.monotonic())
        finally:  # also when the client hangs up
            with self._lock:
                queue.remove(done)
        yield self._script(request)


class ScriptedServer:
    """`pages` answers paths with JSON, or a function of the body, to pass for another server. `ollama=False` hides
    Ollama's API. `pullable` models can be fetched. `record=False` keeps no requests, for long runs.
    """

    def __init__(self, script="Hello.", models=("model",), *, load_seconds=0, pullable=(), record=True, **disguise):
        self.script, self.probe, self.load_seconds, self.record = script, "ok", load_seconds, record
        self.models, self.pullable = _by_name(models), _by_name(pullable)
        self.version, self.ollama = disguise.pop("version", "0.24.0"), disguise.pop("ollama", True)
        self.pages, self.port = disguise.pop("pages", {}), disguise.pop("port", 0)
        assert not disguise, disguise
        self.requests, self.probes, self.loads, self.paths = [], [], [], []
        self.outage = None
        self.closed = []
        """The time.monotonic() of each hang-up in the middle of a reply."""
        self.served = self.active = self.most_active = 0
        self.busy_seconds = 0.0
        """How long at least one scripted reply was under way, between `first_busy` and `last_busy`."""
        self.first_busy = self.last_busy = self.resident = self._listener = None
        self._lock, self._loading, self._connections, self._free_at = threading.Lock(), threading.Lock(), set(), 0

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self):
        self._listener = _Listener(("127.0.0.1", self.port), _Connection)
        self._listener.owner, self.port = self, self._listener.server_address[1]
        threading.Thread(target=self._listener.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def stop(self):
        """Refuse new connections, drop the open ones, and forget the loaded model."""
        listener, self._listener, self.resident = self._listener, None, None
        if listener:
            listener.shutdown()
            listener.server_close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    __enter__ = start

    def __exit__(self, *_):
        self.stop()

    def page(self, path, body):
        if path in self.pages:
            return self.pages[path](body) if callable(self.pages[path]) else self.pages[path]
        if path == "/v1/models":
            return {"object": "list", "data": [{"id": name, "object": "model"} for name in self.models]}
        name = body.get("model", "").removesuffix(":latest")
        match path if self.ollama else None:
            case "/api/version":
                return {"version": self.version}
            case "/api/tags":
                return {"models": [model.listing() for model in self.models.values()]}
            case "/api/ps":
                return {"models": [self.resident] if self.resident else []}
            case "/api/show" if name in self.models:
                return self.models[name].shown()
            case "/api/pull" if name in self.pullable:
                self.models[name] = self.pullable[name]
                return {"status": "success"}
        return None

    def steps(self, request):
        model = self.models.get(request.model)
        if model is None:
            yield fail(404, f"model '{request.model}' not found")
        elif model.load_error:
            yield fail(500, model.load_error)
        elif request.tools and not model.tools:
            yield fail(400, f"registry.ollama.ai/library/{request.model} does not support tools")
        elif request.body.get("think") and not model.thinks:
            yield fail(400, f'"{request.model}" does not support thinking')
        else:
            if (wait := self._free_at - time.monotonic()) > 0:
                yield delay(wait)
            self._load(model, request.context)
            if request.max_tokens == 1 and (request.prompt or "").startswith("ping"):
                self.probes.append(request)
                yield self.probe(request) if callable(self.probe) else self.probe
            elif request.history:
                self.requests += [request] * self.record
                yield self.script(request) if callable(self.script) else self.script

    def _load(self, model, context):
        wanted = model.listing() | {"context_length": min(context or 4096, model.context)}
        wanted["size_vram"] = model.size if model.vram is None else model.vram
        with self._loading:
            if self.resident != wanted:
                time.sleep(self.load_seconds)
                self.loads.append(model.name)
                self.resident = wanted

    @contextmanager
    def busy(self):
        with self._lock:
            if not self.active:
                self._since = time.monotonic()
                self.first_busy = self.first_busy or self._since
            self.active += 1
            self.served += 1
            self.most_active = max(self.most_active, self.active)
        try:
            yield
        finally:
            with self._lock:
                self.active -= 1
                if not self.active:
                    self.last_busy = time.monotonic()
                    self.busy_seconds += self.last_busy - self._since


def _by_name(models):
    models = [Model(model) if isinstance(model, str) else model for model in models]
    return {model.name.removesuffix(":latest"): model for model in models}


class _Listener(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 128


class _Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.owner = self.server.owner
        self.owner._connections.add(self.connection)
        with suppress(OSError):
            while self.owner._listener is self.server and (line := self.rfile.readline()):
                pairs = (header.decode().partition(":") for header in iter(lambda: self.rfile.readline().strip(), b""))
                headers = {name.lower(): value.strip() for name, _, value in pairs}
                body = self.rfile.read(int(headers.get("content-length", 0)))
                self.begun = False
                self.route(line.split()[1].decode(), json.loads(body or b"{}"), headers, len(body) // 4)
        self.owner._connections.discard(self.connection)

    def route(self, path, body, headers, prompt_tokens):
        self.owner.paths += [path] * self.owner.record
        protocol = {"/v1/chat/completions": "openai", "/api/chat": self.owner.ollama and "ollama"}.get(path)
        if outage := self.owner.outage:
            self.send(json.dumps({"error": {"message": outage.value}}).encode(), outage.detail[0])
            return
        if not protocol:
            page = self.owner.page(path, body)
            self.send(
                json.dumps({"error": "not found"} if page is None else page).encode(), 404 if page is None else 200
            )
            return
        request = Request(protocol, body, headers)
        self.wire = (OllamaWire if protocol == "ollama" else OpenAIWire)(request)
        try:
            with self.owner.busy() if request.history and request.prompts != ["ping"] else nullcontext():
                self.play(flatten(self.owner.steps(request)), request.max_tokens, prompt_tokens)
        except OSError as error:
            if not isinstance(error, _DiedError):
                self.owner.closed.append(time.monotonic())
            raise

    def play(self, steps, cap, prompt_tokens):
        tokens, reason = 0, "stop"
        for step in steps:
            match step.kind:
                case "delay":
                    self.wait(step.value)
                case "prefill":
                    self.owner._free_at = time.monotonic() + step.value
                    self.wait(step.value)
                case "ignore_cap":
                    cap = None
                case "finish":
                    reason, tokens = step.value, step.detail or tokens
                    break
                case "fail":
                    status, pause = step.detail
                    headers = f"Retry-After: {pause}\r\n" if pause else ""
                    return self.send(self.wire.error(step.value, self.begun), status, headers=headers)
                case "die":
                    raise _DiedError
                case "wire":
                    for piece in step.value:
                        for data in [piece] if isinstance(piece, bytes) else piece:
                            self.send(data, step.detail, last=False)
                    return self.send(b"", step.detail)
                case "end":
                    return self.send(b"")
                case _ if tokens == cap:
                    reason = "length"
                    break
                case _:
                    tokens += 1
                    self.send(self.wire.token(step), last=False)
        return self.send(self.wire.last(reason, prompt_tokens, tokens))

    def wait(self, seconds):
        self.connection.settimeout(max(seconds, 1e-6))
        with suppress(TimeoutError):
            self.connection.recv(1)
            raise ConnectionResetError
        self.connection.settimeout(None)

    def send(self, data, status=200, last=True, headers=""):
        if not data and not last:
            return
        head = b""
        if not self.begun:
            kind = self.wire.content_type if status == 200 and not last else "application/json"
            head = (
                f"HTTP/1.1 {status} -\r\n{headers}Content-Type: {kind}\r\nTransfer-Encoding: chunked\r\n\r\n".encode()
            )
        self.begun = True
        self.connection.sendall(head + (b"%x\r\n%s\r\n" % (len(data), data) if data else b"") + b"0\r\n\r\n" * last)


class _DiedError(OSError):
    pass
