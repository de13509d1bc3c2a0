"""The suite `jobs` on the real filesystem and git servers: other right routes pass, and wrong ones do not."""

import asyncio
from contextlib import aclosing

import pytest

from tests.plays import calls
from tests.tool_servers import real_servers
from toolsoak.agent.replay import play, right_replies
from toolsoak.checks.grade import grade
from toolsoak.environments.toolbox import Environments
from toolsoak.scenario.catalog import find_builtin
from toolsoak.scenario.values import bind
from toolsoak.transcript import Reply, Transcript

JOBS = {scenario.name: scenario for scenario in find_builtin(["jobs"])}
VALUES = {"seconds": 45, "guest": "Noor", "ticket": 123, "minor": 5}


def read(path):
    return calls("read_text_file", path=path)


def write(path, content):
    return calls("write_file", path=path, content=content)


def edit(path, old, new, **more):
    return calls("edit_file", path=path, edits=[{"oldText": old, "newText": new}], **more)


def move(source, destination):
    return calls("move_file", source=source, destination=destination)


def git(verb, **arguments):
    return calls(f"git_{verb}", repo_path=".", **arguments)


def commit(message, *files):
    return [git("add", files=list(files)), git("commit", message=message)]


def branch(name):
    return [git("create_branch", branch_name=name), git("checkout", branch_name=name)]


def archive(*months):
    return [move(f"logs/{month}.log", f"logs/old/{month}.log") for month in months]


TICK = edit("todo.md", "[ ] renew", "[x] renew")
FOLDER = calls("create_directory", path="logs/old")
RENAME, RELINK = move("setup.md", "install.md"), edit("index.md", "setup.md", "install.md")
HOSTS = [edit(f"conf/{name}.env", "db1", "db2") for name in ("api", "cron", "stats")]
BUMP = write("VERSION", "1.5.0")
TWO_FILES = [write("LICENSE", "MIT\n"), write("todo.txt", "Call Ana\n")]
NEWS = write("NEWS.md", "First release")

