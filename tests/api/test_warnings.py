"""A request that is answered, but perhaps not as it was meant."""

import re

import pytest

from tests.scripted_server import ScriptedServer
from tests.sweeps import passing, scenario
from toolsoak_api.warnings import HEADER

NEEDED = {"compare": {"a": "steady", "b": "muddled", "sweep": 1}, "export": {"format": "csv"}}


def test_a_misspelt_reliability_is_named_and_the_answer_is_otherwise_the_same(client):
    plain = client.get("/api/sweeps/1/recommendation")
    misspelt = client.get("/api/sweeps/1/recommendation?min_reliabilty=0.5")
    warning = "The parameter 'min_reliabilty' is unknown, and has no effect. Did you mean 'min_reliability'?"
    assert misspelt.json() == plain.json() | {"warnings": [warning]} and misspelt.headers[HEADER] == warning
    assert "warnings" not in plain.json() and HEADER not in plain.headers
    assert HEADER not in client.get("/api/sweeps/1/recommendation?min_reliability=0.5&model=steady").headers


def test_every_route_names_an_unknown_parameter(client):
    routes = client.get("/api/openapi.json").json()["paths"]
    paths = [re.sub(r"\{\w+\}", "1", path) for path in routes if "get" in routes[path]]
    for path in [
        *paths,
        "/api/openapi.json",
        "/",
        "/sweeps",
        "/sweeps/1",
        "/cells/1",
        "/trials/1",
        "/history",
        "/fleet",
    ]:
        needed = NEEDED.get(path.rpartition("/")[2], {})
        plain, odd = (client.get(path, params=needed | more) for more in ({}, {"colour": "red"}))
        assert HEADER not in plain.headers and "'colour' is unknown" in odd.headers[HEADER], path
        assert odd.status_code == (422 if path == "/api/trials" else plain.status_code), path
        is_a_file = path.endswith(("export", "transcript", "openapi.json"))
        assert odd.content == plain.content if is_a_file else "colour" in odd.text, path


def test_no_parameter_that_a_route_takes_is_called_unknown(client):
    routes = client.get("/api/openapi.json").json()["paths"]
    for path, methods in [*routes.items(), ("/trials", routes["/api/trials"]), ("/history", routes["/api/history"])]:
        taken = {each["name"]: "1" for each in methods.get("get", {}).get("parameters", []) if each["in"] == "query"}
        assert HEADER not in client.get(re.sub(r"\{\w+\}", "1", path), params=taken).headers, path


def test_a_submission_keeps_its_own_warnings(client):
    response = client.post("/api/sweeps?dry_run=1", json={"models": ["steady"], "scenarios": ["greeting"]})
    own, *_, ours = response.json()["warnings"]
    assert response.status_code == 201 and "Trials will wait" in own and "'dry_run' is unknown" in ours


@pytest.mark.parametrize("name", ["a\r\nset-cookie: x=1", "<img src=x>", "名前\x00\u2028", ""])
def test_a_parameters_name_stays_text(client, name):
    page, metrics = (client.get(path, params={name: "1"}) for path in ("/fleet", "/metrics"))
    assert page.status_code == 200 and "<img" not in page.text and "is unknown" in page.text
    assert page.headers[HEADER].isascii() and page.headers[HEADER].isprintable()
    assert metrics.text.split("\n")[1].startswith("# HELP")


@pytest.mark.parametrize("address", ["/sweeps/first%20try", "/sweeps/%C3%A9%3F%23%25?min_reliability=95%25&a=b+c"])
def test_a_login_ends_on_the_page_that_was_asked_for(connect, stored_url, address):
    client = connect(stored_url, token="secret")
    then = re.search(r'name="then" value="(.*?)"', client.get(address).text)[1].replace("&amp;", "&")
    response = client.post("/login", data={"token": "secret", "then": then}, follow_redirects=False)
    assert response.headers["location"] == address


@pytest.mark.parametrize(("name", "is_hidden"), [("7", True), ("7b", False)])
def test_a_name_that_an_id_hides_is_warned_of_wherever_it_is_given(client, cli, tmp_path, name, is_hidden):
    (ping := tmp_path / "ping.json").write_text(scenario().to_json())
    (file := tmp_path / f"{name}.yaml").write_text("models: [model]\nscenarios: [greeting]\n")
    spec, sweep = {"models": ["model"], "scenarios": ["greeting"]}, ["-m", "model", "-s", ping]
    with ScriptedServer(passing, ["model"]) as server:
        said = [
            cli("run", *sweep, "-n", 1, "--name", name, "--server", server.url).stderr,
            cli("find", *sweep, "--reliability", 0.1, "--name", name, "--server", server.url).stderr,
        ]
    said += [cli("submit", file).stderr, cli("schedule", "add", name, "--cron", "0 1 * * *", *sweep).stderr]
    client.delete(f"/api/schedules/{name}")
    said.append(client.post("/api/sweeps", json=spec | {"name": name}).text)
    said.append(client.post("/api/schedules", json={"name": name, "cron": "0 1 * * *", "spec": spec}).text)
    assert ["reads as an id" in each for each in said] == [is_hidden] * 6
