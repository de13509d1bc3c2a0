"""What a sweep found, in Chromium, on a desk's screen and on a phone's."""

import json
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.dashboard import serving
from tests.report.conftest import Results
from tests.scripted_server import Model, ScriptedServer, call
from tests.search.conftest import GIGABYTES, ladder
from tests.sweep.test_judge import FALSE, TRUE, world
from tests.sweep.test_probe import HOSTS, counting
from tests.sweeps import scenario, sweep_of
from tests.tool_servers import real_servers
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import cancel
from toolsoak_api.parameters import TrialQuery

TOOLSOAK = [sys.executable, "-m", "toolsoak"]
"""In a process of its own, since Playwright holds this one's event loop."""


def run(server, *options):
    command = [*TOOLSOAK, "run", "--server", server.url, "--slots", "1", *map(str, options)]
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == 0, done.stderr


def fits(page):
    """Nothing sticks out at either width. The page is left at the phone's."""
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") == width


def download(page, label):
    with page.expect_download() as pending:
        page.get_by_role("link", name=label).click()
    file = Path(pending.value.path())
    return file.rename(file.with_name(pending.value.suggested_filename))


@pytest.fixture
def site(sqlite_url):
    with serving(sqlite_url) as site:
        yield site


@pytest.fixture
def ping(tmp_path):
    (path := tmp_path / "ping.json").write_text(scenario().to_json())
    return path


def test_a_search_is_followed_from_an_empty_database_to_its_export(page, site, ping):
    go_on = threading.Event()

    def held(request):
        if sum(each.model == "medium" and bool(each.system) for each in server.requests) > 12:
            go_on.wait()
        return ladder(request)

    page.goto(site)
    expect(page.locator("main")).to_contain_text("toolsoak run")
    verdict = page.get_by_role("region", name="Verdict")
    with ScriptedServer(held, [Model(name, size=count * 10**9) for name, count in GIGABYTES.items()]) as server:
        options = ["--server", server.url, "-s", ping, "--reliability", "0.7", "--format", "json"]
        with subprocess.Popen([*TOOLSOAK, "find", *options], stdout=subprocess.PIPE) as search:
            try:
                expect(verdict.get_by_role("heading")).to_have_text("Searching. medium with directive-prompt leads.")
                expect(verdict.get_by_role("progressbar")).to_have_attribute("value", "6")
                expect(verdict).to_contain_text("passed 6/6")
                expect(verdict.locator("tbody .tag")).to_have_text(["unreliable", "unproven", "not tried"])
                fits(page)
            finally:
                go_on.set()
            found = json.loads(search.communicate()[0])

    def shows_the_choice():
        expect(verdict.get_by_role("heading")).to_have_text("You can trust medium with directive-prompt at 70%.")
        expect(verdict).to_contain_text(found["summary"])
        expect(verdict.locator("tbody tr")).to_contain_text([each["reason"] for each in found["candidates"]])
        expect(page.locator("main")).not_to_contain_text("--decide")
        expect(verdict.locator("code")).to_contain_text(["toolsoak export 1", "toolsoak proxy 1 --server http"])
        fits(page)

    shows_the_choice()
    expect(page.locator("main[data-live]")).to_have_count(0)
    markdown = download(page, "Markdown").read_text()
    assert all(each in markdown for each in (found["summary"], "toolsoak export 1", "| small | unreliable | passed 0/"))
    page.goto(download(page, "HTML").as_uri())
    shows_the_choice()


