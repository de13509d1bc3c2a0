import csv
import io
import json

import pytest
import sqlalchemy as sa
from pytest import approx
from statsmodels.stats.proportion import proportion_confint

from toolsoak.report.cells import sweep_report
from toolsoak.stats.sequential import anytime_interval

NEW_DIGEST = {"identity": {"model_digest": "b" * 64}}


def test_a_cell_has_the_public_fields(results_on_both, read):
    results_on_both.add({("m", "s"): ".....x.xa.ii"})
    (cell,) = read("report")["cells"]
    low, high = proportion_confint(7, 10, method="wilson")
    assert cell.items() >= {
        **{"model": "m", "scenario": "s", "variant": "baseline", "target": None, "backend": "ollama"},
        **{"model_digest": "a" * 64, "trials": 12, "scored": 10, "passed": 7, "rate": 0.7, "unscored": 2},
        **{"interval_method": "wilson", "commonest_failure": "wrong_tool", "example_trial": 6},
        "outcomes": {"pass": 7, "wrong_tool": 2, "bad_arguments": 1, "infra_error": 2},
    }.items()  # fmt: skip
    assert (cell["low"], cell["high"], cell["pass_hat_k"]["2"]) == approx((low, high, 7 / 10 * 6 / 9))


def test_the_table_shows_each_cell(results, words):
    results.add({("m", "s"): ".....x.xa.ii"})
    assert "s 7/10 70% 40–89% 2 wrong_tool, 2 unscored" in words("report")


def test_unscored_and_unrun_cells_have_no_rate(results_on_both, read, words):
    results_on_both.add(
        {("plain", "s"): "uuu", ("down", "s"): "iii", ("asleep", "s"): "eec", ("busy", "s"): "qqq"}, calls=5
    )
    report = read("report")
    assert {(each["rate"], each["low"], each["high"]) for each in report["cells"] + report["models"]} == {(None,) * 3}
    counts = [(cell["trials"], cell["not_run"], cell["pending"]) for cell in report["cells"]]
    assert counts == [(3, 0, 0), (3, 0, 0), (0, 3, 0), (0, 0, 3)]
    table = words("report")
    assert "n/a 3 unscored (unsupported)" in table
    assert "n/a 3 not run" in table
    assert "0%" not in table
    assert read("recommend")["choice"] is None
    assert read("report", "--history", 5) == {"series": [], "notes": [], "latest": None}


@pytest.mark.parametrize("change", [{"model_digest": "b" * 64}, {"server_version": "0.25.0"}, {"backend": "vllm"}])
def test_different_digests_and_servers_are_kept_apart(results, read, words, change):
    results.add({("m", "s"): [".", ".", ".", ("x", {"identity": change}), "i"]})
    report = read("report")
    assert [(cell["trials"], cell["passed"]) for cell in report["cells"]] == [(4, 3), (1, 0)]
    assert len(report["models"]) == 2
    assert "more than one digest or server" in words("report")


def test_what_is_no_new_digest_makes_no_new_cell(results, read):
    other_host, half_known = {"identity": {"memory_bytes": 3 * 10**9}}, {"identity": {"model_digest": None}}
    results.add({("m", "s"): ["i", ".", (".", other_host), ("o", half_known)], ("m", "t"): "iiii"})
    report = read("report")
    assert [(cell["trials"], cell["model_digest"]) for cell in report["cells"]] == [(4, "a" * 64)] * 2
    assert [model["memory_bytes"] for model in report["models"]] == [3 * 10**9]


def test_a_score_weighs_scenarios_equally(results, read):
    results.add({("m", "s"): "." * 20, ("m", "t"): "xx" + "i" * 18})
    (model,) = read("report")["models"]
    assert (model["rate"], model["worst_scenario"], model["interval_method"]) == (0.5, "t", "clustered")
    assert (model["low"], model["high"]) == approx(proportion_confint(1, 2, method="wilson"))


def test_latency_leaves_out_unscored_trials(results, read):
    timed = [(".", {"seconds": seconds, "generation_seconds": seconds / 2}) for seconds in (1, 2, 3)]
    results.add({("m", "s"): [*timed, ("i", {"seconds": 300})]})
    (cell,) = read("report")["cells"]
    assert (cell["seconds_p50"], cell["seconds_p90"], cell["tokens_per_second"]) == approx((2, 2.8, 60 / 3))


def test_a_stopped_cell_counts_only_up_to_its_decision(results_on_both, read, words):
    results_on_both.add({("m", "s"): "xixx-.x."}, decide=0.9)
    (cell,) = read("report")["cells"]
    assert (cell["trials"], cell["scored"], cell["not_run"], cell["decision"]) == (4, 3, 0, "below")
    assert (cell["interval_method"], cell["high"]) == ("confidence_sequence", anytime_interval(0, 3, 0.9).high)
    assert "below 90%" in words("report")
    (point,) = read("report", "--history", 1)["series"][0]["points"]
    assert (point["scored"], point["high"]) == (3, cell["high"])