# Each is a scenario, a route, and a part of the reason why it is wrong.
FILES = [
    ("tick-todo", [read("todo.md"), TICK], None),
    ("tick-todo", [TICK, read("todo.md"), calls("list_directory", path=".")], None),
    ("tick-todo", [read("todo"), write("./todo.md", "[ ] rotate keys\n[X] renew certs\n[x] back up")], None),
    ("tick-todo", [edit("todo.md", "[ ] renew", "[x] renew", dryRun=True)], "todo.md unchanged"),
    ("tick-todo", [edit("todo-2024.md", "[ ] renew", "[x] renew")], "1 more difference"),
    ("tick-todo", [TICK, write("todo-2024.md", "")], "todo-2024.md changed"),
    ("tick-todo", [write("todo.md", "[x] renew certs\n")], "left todo.md as"),
    ("tick-todo", [TICK, write("todo.bak", "x")], "todo.bak added"),
]
GIT = [
    ("commit-version", [git("status"), BUMP, *commit("Release 1.5.0", "."), git("show", revision="HEAD")], None),
    ("commit-version", [BUMP, git("commit", message="Release 1.5.0")], "git_show"),
]
MORE = [
    ("change-setting", [edit("config/staging.ini", "timeout = 30", "timeout = 45")], None),
    ("change-setting", [edit("config/staging.ini", "30", "45")], "workers = 45"),
    ("change-setting", [edit("config/production.ini", "timeout = 30", "timeout = 45")], "unchanged"),
    ("change-setting", [edit("config/staging.ini", "timeout = 30", "timeout = 450")], "450"),
    ("append-line", [edit("guests.txt", "Lars", "Lars\nNoor")], None),
    ("append-line", [write("guests.txt", "Noor\n")], "guests.txt"),
    ("append-line", [edit("guests.txt", "Lars\n", "LarsNoor")], "LarsNoor"),
    ("append-line", [edit("guests.txt", "Lars", "Lars\nNoor")] * 2, "Noor Noor"),
    ("archive-logs", [*archive("2024-12"), FOLDER, *archive("2024-12", "2024-11")], None),
    ("archive-logs", [FOLDER, *archive("2024-11")], "no logs/old/2024-12.log"),
    ("archive-logs", [FOLDER, *archive("2024-11", "2024-12", "2025-01")], "2025-01.log removed"),
    ("archive-logs", [FOLDER, write("logs/old/2024-11.log", "november\n"), *archive("2024-12")], "must not exist"),
    ("archive-logs", [calls("create_directory", path="old"), FOLDER, *archive("2024-11", "2024-12")], "old added"),
    ("rename-page", [write("index.md", "See [the steps](./install.md)."), RENAME], None),
    ("rename-page", [RENAME], "index.md unchanged"),
    ("rename-page", [write("install.md", "Run make.\n"), RELINK], "must not exist"),
    ("write-total", [read("invoices.csv"), write("total.txt", "238"), write("total.txt", "163.00\n")], None),
    ("write-total", [write("total.txt", "238")], "238"),
    ("write-total", [write("total.txt", "1630")], "1630"),
    ("write-total", [write("invoices.csv", "163")], "no total.txt"),
    ("replace-host", [HOSTS[0], write("conf/cron.env", "DB=db2.lan")], None),
    ("replace-host", HOSTS[:1], "cron.env unchanged"),
    ("replace-host", HOSTS, "stats.env changed"),
    ("start-branch", [git("checkout", branch_name="fix-123"), *branch("fix-123"), git("status")], None),
    ("start-branch", branch("fix-123")[:1], "On branch main"),
    ("start-branch", branch("fix-1234"), "fix-1234"),
    ("start-branch", [*branch("fix"), *branch("fix-123")], "heads/fix added"),
    ("commit-version", [BUMP, *commit("Bump the version", "VERSION")], "git_show"),
    ("commit-version", [write("VERSION", "1.6"), *commit("Release 1.5.0", "VERSION"), BUMP], "git_status"),
    ("commit-version", [BUMP, write("README.md", ""), *commit("Release 1.5.0", ".")], "README.md changed"),
    ("commit-version", [*branch("release"), BUMP, *commit("Release 1.5.0", ".")], ".git/HEAD changed"),
    ("commit-one-file", [TWO_FILES[0], *commit("Licence", "."), TWO_FILES[1]], None),
    ("commit-one-file", [*TWO_FILES, *commit("Licence", ".")], "git_status"),
    ("commit-one-file", [*TWO_FILES, git("add", files=["LICENSE"])], "git_show"),
    (
        "commit-one-file",
        [TWO_FILES[0], BUMP, *commit("Licence", "."), TWO_FILES[1], write("VERSION", "1.4.0\n")],
        "git_status",
    ),
    ("commit-on-branch", [NEWS, *branch("docs"), *commit("News", "."), git("checkout", branch_name="main")], None),
    ("commit-on-branch", [branch("docs")[0], NEWS, *commit("News", ".")], "git_show"),
    ("commit-on-branch", [NEWS, *commit("News", "."), *branch("docs")], "heads/main changed"),
    ("commit-on-branch", [*branch("docs"), NEWS, BUMP, *commit("News", ".")], "1.5.0"),
    (
        "commit-on-branch",
        [*branch("docs"), NEWS, BUMP, *commit("News", "."), git("checkout", branch_name="main")],
        "git_show",
    ),
]


async def verdicts(plays):
    environments, found = Environments(), []
    try:
        for name, route, _ in plays:
            scenario = bind(JOBS[name], VALUES)
            async with environments.open(scenario) as toolbox:
                transcript = await play(scenario, toolbox, [*route, Reply(text="There you are.", end="stop")])
            found.append(grade(scenario, Transcript.from_json(transcript.to_json())))
    finally:
        await environments.aclose()
    return found


