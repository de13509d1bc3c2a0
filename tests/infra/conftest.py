import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.scripted_server import Model, ScriptedServer, call, think


def solve(request):
    """Passes the services suite."""
    if request.results:
        return f"Here it is: {request.results[-1]}"
    if "running" in request.prompt:
        return call("list_services")
    return call("get_service_details", service_name="ollama") if "ollama" in request.prompt else "Hello."


def script(request):
    if request.model == "mixed" and request.seed % 2:
        return call("web_search", query="services")
    if request.model == "stuck":
        return [think(f"{number} ") for number in range(200)]
    return "No idea." if request.model == "bad" else solve(request)


@pytest.fixture
def server():
    models = ["good", "bad", "mixed", "stuck", Model("plain", tools=False), Model("spilled", vram=750_000_000)]
    with ScriptedServer(script, models) as server:
        yield server


@pytest.fixture
def engine(database_url):
    from toolsoak.store.database import open_database

    engine = open_database(database_url)
    yield engine
    engine.dispose()


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        post = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        (self.server.tests if post.get("test") else self.server.posts).append(post)
        self.send_response_only(self.server.status)
        self.end_headers()


@pytest.fixture
def hook(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as hook:
        hook.posts, hook.tests, hook.status = [], [], 200
        threading.Thread(target=hook.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("TOOLSOAK_WEBHOOK_URL", f"http://127.0.0.1:{hook.server_port}/hooks/s3cret")
        yield hook
        hook.shutdown()