def test_a_typed_reliability_survives_a_refresh_and_reaches_the_export(page, site):
    engine = open_database()
    sweep = Results(engine).add({("small", "s"): "." * 12 + "q"})
    page.goto(f"{site}/sweeps/1")
    heading, need = page.get_by_role("region", name="Verdict").get_by_role("heading"), page.get_by_label("I need")
    expect(heading).to_contain_text("No model is proven yet")
    expect(page.get_by_role("region", name="Progress")).to_contain_text("start one with toolsoak worker")
    need.fill("62.")
    cancel(engine, sweep.id)
    expect(page.locator("a.tile")).to_contain_text("1 not run")
    page.keyboard.type("5\n")
    expect(heading).to_have_text("You can trust small at 62.5%.")
    expect(need).to_have_value("62.5%")
    page.get_by_text("Why each model is in or out").click()
    fits(page)
    page.goto(download(page, "HTML").as_uri())
    expect(page.get_by_role("region", name="Verdict")).to_contain_text(
        "the smallest that proved at least 62.5% reliable"
    )


def test_an_end_state_is_shown_as_a_difference(page, site, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLSOAK_MCP_CONFIG", str(real_servers(tmp_path)))
    job = {"name": "tick", "prompt": "Tick off the certs.", "mcp": [{"server": "filesystem", "allow": ["write_file"]}]}
    job["files"] = {"todo.md": "[ ] keys\n[ ] certs\n"}
    job["expect"] = {"state": [{"file": "todo.md", "content": "[ ] keys\n[x] certs\n"}]}
    (path := tmp_path / "tick.json").write_text(json.dumps(job))
    wrong = call("write_file", path="todo.md", content="[x] <b>keys</b>\n[ ] certs\n")
    with ScriptedServer(lambda request: "There you are." if request.results else wrong) as server:
        run(server, "-s", path, "-n", 1)
    page.goto(f"{site}/trials/1")
    expect(page.get_by_role("region", name="Verdict")).to_contain_text("wrong_state")
    expect(page.locator("#failing del")).to_contain_text(["-[x] certs"])
    expect(page.locator("#failing ins")).to_contain_text(["+[x] <b>keys</b>"])
    fits(page)


def test_a_judges_quote_and_what_was_not_checked(page, site, ping):
    with world([FALSE, TRUE, TRUE]) as server:
        run(server, "-s", ping, "-m", "model", "-n", 2, "--judge", "judge")
        run(server, "-s", ping, "-m", "model", "-n", 1)
    verdict = page.get_by_role("region", name="Verdict")
    page.goto(f"{site}/trials/1")
    expect(verdict).to_contain_text(FALSE)
    expect(page.locator(".steps").last).to_contain_text(f"Not supported: “{FALSE}”")
    expect(verdict).not_to_contain_text("What was not checked")
    fits(page)
    page.goto(f"{site}/trials/2")
    expect(verdict.get_by_role("listitem")).to_contain_text(["the scenario expects no answer"])
    expect(verdict).not_to_contain_text("not judged")
    page.goto(f"{site}/trials/3")
    expect(verdict.get_by_role("listitem")).to_contain_text(["expects no answer", "toolsoak regrade 2 --judge MODEL"])
    fits(page)
    page.goto(f"{site}/sweeps/2")
    expect(page.get_by_role("region", name="Before you rely on this")).to_contain_text("Calls alone were checked")


def test_the_probe_curve_leads_to_the_step_that_fails(page, site, tmp_path):
    (path := tmp_path / "hosts.json").write_text(json.dumps(HOSTS))
    with ScriptedServer(counting) as server:
        run(server, "-s", path, "-n", 2, "--probe", "--variant", "baseline", "--variant", "window=1")
    page.goto(site)
    expect(page.locator("figure")).to_contain_text(["6 of 8 probes right", "2 of 8 probes right"])
    expect(page.locator("figure polyline").first).to_be_visible()
    expect(page.get_by_role("region", name="Verdict")).to_have_count(0)
    fits(page)
    page.get_by_role("link", name="call 2: 0/2").first.click()
    page.get_by_role("link", name="Repetition 1").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("a probe of step 2")
    expect(page.locator(".steps .given").first).to_contain_text("h1")
    expect(page.locator("#failing .versus div")).to_contain_text(["h2", '"x"'])
    fits(page)


def test_history_says_what_changed_and_a_failed_start_what_to_run(page, site):
    results = Results(open_database())
    results.add({("m", "s"): "." * 20}, name="nightly")
    results.add({("m", "s"): "x" * 20}, name="nightly", prompt="Go on.", calls=2)
    page.goto(f"{site}/history")
    expect(page.locator("figcaption")).to_contain_text("prompt changed (s)")
    expect(page.locator("figcaption")).to_contain_text("expected calls changed (s)")
    fits(page)
    with ScriptedServer("Hello.") as server:
        command = [*TOOLSOAK, "run", "--server", server.url, "--name", "nightly", "-m", "gone"]
        assert subprocess.run(command, capture_output=True).returncode
    page.goto(site)
    expect(page.get_by_role("region", name="Gate").locator("code")).to_contain_text(["toolsoak doctor", "toolsoak run"])
    fits(page)


def test_every_filter_of_trials_is_shown_and_can_be_set_and_cleared(page, site):
    engine = open_database()
    Results(engine).add(
        {("m", "s", "baseline", "rtx"): [("x", {"flags": "slow_host"}), "."]}, about={"s": {"tags": ["t"]}}
    )
    filters = {"sweep_id": "1", "cell_id": "1", "model": "m", "scenario": "s", "variant": "baseline", "target": "rtx"}
    filters |= {"worker": "box", "pool": "cpu", "outcome": "wrong_tool", "flag": "slow_host"}
    filters |= {"passed": "false", "scored": "true", "tag": "t", "limit": "7"}
    assert {*filters, "after"} == set(TrialQuery.model_fields)

    page.goto(f"{site}/trials")
    expect(page.locator("tbody tr")).to_have_count(2)
    for name, value in filters.items():
        field = page.locator(f"form [name={name}]")
        (field.select_option if name in ("outcome", "flag", "passed", "scored") else field.fill)(value)
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.get_by_role("alert")).to_have_count(0)
    fits(page)

    page.goto(f"{site}/trials?{urlencode(filters | {'after': 2})}")
    page.get_by_role("link", name="Older than trial 2").click()
    for name, value in filters.items():
        expect(page.locator(f"form [name={name}]")).to_have_value(value)
    for left in reversed(range(len(filters))):
        page.get_by_title("Clear this filter").first.click()
        expect(page.get_by_title("Clear this filter")).to_have_count(left)
    expect(page.locator("tbody tr")).to_have_count(2)


