"""Each model by tag, its failures in groups, and the grid that is folded beneath them."""

import csv
import io
import json
import random
import re

import pytest
from fastapi.testclient import TestClient
from pytest import approx

from toolsoak.report import cells
from toolsoak.report.cells import sweep_report
from toolsoak.report.kinds import rates_by_tag
from toolsoak.report.scores import Count, Design, score
from toolsoak.store.sweeps import find_sweep
from toolsoak_api.app import create_app

KINDS = {"write": ["writes", "book"], "refuse": ["refusals"], "look": ["look-ups"]}
ABOUT = {f"{kind}-{n}": {"tags": tags} for kind, tags in KINDS.items() for n in range(8)}


def trials_of(model, **failing):
    return {(model, name): failing.get(name.partition("-")[0], "." * 10) for name in ABOUT}


@pytest.fixture
def two_models(results):
    results.add(trials_of("large", refuse="x" * 6 + "....") | trials_of("small", write="aaaa" + "." * 6), about=ABOUT)
    with TestClient(create_app(results.engine), base_url="http://localhost") as client:
        yield client


def test_each_model_is_safe_for_some_kinds_and_not_for_others(two_models, words, cli):
    large = "Safe for writes, look-ups, book. Not for refusals (40%)."
    small = "Safe for refusals, look-ups. Not for writes (60%), book (60%)."
    for text in (words("report"), cli("report", "--format", "markdown").stdout):
        assert large in text and small in text
        assert text.index("By kind of task") < text.index("Commonest failures") < text.index("write-7")
        assert re.search(r"bad_arguments in writes(: | \| )32 trials in 8 scenarios, costing 13 points", text)
    html = two_models.get("/").text
    assert re.findall(r'class="tag wraps bad"[^>]*>([\w-]+)', html) == ["writes", "book", "refusals"]
    assert html.index('id="kinds"') < html.index('id="failures"') < html.index('id="models"')
    assert 'class="tag wraps bad"' not in two_models.get("/?min_reliability=0.3").text


def test_tags_reach_the_exports_and_the_list_of_trials(two_models, read, cli):
    report = read("report")
    assert report["tags"][0] == {"name": "writes", "broad": True, "scenarios": 8, "share": approx(1 / 3)}
    example = report["models"][0]["failures"][0]["example_trial"]
    assert two_models.get(f"/api/trials/{example}").json()["result"]["outcome"] == "bad_arguments"
    assert next(csv.DictReader(io.StringIO(cli("report", "--format", "csv").stdout)))["tags"] == "writes,book"
    assert json.loads(cli("report", "--format", "jsonl").stdout.splitlines()[0])["tags"] == ["writes", "book"]
    counts = [
        len(two_models.get("/api/trials", params={"tag": t, "limit": 500}).json()["trials"])
        for t in ("book", "boo", "%")
    ]
    assert counts == [160, 0, 0]


@pytest.mark.parametrize(
    ("trials", "options"),
    [
        ("....", {}),
        ("x", {}),
        ("." * 70 + "?" * 30, {}),
        ("?" * 100, {}),
        ("." * 70 + "o" * 30, {}),
        ("." * 100, {"judge": "judge"}),
        ("." * 100, {"columns": {"settings": {"temperature": 0}}}),
    ],
    ids=["few", "one-failure", "undecided", "all-undecided", "unscored", "not-judged", "identical"],
)
def test_what_is_not_known_makes_a_kind_neither_safe_nor_unsafe(results, words, trials, options):
    results.add({("m", "a"): trials, ("m", "b"): "x"}, about={"a": {"tags": ["one"]}}, **options)
    assert "Not known yet: one" in words("report")
    assert "Safe for one" not in words("report")


def test_a_kind_is_not_safe_while_one_of_its_scenarios_has_not_run(results, words):
    about = {name: {"tags": ["one"]} for name in "ab"}
    results.add({("m", "a"): "." * 100, ("m", "b"): "q" * 100, ("m", "c"): "." * 100}, about=about)
    assert "Safe for untagged. Not known yet: one (100/100)." in words("report")


def test_a_rate_goes_by_weight(results_on_both, read):
    about = {"often": {"weight": 99, "tags": ["all"]}, "once": {"tags": ["all"]}}
    results_on_both.add({("m", "often"): "." * 10, ("m", "once"): "x" * 10}, about=about)
    (model,) = read("report")["models"]
    (point,) = read("report", "--history", 1)["series"][0]["points"]
    assert [model["rate"], model["by_tag"][0]["rate"], point["rate"]] == approx([0.99] * 3)
    assert model["failures"][0]["share"] == approx(0.01)
    assert model["fixed_low"] < 0.75  # it rests on little more than ten trials


def test_the_bounds_of_a_weighted_rate_hold():
    rng, misses = random.Random(1), 0
    for _ in range(400):
        scenarios = [(rng.choice([1, 1, 0.9, 0.5]), rng.paretovariate(1.2)) for _ in range(12)]
        truth = sum(rate * weight for rate, weight in scenarios) / sum(weight for _, weight in scenarios)
        counts = [Count(sum(rng.random() < rate for _ in range(8)), 0, 8, weight) for rate, weight in scenarios]
        found = score(counts, Design())
        misses += not found.low <= truth <= found.high
    assert misses <= 20


def test_the_grid_is_folded_sorted_and_filtered(two_models, cli):
    def rows(query):
        html = two_models.get(f"/{query}").text.partition('id="grid"')[2]
        return html.startswith(' class="fold" open'), re.findall(r'<th scope="row"><div>([\w-]+)', html)

    is_open, names = rows("")
    assert (is_open, names[0], names[8], len(names)) == (False, "refuse-0", "write-0", 24)
    assert rows("?sort=name")[1][0] == "look-0"
    assert rows("?sort=sweep") == (True, list(ABOUT))
    assert rows("?model=small")[1][0] == "write-0"
    assert [len(rows(query)[1]) for query in ("?failures=true", "?failures=true&model=large", "?tag=book")] == [
        16,
        8,
        8,
    ]
    assert "<details><summary>24 rows, worst first" in cli("report", "--format", "markdown").stdout


def test_a_long_report_lists_only_its_worst_scenarios(results, words):
    results.add({("m", f"s{n}"): "x." if n % 5 else ".." for n in range(100)} | {("m", "worst"): "xx"})
    text = words("report")
    assert "#1 worst 0 s1 50" in text and "81 of 101 scenarios had a failure" in text and "s99" not in text
    assert "s99" in words("report", "--all")


def test_a_model_just_under_the_goal_is_rarely_called_safe_for_anything(results):
    results.add(trials_of("m"), about=ABOUT)
    report, rng, wrong = sweep_report(results.engine, find_sweep(results.engine)), random.Random(2), 0
    for _ in range(400):
        drawn = [
            cell.model_copy(update={"passed": sum(rng.random() < 0.899 for _ in range(10))}) for cell in report.cells
        ]
        wrong += any(rate.standing(0.9) == "safe" for rate in rates_by_tag(drawn, report.tags, Design()))
    assert wrong <= 20


def test_a_search_ranks_by_rate_however_few_scenarios_it_drew(results, monkeypatch, words):
    monkeypatch.setattr(cells, "design_of", lambda sweep: Design(0.9, drawn=True))
    drawn = {("quick", "a"): "....", ("quick", "b"): "----", ("slow", "a"): "...x", ("slow", "b"): "x---"}
    results.add(drawn, about={"a": {"weight": 4}})
    assert re.search(r"#1 quick 100% .* #2 slow 60% ", words("report"))
