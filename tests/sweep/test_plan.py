from datetime import UTC, datetime, time
from zoneinfo import ZoneInfo

import pytest

from tests.sweeps import column, rows, scenario, sweep_of
from toolsoak.errors import InputError
from toolsoak.store.database import open_database
from toolsoak.sweep.files import load_sweep, shipped_sweeps
from toolsoak.sweep.plan import plan_sweep
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.timing import next_occurrence, parse_until


def seeds(engine, sweep):
    query = f"SELECT DISTINCT repetition, seed FROM trials JOIN cells ON cells.id = cell_id WHERE sweep_id = {sweep.id}"
    return [seed for _, seed in sorted(rows(engine, query))]


def test_each_repetition_has_its_own_seed_across_models_and_variants(database_url):
    engine = open_database()
    wide = sweep_of(engine, "a", "b", n=500, variants=["baseline", "directive-prompt"], seed=2**63 - 1)
    drawn = seeds(engine, wide)
    assert len(drawn) == len(set(drawn)) == 500
    assert all(0 < seed < 2**31 for seed in drawn)
    assert seeds(engine, sweep_of(engine, n=3, seed=wide.seed)) == drawn[:3]


def test_scenarios_share_no_seeds(engine):
    assert len(set(seeds(engine, sweep_of(engine, scenarios=[scenario("one"), scenario("two")], n=20)))) == 40


def test_a_given_seed_means_the_same_in_every_release(engine):
    assert seeds(engine, sweep_of(engine, n=2, seed=1)) == [1513601330, 693335568]


def test_a_sweep_gets_fresh_seeds_and_neighbouring_seeds_share_none(engine):
    sweeps = [sweep_of(engine, n=20, seed=seed) for seed in (None, None, 0, 1)]
    assert len({seed for sweep in sweeps for seed in seeds(engine, sweep)}) == 80


def test_duplicates_merge_and_each_target_gets_the_whole_matrix(engine):
    variants = ["window=4+directive-prompt", "directive-prompt + window=4"]
    sweep_of(engine, "a:latest", "a", "b", scenarios=[scenario()] * 2, variants=variants, on=["rtx", "mac", "rtx"])
    assert rows(engine, "SELECT target, model, variant FROM cells ORDER BY id") == [
        (target, model, "directive-prompt+window=4") for target in ("rtx", "mac") for model in ("a:latest", "b")
    ]


def test_a_variant_that_changes_nothing_is_recorded_and_not_run(engine):
    sweep_of(engine, n=2, variants=["baseline", "phase-tools"])
    assert column(engine, "SELECT variant FROM cells WHERE skipped IS NOT NULL") == ["phase-tools"]
    assert column(engine, "SELECT variant FROM trials JOIN cells ON cells.id = cell_id") == ["baseline"] * 2


@pytest.mark.parametrize(
    ("spec", "field", "message"),
    [
        ({"n": 1_000_001}, "repetitions", "the limit is 1,000,000"),
        ({"n": 10**30}, "repetitions", "the limit is 1,000,000"),
        ({"on": [f"pool{number}" for number in range(100_001)]}, "scenarios", "the limit is 100,000"),
        ({"variants": ["shorter"]}, "variants", "short-descriptions"),
        ({"variants": []}, "variants", "no variant"),
        ({"variants": ["phase-tools"]}, "variants", "Nothing would run"),
        ({"scenarios": [scenario(), scenario(tool="other")]}, "scenarios", "Two different scenarios"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_is_written(engine, spec, field, message):
    with pytest.raises(InputError, match=message) as caught:
        sweep_of(engine, **spec)
    assert caught.value.field == field
    assert rows(engine, "SELECT (SELECT count(*) FROM sweeps), (SELECT count(*) FROM scenarios)") == [(0, 0)]


@pytest.mark.parametrize(
    ("spec", "own", "warning"),
    [
        ({"temperature": 0}, {}, "identical"),
        ({"variants": ["baseline", "temperature=0"]}, {}, "identical"),
        ({}, {"settings": {"temperature": 0}}, "identical"),
        ({"temperature": 0.5}, {"settings": {"temperature": 0}}, None),
        ({"temperature": 0, "repetitions": 1}, {}, None),
        ({"decide": 0.9}, {}, "even a perfect model"),
        ({"decide": 0.9, "repetitions": 200}, {}, None),
    ],
)
def test_warnings(spec, own, warning):
    warnings = plan_sweep(SweepSpec(models=["a"], **spec), [scenario(**own)]).warnings
    assert [warning in each for each in warnings] == ([True] if warning else [])


def test_paraphrases_keep_repetitions_apart_at_temperature_zero():
    varied = scenario().model_copy(update={"prompt": ["Ping it.", "Please ping it."]})
    assert plan_sweep(SweepSpec(models=["a"], temperature=0), [varied]).warnings == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_options_beat_the_file_whose_paths_start_at_itself(ping, encoding):
    file = ping.with_name("nightly.yml")
    lines = ["models: [a, b]", "scenarios: [ping.json]", "repetitions: 3", "temperature: 0.2", "on: [rtx]"]
    file.write_bytes("\r\n".join(lines).encode(encoding))
    spec, scenarios = load_sweep(file, {"models": ("c",), "temperature": 0.0, "variants": (), "repetitions": None})
    assert (spec.name, spec.models, spec.repetitions, spec.temperature, spec.on) == ("nightly", ["c"], 3, 0, ["rtx"])
    assert [each.name for each in scenarios] == ["ping"]
    with pytest.raises(InputError, match=r"no file or folder ping\.json"):
        load_sweep(file, {"scenarios": ["ping.json"]})


def test_mistakes_in_a_sweep_file_are_located(ping):
    file = ping.with_name("sweep.yaml")
    file.write_text("models: [a]\nrepetitons: 3\n")
    with pytest.raises(InputError, match=r"sweep\.yaml:2.*repetitions"):
        load_sweep(file, {})
    with pytest.raises(InputError, match="give it with -s"):
        load_sweep(ping, {})
    with pytest.raises(InputError, match="size-ladder"):
        load_sweep("ladder", {})


def test_every_shipped_sweep_can_be_planned():
    assert len(shipped_sweeps()) >= 3
    for name in shipped_sweeps():
        assert plan_sweep(*load_sweep(name, {"models": ["a"]})).trials > 0


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("2027-01-10T02:00+01:00", "2027-01-10T06:00"),
        ("2027-01-10T07:00+01:00", "2027-01-11T06:00"),
        ("2027-03-27T22:00+01:00", "2027-03-28T05:00"),
        ("2027-10-30T22:00+02:00", "2027-10-31T06:00"),
    ],
)
def test_until_is_the_next_such_time_on_the_wall_clock(after, expected):
    moment = next_occurrence(parse_until("7:00"), datetime.fromisoformat(after), ZoneInfo("Europe/Berlin"))
    assert moment == datetime.fromisoformat(expected).replace(tzinfo=UTC)


def test_until_must_be_a_time_of_day():
    assert parse_until(" 23:59") == time(23, 59)
    for text in ("24:00", "7", "7pm", "07:60", ""):
        with pytest.raises(InputError, match="such as 07:00"):
            parse_until(text)
