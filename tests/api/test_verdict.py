"""One verdict, at any reliability, on the page, in its exports and in the terminal."""

import html
import json
import re

import pytest

from toolsoak.text import percent
from toolsoak_api.warnings import HEADER


def plain(text):
    """The words of HTML, Markdown or a terminal's output."""
    shown = html.unescape(re.sub(r"<[^>]*>", " ", re.sub(r"(?s)<head>.*</head>|</?code>", "", text)))
    return " ".join(re.sub(r"[\\`]", "", shown).split())


def every_form(client, cli, sweep, reliability=None):
    page = client.get(f"/sweeps/{sweep}", params={"min_reliability": reliability} if reliability else {}).text
    links = map(html.unescape, re.findall(r'href="(/api/sweeps/\d+/export\?format=(?:html|markdown).*?)"', page))
    options = ["--reliability", reliability] if reliability else []
    written = [cli("report", sweep, "--format", form, *options).stdout for form in ("html", "markdown", "table")]
    assert [client.get(link).text for link in links] == written[:2]
    return [plain(text) for text in (page, *written)]


def says_of(found):
    """The summary, and each model's reason and bound."""
    bounds = [percent(each["lower_bound"]) for each in found["candidates"] if each["lower_bound"] is not None]
    return [*map(plain, [found["summary"], *(each["reason"] for each in found["candidates"])]), *bounds]


@pytest.mark.parametrize(
    ("reliability", "headline"),
    [
        (None, "No model is proven yet."),
        ("33.3%", "You can trust muddled with temperature=0.2 at 33.3%."),
        ("0.975", "No model is proven yet."),
    ],
)
def test_every_form_gives_the_verdict_and_figures_of_recommend(client, cli, reliability, headline):
    found = json.loads(cli("recommend", 1, "--format", "json", "--reliability", reliability or 0.9).stdout)
    models = [each for each in client.get("/api/sweeps/1/report").json()["models"] if each["scored"]]
    scores = [
        f"{percent(each['rate'])} {percent(each['fixed_low'])[:-1]}–{percent(each['fixed_high'])}" for each in models
    ]
    for text in every_form(client, cli, 1, reliability):
        assert [each for each in (headline, *says_of(found), *scores) if each not in text.replace("| ", "")] == []


def test_a_sweep_that_fails_everywhere_is_never_trusted(client, cli):
    for form in ("html", "markdown", "table"):
        text = plain(cli("report", 1, "-m", "muddled", "--variant", "baseline", "--format", form).stdout)
        assert "No model holds up everywhere." in text and "You can trust" not in text


@pytest.mark.parametrize(("typed", "shown"), [("97.5", "97.5"), ("97,5 %", "97.5"), (".975", "97.5"), ("", "90")])
def test_a_page_takes_a_reliability_as_people_type_it(client, typed, shown):
    assert f"at least {shown}% reliable" in client.get("/sweeps/1", params={"min_reliability": typed}).text


@pytest.mark.parametrize("path", ["/sweeps/1?", "/api/sweeps/1/recommendation?", "/api/sweeps/1/export?format=html&"])
@pytest.mark.parametrize("typed", ["0", "1", "100%25", "-5", "nan", "inf", "most"])
def test_what_is_no_reliability_is_refused(client, path, typed):
    response = client.get(f"{path}min_reliability={typed}")
    assert response.status_code == 422 and "written like 95% or 0.95" in response.text


def test_a_reliability_is_never_dropped_without_a_word(client, cli):
    for options in (["--format", "csv"], ["--format", "json"], ["--history", 3]):
        result = cli("report", 1, "--reliability", 0.5, *options)
        assert result.exit_code == 2 and "is for the verdict" in result.stderr
    response = client.get("/api/sweeps/1/export?format=csv&min_reliability=0.5")
    assert response.text == cli("report", 1, "--format", "csv").stdout and "no effect" in response.headers[HEADER]
