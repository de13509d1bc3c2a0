"""`files` and `state` as they are loaded."""

import os

import pytest

from toolsoak.scenario.catalog import find_scenarios
from toolsoak.scenario.fixtures import bytes_of
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.values import bind

HEAD = "name: a\nprompt: b\nmcp: [{server: fs, allow: [ls, rm], overrides: {rm: {effect: true}}}]\n"
IN_FOLDER = HEAD + "files: ./fixture\nexpect: {}\n"


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ("../a: x", "leaves the trial's folder"),
        ("a/../../b: x", "leaves the trial's folder"),
        ("/a: x", "leaves the trial's folder"),
        (r"..\a: x", "leaves the trial's folder"),
        (".: x", "cannot be the name"),
        (f"{'a' * 256}: x", "cannot be the name"),
        (".git/config: x", "before_trial"),
        ("sub/.GIT: x", "before_trial"),
        ("bare/HEAD: x\n  bare/refs/a: x", "would make a git repository"),
        ("./ok.txt: x", "also the name"),
        ("a: x\n  a/b: x", "also the name"),
        ("a/: x", "is a folder"),
        ("a:", "'a' is empty"),
    ],
)
def test_a_bad_entry_of_files_is_refused_at_its_line(refusal, files, said):
    message = refusal(f"{HEAD}files:\n  ok.txt: x\n  {files}\nexpect: {{}}")
    assert message.startswith("case.yaml:6: ")
    assert said in message


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("state: [{file: ../a}]", "leaves the trial's folder"),
        ("may_change: [/a]", "leaves the trial's folder"),
        ("state: [{file: a, content: x, absent: true}]", "not both"),
        ("state: [{file: a, content: {contain: x}}]", "Did you mean 'contains'"),
        ("state: [{file: a, content: null}]", "'content' is empty"),
        ("state: [{file: a, contents: x}]", "Did you mean 'content'"),
        ("state: [{tool: ls}]", "'result' is missing"),
        ("state: [{tool: rm, result: x}]", "only read-only tools"),
        ("state: [{tool: wipe, result: x}]", "only read-only tools"),
        ("state: [{tool: cat, result: x}]", "no tool called 'cat'"),
    ],
)
def test_a_bad_state_is_refused_at_its_line(refusal, entry, said):
    message = refusal(f"{HEAD}tools: [{{name: wipe}}]\nexpect:\n  {entry}")
    assert message.startswith("case.yaml:6: ")
    assert said in message


def test_files_need_a_server(refusal):
    assert "case.yaml:3: only an MCP server" in refusal("name: a\nprompt: b\nfiles: {a: x}\nexpect: {}")


def test_a_folder_is_its_contents(write, load, tmp_path):
    contents = {"a.txt": b"1\r\n", "sub/b.bin": b"\xff\x00", "é.txt": "\ufeffé".encode()}
    for name, content in contents.items():
        write(content, f"fixture/{name}")
    (tmp_path / "fixture/empty").mkdir()
    first = load(IN_FOLDER)
    stored = Scenario.from_json(first.to_json())
    assert {name: bytes_of(content) for name, content in stored.files.items()} == contents | {"empty/": b""}
    (tmp_path / "fixture").rename(tmp_path / "moved")
    assert load(IN_FOLDER.replace("fixture", "moved")).hash == first.hash == stored.hash
    write(b"2\r\n", "moved/a.txt")
    assert load(IN_FOLDER.replace("fixture", "moved")).hash != first.hash


def test_the_text_of_files_is_literal(load):
    files = "files: {a: '{{n}} {{other}}', b: 1.10}\nvalues: {n: {integer: [1, 9]}}\n"
    scenario = bind(load(HEAD + files + "expect: {state: [{file: a, content: '{{n}}'}]}"), {"n": 3})
    assert (scenario.files, scenario.state[0].content) == ({"a": "{{n}} {{other}}", "b": "1.10"}, "3")


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda folder: (folder / "a").symlink_to("../../private"), "is a link that leaves"),
        (lambda folder: (folder / "a").symlink_to("../.."), "is a link that leaves"),
        (lambda folder: (folder / "a").symlink_to("."), "in a circle"),
        (lambda folder: (folder.rmdir(), folder.symlink_to("..")), "lies outside"),
        (lambda folder: folder.rmdir(), "there is no folder"),
        (lambda folder: os.mkfifo(folder / "a"), "neither a file nor a folder"),
        (lambda folder: (folder / ".git/objects").mkdir(parents=True), "before_trial"),
        (lambda folder: (folder / "a").write_bytes(b"x" * 1_000_001), "over the limit"),
        (lambda folder: [(folder / str(number)).touch() for number in range(1_001)], "over the limit"),
    ],
)
def test_a_bad_folder_is_refused_at_its_line(write, refusal, tmp_path, spoil, said):
    write("private", "private")
    (tmp_path / "mine/fixture").mkdir(parents=True)
    spoil(tmp_path / "mine/fixture")
    message = refusal(IN_FOLDER, "mine/case.yaml")
    assert message.startswith("mine/case.yaml:4: ")
    assert said in message


def test_fixtures_are_not_taken_for_scenarios(write, cli, tmp_path):
    write(IN_FOLDER)
    write("{not yaml", "fixture/config.json")
    write("name: inner\nprompt: b\nexpect: {}", "fixture/deep/case.yaml")
    write("name: other\nprompt: b\nexpect: {}", "more/case.yaml")
    assert [scenario.name for scenario in find_scenarios([str(tmp_path)])] == ["a", "other"]
    assert "2 scenarios can be passed" in cli("check", tmp_path).output


def test_what_a_snapshot_and_the_hash_keep(load):
    state = HEAD + "expect:\n  state: [{file: a}]\n"
    any_route, no_call = (Scenario.from_json(load(text).to_json()) for text in (state, state + "  calls: []"))
    assert (any_route.expect.any_route, no_call.expect.any_route) == (True, False)
    assert no_call.hash != any_route.hash == load(state + "solution: [{tool: ls}]").hash
