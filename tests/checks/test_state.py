"""The end-state check, on a folder that the test changes by hand."""

import asyncio
import shutil

import pytest

from tests.plays import calls, transcript_of
from toolsoak.checks.grade import grade
from toolsoak.checks.state import show_file
from toolsoak.environments.files import TrialFiles, lay_out
from toolsoak.environments.workspace import Workspace
from toolsoak.render.trial import narrate
from toolsoak.scenario.model import Scenario

FILES = {"a.txt": "one\ntwo\n", "sub/b.txt": "b"}
A_AS_IT_WAS = {"file": "a.txt", "content": FILES["a.txt"]}


def scenario_of(state, **expect):
    return Scenario(
        name="a",
        prompt="b",
        tools=[{"name": "act"}],
        mcp=[{"server": "fs"}],
        files=FILES,
        expect={"state": state, **expect},
    )


def trial(scenario, act, *moves):
    async def observed():
        workspace = Workspace()
        workspace.in_use = True
        lay_out(scenario, workspace)
        (workspace.folder / "prepared.txt").write_text("by before_trial")
        files = TrialFiles(scenario, workspace)
        await files.reset()
        act(workspace.folder)
        observations = await files.observe()
        await workspace.aclose()
        return observations

    transcript = transcript_of(scenario, *(moves or [calls("act")]), "There you are.")
    transcript.observations = asyncio.run(observed())
    return transcript


def writing(path, content):
    def act(folder):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)

    return act


def removing(path):
    return lambda folder: shutil.rmtree(folder / path) if (folder / path).is_dir() else (folder / path).unlink()


@pytest.mark.parametrize(
    ("state", "may_change", "act", "why"),
    [
        ({"file": "a.txt", "content": {"not": {"contains": "two"}}}, [], writing("a.txt", b"one"), None),
        ({"file": "a.txt", "content": {"not": {"contains": "two"}}}, [], removing("a.txt"), "a.txt removed"),
        ({"file": "a.txt", "content": {"not": {"contains": "two"}}}, [], writing("a.txt", b"\xff"), "binary"),
        ({"file": "a.txt", "content": {"absent": True}}, [], removing("a.txt"), None),
        ({"file": "sub", "absent": True}, [], removing("sub"), None),
        ({"file": "sub"}, [], removing("sub/b.txt"), "sub/b.txt removed"),
        ({"file": "new/deep/é.txt"}, [], writing("new/deep/e\u0301.txt", b""), None),
        (A_AS_IT_WAS, ["*.log"], writing("logs/run.log", b"x"), None),
        (A_AS_IT_WAS, ["sub/"], removing("sub"), None),
        (A_AS_IT_WAS, ["su"], removing("sub"), "sub/b.txt removed"),
        (A_AS_IT_WAS, [], writing(".git/objects/ab/cd", b"x"), ".git/objects changed"),
        (A_AS_IT_WAS, [], writing("prepared.txt", b"x"), "prepared.txt changed"),
        (A_AS_IT_WAS, [], lambda folder: (folder / "sub/b.txt").chmod(0o700), "sub/b.txt changed"),
        (A_AS_IT_WAS, [], shutil.rmtree, "a.txt removed"),
    ],
)
def test_what_is_left_decides(state, may_change, act, why):
    scenario = scenario_of([state], may_change=may_change)
    verdict = grade(scenario, trial(scenario, act))
    assert verdict.outcome == ("wrong_state" if why else "pass")
    assert (why or "") in verdict.reason


@pytest.mark.parametrize(
    ("allowed_path", "outcome"),
    [("a.txt", "pass"), ("/trial/a.txt", "pass"), ("sub/b.txt", "wrong_state"), ("/trial/sub/b.txt", "wrong_state")],
)
def test_without_state_an_allowed_write_may_change_only_what_an_expected_one_names(allowed_path, outcome):
    tools = [{"name": name, "parameters": {"properties": {"path": {}}}} for name in ("edit", "write")]
    expect = {"calls": [{"tool": "edit", "arguments": {"path": "a.txt"}}], "allow": ["write"]}
    scenario = Scenario(name="a", prompt="b", tools=tools, mcp=[{"server": "fs"}], files=FILES, expect=expect)

    def act(folder):
        for path in ("a.txt", "a.txt.backup", allowed_path.removeprefix("/trial/")):
            writing(path, b"new")(folder)

    played = trial(scenario, act, calls("write", path=allowed_path), calls("edit", path="a.txt"))
    assert grade(scenario, played).outcome == outcome


def test_a_link_is_not_followed(tmp_path):
    (tmp_path / "private").write_text("private text")
    scenario = scenario_of([{"file": "c", "content": {"contains": "private"}}])
    transcript = trial(scenario, lambda folder: (folder / "c").symlink_to(tmp_path / "private"))
    assert grade(scenario, transcript).outcome == "wrong_state"
    assert "private text" not in transcript.to_json()


@pytest.mark.parametrize(
    ("state", "outcome"),
    [
        ({"file": "sub/b.txt", "content": "b"}, "pass"),
        ({"file": "sub/b.txt", "absent": True}, "wrong_state"),
        ({"file": "prepared.txt", "absent": True}, "wrong_state"),
        ({"file": "prepared.txt", "content": {"not": "x"}}, "scenario_error"),
        ({"file": ".git/HEAD", "absent": True}, "scenario_error"),
        ({"tool": "ls", "result": {"not": "x"}}, "scenario_error"),
    ],
)
def test_an_edited_state_never_passes_on_what_was_not_observed(state, outcome):
    transcript = trial(scenario_of([A_AS_IT_WAS]), lambda folder: None)
    assert grade(scenario_of([state]), transcript).outcome == outcome


def test_the_story_gives_the_difference():
    scenario = scenario_of([{"file": "a.txt", "content": "one\nthree\n"}])
    transcript = trial(scenario, writing("a.txt", b"one\nfour\n"))
    entries = narrate(scenario, transcript, grade(scenario, transcript))
    (failing,) = (entry for entry in entries if entry.failing)
    assert failing.expected == r'a.txt: exactly "one\nthree\n"'
    assert ("-two\n+four" in failing.actual, "-three\n+four" in failing.actual) == (True, True)
    assert [entry.text for entry in entries if entry.is_difference] == ["a.txt: changed\n one\n-two\n+four"]


def test_a_bullet_is_not_shown_as_a_removed_line():
    assert show_file({"change": "added", "text": "- milk\n+ eggs\n"}) == "added\n - milk\n + eggs"
