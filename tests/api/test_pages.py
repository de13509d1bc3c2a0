import html
import re

import pytest

from tests.api.stored import HOSTILE
from tests.sweeps import rows, scenario, sweep_of
from toolsoak.outcome import Family, Outcome
from toolsoak.render.geometry import Axis, apart, band, stack, stairs, stretches
from toolsoak.store import tables
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep
from toolsoak_api import report_cache
from toolsoak_api.dashboard import MAX_CELLS


def words(response):
    assert response.status_code == 200, response.text
    main = response.text.partition("<main")[2].partition("</main>")[0]
    return html.unescape(" ".join(re.sub(r"<[^>]*>", " ", main).split()))


def test_an_empty_database_shows_what_to_run(connect):
    client = connect()
    for path, command in {
        "/": "run",
        "/sweeps": "demo",
        "/trials": "run",
        "/history": "schedule",
        "/fleet": "worker",
    }.items():
        assert f"toolsoak {command}" in words(client.get(path))


def test_the_sweep_page_says_whom_to_trust_and_why_not_the_others(client):
    text = words(client.get("/sweeps/1"))
    assert "No model is proven yet" in text and "You can trust" not in text
    assert "wrong_tool in service-details (0/6 passed) Step 1 called web_search" in text
    assert "Breaks at call 2" in text and "0/12 → 12/12 +100" in text and "Reliability against size" in text
    assert all(outcome.meaning in text for outcome in (Outcome.WRONG_TOOL, Outcome.UNSUPPORTED))
    assert "You can trust muddled with temperature=0.2" in words(client.get("/sweeps/1?min_reliability=0.3"))