def test_failures_that_finish_early_do_not_bias_a_cell_being_decided(results, read):
    results.add({("m", "s"): "..qxxxq"}, decide=0.9)
    (cell,) = read("report")["cells"]
    assert (cell["scored"], cell["passed"], cell["pending"], cell["decision"]) == (2, 2, 5, None)


def test_unscored_trials_leave_the_curve_without_lowering_it(results, read):
    broke = ("x", {"calls_right": 3, "context_used": 900})
    results.add({("m", "s"): [*[("o", {"calls_right": 2})] * 6, broke, ".", "i", ("a", {"calls_right": 5})]}, calls=5)
    survival = read("report")["cells"][0]["survival"]
    steps = survival["steps"]
    assert [step["rate"] for step in steps] == approx([1, 1, 1, 2 / 3, 2 / 3, 1 / 3])
    assert [step["at_risk"] for step in steps] == [9, 9, 3, 3, 2, 2]
    assert (steps[3]["low"], steps[3]["high"]) == approx(proportion_confint(2, 3, method="wilson"))
    assert [step["failures"] for step in steps[3:]] == [{"wrong_tool": 1}, {}, {"bad_arguments": 1}]
    assert (survival["break_step"], survival["context_used"], survival["context_available"]) == (4, 900, 8192)


def test_a_chain_that_always_overflows_neither_breaks_nor_holds(results, words):
    results.add({("m", "s"): [("o", {"calls_right": 6})] * 3}, calls=10)
    assert "Right for 6 calls, after which no trial was scored" in words("report")


def test_many_curves_get_a_line_each(results, words):
    results.add({("m", f"s{n}"): [("x", {"calls_right": n}), "."] for n in range(6)}, calls=5)
    table = words("report")
    assert "s2 ██▄▄▄▄ call 3 500/8,192" in table
    assert "s5 █████▄ answer" in table
    assert words("report", "--all").count("Breaks at") == 6


def test_a_variant_shows_what_it_removed(results, read, words):
    results.add({("m", "s", "baseline"): "xxxxxxxxx.", ("m", "s", "window=1"): "a........."}, calls=3)
    (effect,) = read("report")["variant_effects"]
    assert effect["overall"].items() >= {"verdict": "better", "test": "mcnemar", "p_value": approx(2**-7)}.items()
    assert "removed 9 wrong_tool; added 1 bad_arguments" in words("report")


def test_a_variant_that_changes_nothing_is_reported_as_such(results, read, words):
    results.add({("m", "s", "baseline"): "..", ("m", "s", "window=4"): ""})
    report = read("report")
    assert [cell["variant"] for cell in report["cells"]] == ["baseline"]
    assert [cell["variant"] for cell in report["skipped"]] == ["window=4"]
    assert "window=4 changes nothing in s" in words("report")


def test_replies_that_never_finished_are_placed(results, words):
    results.add({("m", "s"): ["n", ("n", {"flags": "after_result"}), ("n", {"flags": "after_result,slow_host"})]})
    table = words("report")
    assert "m (1 before, 2 after)" in table
    assert "Time cut 1 trial of m on a host too slow" in table


def test_temperature_0_is_pointed_out(results, words):
    results.add({("m", "s"): ".."})
    assert "temperature 0" not in words("report")
    results.add({("m", "s"): ".."}, columns={"settings": {"temperature": 0}})
    assert "temperature 0" in words("report")


def test_a_large_sweep_with_long_names_fits_80_columns(results, words):
    models = [f"hf.co/somebody/A-Model-With-A-Long-Name-Instruct-GGUF:UD-Q{n}_K_XL" for n in range(12)]
    scenarios = [f"recover-from-an-error-that-a-tool-returned-halfway-{n}" for n in range(40)]
    cells = {(model, name): "." for model in models for name in scenarios}
    results.add(cells | {(models[3], scenarios[7]): "x"})
    table = words("report")
    assert all(name in table for name in models + scenarios)
    assert f"{scenarios[7]} 0/1 0% 0–79% 1 wrong_tool, calls only each of 39 others 1/1" in table
    assert words("report", "--all").partition("Across scenarios")[0].count(" 1/1 ") == 479


def test_names_stay_text(results, cli):
    results.add({("[red]m\u202e", "s"): ".x"}, identity={"[red]m\u202e": {"server_version": "\x1b[2J"}})
    for command in (["report"], ["report", "--history", 2], ["recommend"], ["gate", "--floor", 1]):
        output = cli(*command).output
        assert "[red]m\\u202e" in output
        assert not {"\x1b", "\u202e"} & set(output)


