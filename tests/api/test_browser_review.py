"""Answering in Chromium."""

from playwright.sync_api import expect

from tests.api.test_browser_findings import fits, run
from tests.dashboard import serving
from tests.review.shop import shop, write_tests
from tests.scripted_server import ScriptedServer


def test_questions_are_answered_by_key_and_a_verdict_is_overturned(page, sqlite_url, tmp_path):
    with ScriptedServer(shop, models=["odd", "logged", "twin"]) as server:
        run(server, "-s", write_tests(tmp_path / "tests"), "-n", 1)
    heading, question = page.get_by_role("heading", level=1), page.get_by_role("region", name="Question")
    verdict = page.get_by_role("region", name="Verdict")

    def press(key):
        with page.expect_navigation():
            page.keyboard.press(key)

    with serving(sqlite_url) as site:
        page.goto(f"{site}/review")
        expect(heading).to_have_text("Question 1 of 3")
        expect(question.locator(".actual")).to_contain_text("<script>alert(1)</script>")
        expect(question.locator(".actual mark").first).to_have_text("set_status")
        fits(page)
        for key, then in (("r", 2), ("u", 1), ("w", 2), ("s", 3)):
            press(key)
            expect(heading).to_have_text(f"Question {then} of 3")
        expect(question).to_contain_text("No model passes hours")
        press("w")
        expect(page.locator("main")).to_contain_text("but the 1 that you skipped")
        page.get_by_role("button", name="Draw them").click()
        expect(question).to_contain_text("Did the model do the job")
        press("r")
        expect(page.locator("main")).to_contain_text("confirmed 1 of 1 random pass")

        page.goto(f"{site}/trials/1")
        expect(verdict).to_contain_text("A person answered wrong")
        press("r")
        expect(verdict).to_contain_text("A person found it right")
        press("u")
        expect(verdict).not_to_contain_text("A person found it right")
        fits(page)
        press("n")
        expect(verdict).to_contain_text("set_aside")
        expect(page.locator("#graded")).to_be_in_viewport()
        press("p")
        expect(heading).to_contain_text("Trial 1")