def test_a_large_sweep_comes_in_pages_and_its_export_comes_whole(client, stored_url):
    models, scenarios = [f"m{n}" for n in range(MAX_CELLS // 10)], [scenario(f"s{n}") for n in range(11)]
    sweep_of(open_database(stored_url), *models, scenarios=scenarios)
    tiles = [client.get(f"/sweeps/3?page={page}").text.count('href="/cells/') for page in (1, 2)]
    assert tiles == [MAX_CELLS, len(models)]
    assert 'href="?page=2&amp;min_reliability=0.97#cells"' in client.get("/sweeps/3?min_reliability=97").text
    assert client.get("/sweeps/3?page=3").status_code == 404
    assert client.get("/api/sweeps/3/export?format=html").text.count('<div class="tile"') == sum(tiles)


def test_trials_without_a_transcript_still_have_a_page(client, stored_url):
    engine = open_database(stored_url)
    sweep_of(engine)
    rows(engine, "DELETE FROM transcripts")
    assert "it was pruned" in words(client.get("/trials/1"))
    assert "this trial is queued" in words(client.get("/trials/77"))
    assert "Still to come 1" in words(client.get("/cells/17"))


def test_a_stale_verdict_is_pointed_out(client, stored_url):
    assert "Today's grader says" not in words(client.get("/trials/1"))
    rows(open_database(stored_url), "UPDATE trials SET outcome = 'loop' WHERE id = 1")
    assert "toolsoak regrade stores that" in words(client.get("/trials/1"))


def test_history_marks_a_new_digest_and_server(client, stored_url):
    engine = open_database(stored_url)
    identity = {"hash": "new", "backend": "ollama", "server_version": "9.9", "model_digest": "beef", "thinks": False}
    rows(engine, tables.identities.insert().values(**identity, served_model="steady", quantization="Q4_K_M"))
    rows(engine, "UPDATE trials SET identity_hash = 'new' WHERE id > 72")
    response = client.get("/history?model=steady&variant=baseline&scenario=")
    assert response.text.count('class="event"') == 1
    assert "→ beef" in words(response) and "→ ollama 9.9" in words(response)


@pytest.mark.parametrize("path", ["/nothing", "/sweeps/99", "/cells/999", "/trials/x", "/history?limit=0"])
def test_a_bad_address_gets_a_page(client, path):
    response = client.get(path)
    assert response.status_code in (404, 422) and "Go to the latest sweep" in response.text


def test_a_metrics_label_stays_a_label(client):
    client.post("/api/schedules", json={"name": HOSTILE, "cron": "0 1 * * *", "spec": {"models": ["steady"]}})
    samples = [line for line in client.get("/metrics").text.splitlines() if not line.startswith("#")]
    label = r'\w+="(?:[^"\\]|\\["\\n])*"'
    assert any("onerror" in line for line in samples)
    assert all(re.fullmatch(rf"\w+(\{{{label}(,{label})*\}})? [\d.e-]+", line) for line in samples)
    assert 'toolsoak_trials_finished{outcome="wrong_tool"} 6' in samples


def test_chart_geometry():
    axis = Axis(1e8, 1e10, logarithmic=True)
    assert [axis.at(tick) for tick in axis.round_values()[::2]] == [0, 50, 100]
    assert apart([(50, 0.9), (50, 0.9), (50, 0.2)]) == [50, 46, 50]
    assert Axis(0, 0).at(0) == 50
    assert stairs([1, 0.5, None, None]) == [(0, 1), (25, 1), (25, 0.5), (50, 0.5)]
    assert band([(0, 0.2), (100, 0.1)], [(0, 1), (100, 0.9)]) == "0,0 100,10 100,90 0,80"
    segments = stack({Outcome.LOOP: 1, Outcome.PASS: 6, Outcome.TOO_SLOW: 1})
    assert [(each.family, each.start, each.width) for each in segments] == [
        (Family.PASS, 0, 75),
        (Family.STUCK, 75, 25),
    ]


@pytest.mark.parametrize(
    ("path", "kept", "trouble"),
    [
        ("/sweeps/1?min_reliability=9o%25", 'value="9o%"', "written like 95%"),
        ("/?min_reliability=100", "Every cell", "written like 95%"),
        ("/trials?model=steady&sweep_id=one", 'value="steady"', "Sweep id “one”"),
        ("/trials?limit=501", 'value="501"', "less than or equal to 500"),
        ("/trials?modle=steady", "Filter</button>", "there is no such filter"),
        ("/history?name=ordinary&scenario=wlak", 'value="wlak"', "no scenario &#39;wlak&#39;"),
    ],
)
def test_a_typo_leaves_the_page_and_says_what_is_wrong(client, path, kept, trouble):
    response = client.get(path)
    assert (response.status_code, kept in response.text, trouble in response.text) == (422, True, True)


def test_the_list_of_trials_has_a_total_and_pages_both_ways(client):
    def visit(query):
        text = client.get(f"/trials?{html.unescape(query)}").text
        links = {label: link for link, label in re.findall(r'href="\?([^"]*)">\W*(Newer|Older)', text)}
        assert "24 trials, " in text
        return re.findall(r"<b>Trial (\d+)", text), links

    first, links = visit("sweep_id=1&model=steady&limit=10")
    assert (len(first), list(links)) == (10, ["Older"])
    second, links = visit(links["Older"])
    last, ends = visit(links["Older"])
    assert (len({*first, *second, *last}), list(ends)) == (24, ["Newer"])
    assert visit(ends["Newer"])[0] == second
    assert (visit(links["Newer"])[0], list(visit(links["Newer"])[1])) == (first, ["Older"])


def test_the_list_of_trials_marks_probes_and_unjudged_passes(client, stored_url):
    marks = ("probe of step 2", "not judged")
    assert not any(mark in words(client.get("/trials")) for mark in marks)
    engine = open_database(stored_url)
    rows(engine, "UPDATE sweeps SET judge = 'judge'")
    rows(engine, "UPDATE cells SET probe_step = 2 WHERE id = 1")
    assert all(mark in words(client.get("/trials")) for mark in marks)


def test_a_curve_has_a_gap_where_nothing_was_scored():
    rates = [1, None, None, 1, 0.5]
    pieces = [stairs(rates, places) for places in stretches(rates)]
    assert pieces == [[(0, 1), (20, 1)], [(60, 1), (80, 1), (80, 0.5), (100, 0.5)]]


def test_a_large_report_is_kept_only_until_a_result_changes(client, stored_url, monkeypatch):
    monkeypatch.setattr(report_cache, "LARGE", 1)
    reports, engine = client.app.state.reports, open_database(stored_url)
    first = reports.report(sweep := find_sweep(engine, 1))
    assert reports.report(sweep) is first and "undecided," not in words(client.get("/sweeps/1"))
    rows(engine, "UPDATE trials SET outcome = 'undecided', passed = false WHERE id = 1")
    assert "1 trial is undecided" in words(client.get("/sweeps/1"))
    rows(engine, "UPDATE trials SET outcome = 'pass', passed = true WHERE id = 1")
    rows(engine, "UPDATE trials SET outcome = 'undecided', passed = false WHERE id = 7")
    assert [cell.undecided for cell in reports.report(sweep).cells[:2]] == [0, 1]
