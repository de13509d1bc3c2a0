from playwright.sync_api import expect

from tests.api.stored import HOSTILE
from tests.dashboard import serving
from tests.sweeps import rows, sweep_of
from toolsoak.store import tables
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import cancel


def test_two_clicks_from_a_red_cell_to_the_evidence(page, stored_url):
    with serving(stored_url) as site:
        page.goto(f"{site}/sweeps/1")
        red = page.locator("a.tile.heat0", has_text="wrong_tool")
        expect(red).to_contain_text("0/6")
        expect(red).to_have_css("background-color", "rgb(247, 189, 187)")
        red.click()
        page.get_by_role("link", name="Repetition 1").press("Enter")
        failing = page.locator("#failing")
        expect(failing).to_be_in_viewport()
        expect(failing.locator(".versus div")).to_contain_text(["get_service_details", "web_search"])


def test_hostile_text_stays_text_and_every_page_fits_a_phone(page, stored_url, cli, tmp_path):
    engine = open_database(stored_url)
    texts = dict.fromkeys(["name", "instance", "pool", "gpu", "server", "backend", "loaded_model", "problem"], HOSTILE)
    worker = {**texts, "models": [HOSTILE], "pull_errors": {HOSTILE: HOSTILE}, "pulls": True, "slots": 1}
    rows(engine, tables.workers.insert().values(**worker, seen_at=sweep_of(engine, HOSTILE, on=[HOSTILE]).created_at))
    cli("report", 2, "--format", "html", "-o", tmp_path / "sweep.html")
    page.set_viewport_size({"width": 360, "height": 740})
    with serving(stored_url) as site:
        paths = ["/", "/sweeps", "/sweeps/2", "/cells/13", "/trials", "/trials/73", "/history", "/fleet"]
        for url in [*(site + path for path in paths), (tmp_path / "sweep.html").as_uri()]:
            page.goto(url)
            assert "<img src=x onerror=" in page.inner_text("main"), url
            assert page.locator("img, main script").count() == 0, url
            assert page.title().endswith(" · toolsoak"), url
            assert page.evaluate("document.documentElement.scrollWidth") == 360, url


def test_the_export_stands_alone(page, stored_url, cli, tmp_path):
    cli("report", 1, "--format", "html", "-o", tmp_path / "sweep.html")
    page.goto((tmp_path / "sweep.html").as_uri())
    expect(page.locator(".tile.heat5").first).to_have_css("background-color", "rgb(184, 230, 203)")
    expect(page.locator("#heat-map .tile")).to_have_count(12)
    assert page.locator("script, [src], a:not([href^='#'])").count() == 0


def test_logging_in_and_following_a_sweep_live(page, stored_url):
    engine = open_database(stored_url)
    sweep = sweep_of(engine, n=3)
    with serving(stored_url, TOOLSOAK_API_TOKEN="secret") as site:
        page.goto(f"{site}/sweeps/{sweep.id}")
        page.get_by_label("API token").fill("secret")
        page.keyboard.press("Enter")
        expect(page.get_by_role("region", name="Progress")).to_contain_text("no worker has started yet")
        page.errors[:] = [error for error in page.errors if "401" not in error]  # the login page's own status

        page.locator("a.tile").focus()
        cancel(engine, sweep.id)
        expect(page.locator("a.tile")).to_contain_text("3 not run")
        expect(page.locator("a.tile")).to_be_focused()
        expect(page.locator("main[data-live]")).to_have_count(0)