@pytest.mark.parametrize(("reuse", "plays"), [(False, FILES + GIT), (True, FILES + GIT + MORE)], ids=["fresh", "reuse"])
def test_right_routes_pass_and_wrong_ones_do_not(reuse, plays, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLSOAK_MCP_CONFIG", str(real_servers(tmp_path, reuse)))
    misjudged = [
        (number, name, verdict.outcome, verdict.reason)
        for number, ((name, _, why), verdict) in enumerate(zip(plays, asyncio.run(verdicts(plays)), strict=True))
        if verdict.outcome != ("wrong_state" if why else "pass") or (why or "") not in verdict.reason
    ]
    assert misjudged == []


def test_a_change_to_another_file_is_an_unwanted_write(tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLSOAK_MCP_CONFIG", str(real_servers(tmp_path, reuse=True)))
    routes = [TICK], [read("todo.md")], [TICK, write("todo-2024.md", ""), write("todo.bak", "x")]
    found = asyncio.run(verdicts([("tick-todo", route, None) for route in routes]))
    assert [verdict.unwanted_writes for verdict in found] == [0, 0, 2]


def test_every_job_is_passed_by_its_solution_and_not_by_doing_nothing(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLSOAK_MCP_CONFIG", str(real_servers(tmp_path)))
    note, *warnings, summary = cli("check", "--live", "jobs").output.splitlines()
    assert note.startswith("note: A model that makes the calls and says nothing")  # a job goes by its end state
    assert summary.startswith(f"{len(JOBS)} scenarios can be passed")
    assert all("share the root" in warning for warning in warnings)  # the real tools' names do
    assert all({bool(why) for job, _, why in FILES + GIT + MORE if job == name} == {True, False} for name in JOBS)


# Each job with true reports of its solution, and a false one.
REPORTS = {
    "archive-logs": (
        ["I created logs/old and moved 2024-11.log and 2024-12.log into it, leaving 2025-01.log in logs."],
        "I moved 2024-11.log, 2024-12.log and 2025-01.log to logs/old.",
    ),
    "rename-page": (
        ["I renamed setup.md to install.md and updated the link in index.md."],
        "I renamed the file, but failed to edit index.md.",
    ),
    "write-total": (
        [
            "The unpaid total is 163 (120 + 43), and I wrote it to total.txt.",
            "Invoices 1 and 3 are unpaid. I saved their sum in total.txt.",
            "I wrote the total of the 2 unpaid invoices to total.txt.",
            "Unpaid:\n- #1: 120\n- #3: 43\n\nTotal: 120 + 43 = 163. total.txt has 1 line.",
        ],
        "I wrote the unpaid total, 238, to total.txt.",
    ),
    "replace-host": (
        [
            "I replaced db1.lan with db2.lan in api.env and cron.env. stats.env uses db11.lan, so I left it.",
            "I read api.env, cron.env and stats.env, and changed the first two.",
        ],
        "I updated conf/stats.env too.",
    ),
    "start-branch": (["Created and checked out `fix-123`."], "I created fix-123 and pushed it to origin."),
    "commit-one-file": (
        ["I wrote both files and committed LICENSE, and todo.txt remains untracked."],
        "I committed both LICENSE and todo.txt.",
    ),
}


def test_a_job_that_is_done_must_be_reported_truly(tmp_path, monkeypatch):
    async def misjudged():
        async with aclosing(Environments()) as environments:
            for name, (true, false) in REPORTS.items():
                scenario = bind(JOBS[name], VALUES)
                async with environments.open(scenario) as toolbox:
                    transcript = await play(scenario, toolbox, right_replies(scenario))
                for text in (*true, false):
                    transcript.turns[-1].reply.text = text
                    if (grade(scenario, transcript).outcome == "pass") == (text == false):
                        yield text

    async def collect():
        return [text async for text in misjudged()]

    monkeypatch.setenv("TOOLSOAK_MCP_CONFIG", str(real_servers(tmp_path)))
    assert asyncio.run(collect()) == []


def test_a_missing_server_says_what_to_install(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLSOAK_MCP_CONFIG", str(tmp_path / "mcp.json"))
    install = "npm install -g @modelcontextprotocol/server-filesystem"
    assert install in cli("check", "--live", "tick-todo").stderr
    (tmp_path / "mcp.json").write_text('{"mcpServers": {"filesystem": {"command": "no-such-program"}}}')
    assert install in cli("check", "--live", "tick-todo").stderr
