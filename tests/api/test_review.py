"""Answering over HTTP, and what a trial's page says."""

import pytest

from tests.review.conftest import Shop
from tests.scripted_server import ScriptedServer, call
from tests.sweeps import scenario


def test_answers_need_the_token_and_no_other_site_can_post_one(cli, sqlite_url, tmp_path, connect):
    sweep = Shop(cli, tmp_path)
    before, key = sweep.outcomes(), sweep.question_of("twin")
    client, token = connect(token="secret"), {"Authorization": "Bearer secret"}
    posts = {
        "/api/answers": {"json": {key: "right"}},
        "/review": {"data": {"question": key, "word": "right"}},
        "/review/passes?sweep=1": {"data": {"count": 5}},
        "/trials/1": {"data": {"word": "right"}},
    }
    for path, body in posts.items():
        assert client.post(path, **body).status_code == 401
        assert client.post(path, **body, headers=token | {"Origin": "http://other.example"}).status_code == 403
        assert connect().post(path, **body, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert client.post("/api/answers", json={key: "right", "nope": "right"}, headers=token).status_code == 422
    assert sweep.outcomes() == before
    assert client.get("/api/sweeps/1/questions", headers=token).json()["questions"] == sweep.questions()
    changed = client.post("/api/answers", json={key: "right"}, headers=token).json()["changed"]
    assert list(changed.values()) == ["pass"] * 4


@pytest.fixture
def page_of(cli, sqlite_url, tmp_path, connect):
    def play(played, script, *options):
        (path := tmp_path / "played.json").write_text(played.to_json())
        with ScriptedServer(script) as server:
            cli("run", "--server", server.url, "-s", path, "-n", 1, *options)
        return connect().get("/trials/1").text

    return play


def test_a_pass_says_what_was_expected_and_which_arguments_were_not_checked(page_of):
    lookup = {"tool": "ping", "arguments": {"host": "a"}}
    played = scenario().model_validate(scenario().model_dump() | {"expect": {"allow": [lookup]}})
    html = page_of(played, lambda request: "It said pong." if request.results else call("ping", host="a", count=3))
    assert "Needed no call, and made 1 allowed one." in html
    assert "No call is needed." in html
    assert "The value of count in call 1, ping" in html


def test_what_a_window_hid_is_marked(page_of):
    hosts = [{"tool": "ping", "arguments": {"host": host}} for host in "abc"]
    played = scenario().model_validate(scenario().model_dump() | {"expect": {"calls": hosts}})
    replies = iter([*(call("ping", host=host) for host in "abc"), "Each said pong."])
    html = page_of(played, lambda request: next(replies), "--variant", "window=1")
    assert "The model no longer sees call 1." in html
    assert "The model no longer sees calls 1 to 2." in html
    assert html.count("out of view by the graded reply") == 4
