import csv
import io
import json

import pytest
from markdown_it import MarkdownIt

from tests.api.stored import HOSTILE
from tests.sweeps import rows
from toolsoak.choose.findings import SweepFindings
from toolsoak.render.formats import render_as
from toolsoak.render.rows import inert
from toolsoak.store import tables
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep


@pytest.mark.parametrize("form", ["html", "markdown", "csv", "jsonl"])
def test_a_download_is_what_the_cli_writes(client, cli, form):
    response = client.get(f"/api/sweeps/1/export?format={form}")
    assert response.headers["content-disposition"].startswith('attachment; filename="toolsoak-sweep-1.')
    assert "muddled" in response.text
    assert response.text == cli("report", 1, "--format", form).stdout


def test_csv_holds_the_reports_figures(stored_url, cli):
    cells = json.loads(cli("report", 1, "--format", "json").stdout)["cells"]
    records = list(csv.DictReader(io.StringIO(cli("report", 1, "--format", "csv").stdout)))
    assert len(records) == 12
    for record, cell in zip(records, cells, strict=True):
        for name in "model", "scenario", "variant", "passed", "scored", "rate", "low", "high":
            assert record[name] == ("" if cell[name] is None else str(cell[name]))
        assert int(record["wrong_tool"]) == cell["outcomes"].get("wrong_tool", 0)


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_no_csv_cell_is_a_formula_whatever_the_separator(stored_url, cli, separator):
    text = cli("report", 2, "--format", "csv").stdout
    assert "'=1+1" in text
    values = [value for row in csv.reader(io.StringIO(text), delimiter=separator) for value in row]
    assert not [value for value in values if value.lstrip().startswith(("=", "+", "-", "@"))]


def test_only_formulas_are_changed():
    given = ["+1", " -x", "@a", "a\n=b", "\r=b", "window=4", "a-b", -1.5, None]
    assert list(map(inert, given)) == ["'+1", "' -x", "'@a", "a\n'=b", "\\r=b", "window=4", "a-b", -1.5, None]


def test_json_lines_are_the_results_view(stored_url):
    engine = open_database(stored_url)
    findings = SweepFindings(engine, find_sweep(engine, 1))
    lines = [json.loads(line) for line in "".join(render_as("jsonl", findings)).splitlines()]
    assert [each.trial_id for batch in findings.trials(5) for each in batch] == [line["trial_id"] for line in lines]
    names = ["trial_id", "model", "scenario", "variant", "model_digest", "seed", "outcome", "reason", "passed", "calls"]
    in_view = rows(engine, f"SELECT {', '.join(names)} FROM results WHERE sweep_id = 1 ORDER BY 1")
    assert len(lines) == 72
    assert sorted(tuple(line[name] for name in names) for line in lines) == in_view


def inline_tokens(markdown):
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    assert "html_block" not in {block.type for block in blocks}
    return [token for block in blocks for token in block.children or []]


def test_markdown_tells_the_sweeps_story(stored_url, cli):
    text = cli("report", 1, "--format", "markdown").stdout
    assert "| service-details | 6/6 (61–100%) | 0/6 (0–39%), wrong_tool | n/a, 6 unscored |" in text
    assert "- muddled, walk: Breaks at call 2" in text
    assert "| muddled with temperature=0.2 | all | +100 " in text


@pytest.mark.parametrize("name", [HOSTILE, "_a_ __b__ ~~c~~ &amp; ![i](x) <http://a.example>", "1. # -"])
def test_markdown_shows_hostile_text_as_it_is(stored_url, cli, name):
    rows(open_database(stored_url), tables.cells.update().where(tables.cells.c.model == HOSTILE).values(model=name))
    tokens = inline_tokens(cli("report", 2, "--format", "markdown").stdout.partition("## Outcomes")[0])
    texts = [token.content for token in tokens]
    assert {token.type for token in tokens} == {"text"}
    assert f"Sweep 2: {HOSTILE}" in texts and name in texts
    assert any(text.startswith(f"{name}, ") and "Breaks at call 1" in text for text in texts)
