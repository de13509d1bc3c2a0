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
