import json

import pytest

from tests.review.shop import run_shop, write_tests


class Shop:
    """A sweep of the shop's tests, and the commands that a user has for it."""

    def __init__(self, cli, folder):
        self.cli, self.folder = cli, write_tests(folder / "tests")
        self.file = folder / "answers.json"
        self.run()

    def run(self, *options, **models):
        run_shop(self.cli, self.folder, *options, **models)

    def sql(self, query):
        return [tuple(row.values()) for row in json.loads(self.cli("sql", "--format", "json", query).stdout)]

    def outcomes(self, scenario="cancel", sweep=1):
        where = f"scenario = '{scenario}' AND sweep_id = {sweep}"
        rows = self.sql(f"SELECT DISTINCT model, outcome, decided_by FROM results WHERE {where}")
        assert len(rows) == len({row[0] for row in rows}), "A model's repetitions differ."
        return {model.removesuffix(":latest"): (outcome, by) for model, outcome, by in rows}

    def trial_of(self, model, scenario="cancel"):
        return self.sql(f"SELECT min(trial_id) FROM results WHERE model LIKE '{model}%' AND scenario = '{scenario}'")[
            0
        ][0]

    def questions(self, *options):
        return json.loads(self.cli("review", "--format", "json", *options).stdout)["questions"]

    def question_of(self, model):
        return next(each["id"] for each in self.questions() if self.trial_of(model) in each["trial_ids"])

    def answer(self, words):
        self.file.write_text(json.dumps(words))
        return self.cli("review", "--answers", self.file)


@pytest.fixture
def shop(cli, sqlite_url, tmp_path):
    return Shop(cli, tmp_path)


@pytest.fixture
def shop_on_both(cli, database_url, tmp_path):
    return Shop(cli, tmp_path)