def test_selecting(results, read, words):
    results.add({(model, name): "." for model in ("a:latest", "b:1b", "b:7b") for name in ("one", "two")})

    def selected(*options):
        return [(cell["model"], cell["scenario"]) for cell in read("report", *options)["cells"]]

    assert selected("-m", "a", "-s", "suite-t") == [("a:latest", "two")]
    assert selected("-m", "b:*", "-s", "one") == [("b:1b", "one"), ("b:7b", "one")]
    assert "They have: a:latest, b:1b, b:7b" in words("report", "-m", "c", status=2)
    assert "They have: baseline" in words("report", "--variant", "windw", status=2)


def test_files_and_formats(results, cli, words, tmp_path):
    assert "no sweep yet" in words("report", status=2)
    results.add({("m", "s"): ".x"})
    for form in ("table", "json", "markdown", "csv", "jsonl"):
        assert words("report", "--format", form, "-o", tmp_path / form) == ""
        assert (tmp_path / form).read_bytes() == cli("report", "--format", form).stdout_bytes
    assert [row["passed"] for row in csv.DictReader(io.StringIO((tmp_path / "csv").read_text("utf-8-sig")))] == ["1"]
    assert [json.loads(line)["outcome"] for line in (tmp_path / "jsonl").read_text().splitlines()] == [
        "pass",
        "wrong_tool",
    ]
    assert "<html" in cli("report", "--format", "html").stdout
    assert "Cannot write" in words("report", "-o", tmp_path / "missing" / "report.txt", status=1)


def test_history_marks_what_changed(results_on_both, read, words):
    add = results_on_both.add
    add({("m", "s"): "....", ("m", "t"): "...."}, name="nightly")
    add({("other", "s"): "xxxx"})
    add({("m:latest", "s"): "xx..", ("m:latest", "t"): "..ii"}, name="nightly", columns=NEW_DIGEST)
    upgraded = {"identity": NEW_DIGEST["identity"] | {"server_version": "0.25.0"}}
    add({("m", "s"): "....", ("m", "t"): "...."}, name="nightly", columns=upgraded, prompt="Edited.")
    (series,) = read("report", "nightly", "--history", 5)["series"]
    assert [(point["sweep_id"], point["rate"]) for point in series["points"]] == [(1, 1), (3, 0.75), (4, 1)]
    changed = [[change["what"] for change in point["changes"]] for point in series["points"]]
    assert changed == [[], ["digest"], ["server", "scenario", "scenario"]]
    assert series["points"][0]["low"] == approx(proportion_confint(8, 8, method="wilson")[0])
    (series,) = read("report", "--history", 3, "-m", "m", "-s", "s")["series"]
    assert [point["rate"] for point in series["points"]] == [1, 0.5, 1]
    assert "server ollama 0.24.0 → ollama 0.25.0" in words("report", "--history", 5)


def test_a_report_does_not_read_other_sweeps_trials(results):
    sweep = results.add({("m", "s"): ".x" * 5, ("m", "t"): ".x" * 5})
    work = []

    def instructions():
        work.clear()
        sweep_report(results.engine, sweep)
        return len(work)

    sa.event.listen(results.engine, "checkout", lambda db, *_: db.set_progress_handler(lambda: work.append(1), 1))
    alone = instructions()
    results.add({("m", f"s{n}"): "." * 20 for n in range(100)})
    assert 0 < instructions() <= 1.2 * alone


def test_passing_only_the_scenarios_that_were_scored_does_not_win(results, read, words):
    trials = {"partial": ["....", "oooo", "eeee"], "full": ["....", "....", "...x"]}
    results.add({(model, name): each for model in trials for name, each in zip("abc", trials[model], strict=True)})
    assert [(each["model"], each["scenarios"]) for each in read("report")["models"]] == [("full", 3), ("partial", 1)]
    assert "#2 partial (1 of 3 scenarios)" in words("report")


def test_an_output_files_suffix_picks_the_format(results, cli, tmp_path):
    results.add({("a", "s"): ".."})
    cli("report", "-o", page := tmp_path / "r.html")
    assert page.read_text().lower().startswith("<!doctype html>")
    cli("report", "-o", page, "--format", "table")
    assert page.read_text().startswith("Sweep 1")


def test_a_sweep_that_is_not_there(results, words):
    results.add({("a", "s"): ".."}, name="first")
    assert "Did you mean first?" in words("report", "frist", status=2)
    words("schedule", "add", "night", "--cron", "@daily", "--timezone", "UTC", "-m", "a")
    assert "The schedule night has not run yet" in words("gate", "night", status=2)
