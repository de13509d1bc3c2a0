"""What each release left behind, and ways to read it through public surfaces only."""

import json
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa
from alembic import command, config
from click.testing import CliRunner

from toolsoak.cli import main

FILES, PINNED = Path(__file__).parent / "files", Path(__file__).parent / "pinned"
FIRST, SECOND = RELEASES = "af79c7a", "b6dc79c"
_SCHEMAS = {FIRST: "0002", SECOND: "0003"}
_FOLDERS = {FIRST: FILES, SECOND: FILES / SECOND}


def pinned(name):
    return json.loads((PINNED / f"{name}.json").read_text())


def pin(name, document):
    """One entry a line, so that a change shows in a diff as just that."""

    def entries(value):
        return "[\n" + ",\n".join(map(json.dumps, value)) + "\n]" if isinstance(value, list) else json.dumps(value)

    lines = [f"{json.dumps(key)}: {entries(value)}" for key, value in document.items()]
    (PINNED / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def restore(url, release=FIRST):
    """Make an empty database into the release's: its schema, and no later one, with its rows."""
    engine = sa.create_engine(url.replace("postgresql://", "postgresql+psycopg://"), poolclass=sa.NullPool)
    settings, schema = config.Config(), sa.MetaData()
    settings.set_main_option("script_location", str(Path(__file__).parents[2] / "migrations"))
    with engine.begin() as connection:
        settings.attributes["connection"] = connection
        command.upgrade(settings, _SCHEMAS[release])
        schema.reflect(connection)
        for name, rows in pinned(f"{release}/rows").items():
            table = schema.tables[name]
            connection.execute(table.insert(), [_for_insert(table, row) for row in rows])
            if engine.dialect.name == "postgresql" and "id" in table.c:
                connection.exec_driver_sql(
                    f"SELECT setval(pg_get_serial_sequence('{name}', 'id'), max(id)) FROM {name}"
                )


def _for_insert(table, row):
    values = dict.fromkeys(table.c.keys()) | row
    for column in table.c:
        if isinstance(column.type, sa.JSON):
            column.type.none_as_null = True
        elif isinstance(column.type, sa.DateTime) and column.name in row:
            values[column.name] = datetime.fromisoformat(row[column.name]).replace(tzinfo=UTC)
    return values


def stored_transcripts(release=FIRST):
    """Each trial's id and document."""
    return [(row["trial_id"], json.loads(row["document"])) for row in pinned(f"{release}/rows")["transcripts"]]


def run(*arguments, statuses=(0,)):
    """What a command prints."""
    result = CliRunner().invoke(main, [*map(str, arguments)], prog_name="toolsoak", catch_exceptions=False)
    assert result.exit_code in statuses, result.output
    return result.stdout


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--format", "json", **options))


def part_like(new, old):
    """`new` without the fields that `old` lacks, at any depth, since fields may be added."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: part_like(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [*map(part_like, new, old)]
    return new


def scenario_hashes(release):
    folders = [folder for name in ("scenarios", "imported") if (folder := _FOLDERS[release] / name).exists()]
    return {each["name"]: each["hash"] for folder in folders for each in run_json("scenarios", folder)}


def sweep_file_as_read(release):
    """A schedule shows the settings of its sweep file, and runs nothing."""
    run("schedule", "add", "every-key", _FOLDERS[release] / "sweep.yaml", "--cron", "0 1 * * *")
    (spec,) = [each["spec"] for each in run_json("schedule", "list") if each["name"] == "every-key"]
    scenarios = [str(Path(path).relative_to(_FOLDERS[release])) for path in spec["scenarios"]]
    variants = [each if isinstance(each, str) else each["name"] for each in spec["variants"]]
    spec.pop("own_variants", None)  # b6dc79c kept them beside their names, which no doc showed
    return spec | {"scenarios": scenarios, "variants": variants}


def cell_counts(release):
    """The report's counts, by sweep, model, scenario and variant."""
    return {
        f"{sweep['id']} {cell['model']} {cell['scenario']} {cell['variant']}": {
            field: cell[field] for field in ("scenario_hash", "trials", "scored", "passed", "pending", "outcomes")
        }
        for sweep in pinned(f"{release}/rows")["sweeps"]
        for cell in run_json("report", sweep["id"])["cells"]
    }