def test_a_login_returns_to_a_name_with_a_space_and_a_misspelt_parameter_is_named(page, sqlite_url):
    sweep_of(open_database(), name="first try")
    sweep_of(open_database(), name="later")
    with serving(sqlite_url, TOOLSOAK_API_TOKEN="secret") as site:
        page.goto(f"{site}/sweeps/first%20try?min_reliabilty=0.5")
        page.get_by_label("API token").fill("secret")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text("first try")
        expect(page.get_by_role("alert")).to_contain_text("Did you mean 'min_reliability'?")
        page.errors[:] = [error for error in page.errors if "401" not in error]  # the login page's own status
        fits(page)
        page.close()  # or it would go on refreshing while the server stops


def test_a_kind_of_task_leads_to_its_failures_on_a_phone(page, site):
    about = {f"{kind}-{n}": {"tags": [kind]} for kind in ("writes", "asks") for n in range(7)}
    trials = {name: "x" * 10 if name in ("writes-3", "writes-5", "writes-6") else "." * 10 for name in about}
    Results(open_database()).add({("m", name): each for name, each in trials.items()}, about=about)
    page.goto(site)
    expect(page.locator("#heat-map")).to_be_hidden()
    fits(page)
    page.get_by_role("link", name="writes 57%").click()
    expect(page.locator("#heat-map tbody tr")).to_have_count(7)
    page.get_by_label("Failures only").check()
    page.get_by_role("button", name="Show").click()
    expect(page.locator("#heat-map tbody th")).to_contain_text(["writes-3", "writes-5", "writes-6"])
    expect(page.locator("#heat-map tbody tr")).to_have_count(3)
    fits(page)
