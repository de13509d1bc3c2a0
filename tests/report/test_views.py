"""The views, the reports and the Python API tell one story, and it answers a user's questions."""

import json
import random

import pytest

import toolsoak
from tests.scripted_server import ScriptedServer, call
from tests.sweeps import rows
from toolsoak.store import tables

SCENARIO = """
name: book
prompt: [Book Oslo for 2., "Two beds in Oslo, please.", Oslo x2]
tools:
  - name: book
    parameters:
      type: object
      properties: {city: {type: string}, beds: {type: integer}, note: {type: string}}
      required: [city, beds]
    returns: booked
expect:
  calls: [{tool: book, arguments: {city: Oslo, beds: 2}}]
"""


def test_views_reports_history_and_python_count_the_same_trials(results_on_both, read):
    draw, engine = random.Random(1), results_on_both.engine
    cells = {(f"m{number}", "s"): draw.choices("..xxiqec", k=8) for number in range(24)}
    cells["stopped", "s"] = "x.x-.x.."
    cells["early-failures", "s"] = "..qxxxxx"
    for decide in (None, 0.9):
        sweep = results_on_both.add(cells, decide=decide)
        reported = {
            cell["model"]: (cell["passed"], cell["scored"]) for cell in read("report")["cells"] if cell["scored"]
        }
        in_view = rows(engine, f"SELECT model, passed, scored FROM reliability WHERE sweep_id = {sweep.id}")
        latest = {series["model"]: series["points"][0] for series in read("report", "--history", 1)["series"]}
        counted = [trial for trial in toolsoak.read_trials() if trial.counted and trial.scored]
        assert {model: (passed, scored) for model, passed, scored in in_view if scored} == reported
        assert {model: (point["passed"], point["scored"]) for model, point in latest.items()} == reported
        assert (sum(trial.passed for trial in counted), len(counted)) == tuple(
            map(sum, zip(*reported.values(), strict=True))
        )
        assert (reported["stopped"], reported["early-failures"]) == (((1, 3), (2, 2)) if decide else ((4, 7), (2, 7)))


def test_python_and_json_lines_carry_every_column_of_the_view(results_on_both, cli, read):
    results_on_both.add({("m", "s"): [(".", {"answer": "Done.", "paraphrase": 2})]}, decide=0.5, name="n")
    (in_view,) = read("sql", "SELECT * FROM results")
    line = json.loads(cli("report", "--format", "jsonl").stdout)
    assert line == toolsoak.read_trials()[0].model_dump(mode="json")
    assert line.keys() == in_view.keys()
    spelled_apart = {"finished_at", "flags", "tags", "settings"}
    assert {name: line[name] for name in line.keys() - spelled_apart} == {
        name: in_view[name] for name in line.keys() - spelled_apart
    }


@pytest.fixture
def booked(cli, results_on_both, tmp_path):
    """The model gets both arguments wrong on the third paraphrase, and only there."""

    def script(request):
        if request.results:
            return "All set.\x00"
        if request.prompts[0] == "Oslo x2":
            return call("book", city="Oslo x2", note="a\x00\ud800")
        return call("book", city="Oslo", beds=2)

    (tmp_path / "book.yaml").write_text(SCENARIO)
    with ScriptedServer(script, ["good"]) as server:
        result = cli("run", "--server", server.url, "-m", "good", "-s", tmp_path / "book.yaml", "-n", 15, "--seed", 1)
    assert result.exit_code == 0, result.output
    return results_on_both.engine


def test_sql_tells_which_paraphrase_fails_with_which_arguments_and_what_was_said(booked, cli, read, words):
    assert rows(booked, "SELECT DISTINCT paraphrase, prompt, outcome = 'pass', answer FROM results ORDER BY 1") == [
        (1, "Book Oslo for 2.", True, "All set.\\x00"),
        (2, "Two beds in Oslo, please.", True, "All set.\\x00"),
        (3, "Oslo x2", False, "All set.\\x00"),
    ]
    cities = "SELECT DISTINCT arguments ->> 'city', right_so_far FROM step_results ORDER BY 1"
    assert rows(booked, cities) == [("Oslo", True), ("Oslo x2", False)]

    (cell,) = read("report")["cells"]
    failures = cell["scored"] - cell["passed"]
    assert (cell["flaky"], [each["always_fails"] for each in cell["paraphrases"]]) == (False, [False, False, True])
    assert f"failed all {failures} times on “Oslo x2”" in words("report")

    wrong = "SELECT argument, problem, actual, count(*) FROM argument_errors GROUP BY 1, 2, 3 ORDER BY 1"
    expected = [("beds", "missing", None, failures), ("city", "wrong_value", '"Oslo x2"', failures)]
    assert rows(booked, wrong) == expected
    with booked.begin() as connection:
        connection.execute(tables.wrong_arguments.delete().where(tables.wrong_arguments.c.argument == "beds"))
    assert cli("regrade").exit_code == 0
    assert rows(booked, wrong) == expected


@pytest.mark.parametrize(
    ("by_paraphrase", "remark"),
    [
        ([".x..", "..x.", "x..."], "flaky"),
        (["....", "....", "xxxx"], "always fails on paraphrase 3"),
        (["....", "....", "x"], None),  # once is chance
        (["xxxx", "xxxx", "xxxx"], None),
    ],
)
def test_a_flaky_cell_is_told_from_one_paraphrase_that_always_fails(results, cli, by_paraphrase, remark):
    trials = [(letter, {"paraphrase": number}) for number, each in enumerate(by_paraphrase, 1) for letter in each]
    results.add({("m", "s"): trials}, prompt=["One.", "Two.", "Three."])
    for form in ("markdown", "html"):
        printed = cli("report", "--format", form).stdout
        assert [each for each in ("flaky", "always fails on paraphrase 3") if each in printed] == [remark] * bool(
            remark
        )
