"""A database of any release opens whole, and its work goes on."""

import pytest

import toolsoak
from tests.release import plays
from tests.release.stored import (
    FIRST,
    PINNED,
    RELEASES,
    cell_counts,
    part_like,
    pinned,
    run,
    run_json,
    stored_transcripts,
)
from tests.release.verdicts import RELEASED, regraded
from tests.scripted_server import ScriptedServer
from toolsoak.scenario.model import Scenario

ROWS = {release: pinned(f"{release}/rows") for release in RELEASES}
TRIALS = {release: {row["id"]: row for row in rows["trials"]} for release, rows in ROWS.items()}
every_release = pytest.mark.parametrize("release", RELEASES)
RECORD = "Record the verdicts with `python -m tests.release.verdicts`, and read the diff."


@every_release
def test_results_and_reports_are_as_they_were(release_url, release):
    fields = ["repetition", "seed", "outcome", "reason", "first_bad_step", "grader_version"]
    results = run_json("sql", f"SELECT trial_id, {', '.join(fields)} FROM results ORDER BY trial_id")
    finished = [row for row in TRIALS[release].values() if row["state"] == "finished"]
    assert results == [{"trial_id": row["id"], **{field: row.get(field) for field in fields}} for row in finished]
    assert cell_counts(release) == pinned(f"{release}/counts")


@every_release
def test_every_transcript_shows_whole(release_url, release):
    for trial, stored in stored_transcripts(release):
        stored.pop("version", None)
        assert part_like(run_json("show", trial)["transcript"], stored) == stored
        assert part_like(toolsoak.read_transcript(trial).model_dump(), stored) == stored
        shown = run("show", trial, "--raw")
        assert TRIALS[release][trial]["outcome"] in shown
        assert toolsoak.read_transcript(trial).prompts[0][:20] in shown


@every_release
def test_stored_scenarios_keep_their_hashes(release):
    assert [Scenario.from_json(row["document"]).hash for row in ROWS[release]["scenarios"]] == [
        row["hash"] for row in ROWS[release]["scenarios"]
    ]


@every_release
def test_a_half_run_sweep_resumes_with_its_own_seeds_and_variants(release_url, release):
    before = {trial.trial_id: trial for trial in toolsoak.read_trials("halted")}
    with ScriptedServer(plays.script, models=["good"]) as server:
        run("resume", "halted", "--server", server.url)
    after = {trial.trial_id: trial for trial in toolsoak.read_trials("halted")}
    assert (len(before), [trial.outcome for trial in after.values()]) == (3, ["pass"] * 8)
    assert {trial: after[trial] for trial in before} == before
    assert [trial.seed for trial in after.values()] == [TRIALS[release][trial]["seed"] for trial in after]
    first_requests = [request for request in server.requests if not request.results]
    renamed = [trial for trial in after.keys() - before if after[trial].variant != "baseline"]
    assert (len(first_requests), sum("locate" in request.tools for request in first_requests)) == (5, len(renamed))
    assert max(len(request.results) for request in server.requests if "locate" in request.tools) == 1


def test_no_verdict_changes_unless_the_grader_version_does(release_url):
    version, verdicts = regraded()
    assert (PINNED / f"verdicts-{version}.json").exists(), f"Grader version {version} is new. {RECORD}"
    recorded = pinned(f"verdicts-{version}")
    changes = [
        f"{trial}: {old} is now {verdicts.get(trial)}" for trial, old in recorded.items() if old != verdicts.get(trial)
    ]
    advice = "If you meant that, raise GRADER_VERSION." if version in RELEASED else "Did you mean that?"
    assert verdicts == recorded, "\n".join([*changes, f"{advice} {RECORD}"])


def test_the_database_holds_every_outcome_of_the_first_release():
    outcomes = {
        name.removeprefix("schema Outcome.") for name in pinned(f"{FIRST}/names")["routes"] if "schema Outcome." in name
    }
    assert {TRIALS[FIRST][row["trial_id"]]["outcome"] for row in ROWS[FIRST]["transcripts"]} == outcomes
