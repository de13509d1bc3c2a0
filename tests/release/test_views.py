"""The release's trials gain the views' new columns."""

import sqlalchemy as sa

from tests.release.stored import restore, run, run_json, stored_transcripts
from toolsoak.text import printable


def test_old_trials_get_their_answers_and_arguments_and_after_a_regrade_their_wrong_ones(release_url):
    results = {row["trial_id"]: row for row in run_json("sql", "SELECT trial_id, paraphrase, answer FROM results")}
    for trial, stored in stored_transcripts():
        said = stored["turns"][-1]["reply"].get("text", "").strip() if stored.get("turns") else ""
        drawn = stored.get("values", {}).get("prompt:0")
        assert (results[trial]["answer"] or "")[:99] == printable(said)[:99]
        assert results[trial]["paraphrase"] == (None if drawn is None else drawn + 1)
    assert any(row["paraphrase"] for row in results.values())
    hosts = "SELECT arguments ->> 'host' AS host FROM step_results WHERE model = 'recovers' ORDER BY step"
    assert run_json("sql", hosts) == [{"host": "db8"}, {"host": "db7"}]
    run("regrade", "ping")
    wrong = "SELECT argument, problem, actual FROM argument_errors WHERE model = 'wrong-value'"
    assert run_json("sql", wrong) == [{"argument": "host", "problem": "wrong_value", "actual": '"db8"'}]


def test_an_upgrade_keeps_grants_and_views_built_on_ours(postgres_url, monkeypatch):
    restore(postgres_url)
    monkeypatch.setenv("TOOLSOAK_DATABASE_URL", postgres_url)
    engine = sa.create_engine(postgres_url.replace("postgresql://", "postgresql+psycopg://"), poolclass=sa.NullPool)
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE VIEW mine AS SELECT * FROM reliability; GRANT SELECT ON results TO PUBLIC")
        before = connection.exec_driver_sql("SELECT * FROM mine ORDER BY cell_id, model_digest").all()
    run("db", "upgrade")
    with engine.connect() as connection:
        assert connection.exec_driver_sql("SELECT * FROM mine ORDER BY cell_id, model_digest").all() == before
        assert connection.exec_driver_sql("SELECT has_table_privilege('public', 'results', 'SELECT')").scalar()
