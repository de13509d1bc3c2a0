"""Tests from logs: undecided trials, their questions and answers, and shared texts stored once."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _refuse_older_workers()
    _queue_judging_with_the_trials()
    _add_judge_replies()
    _add_best_slots()
    _add_questions()
    _add_weights_and_tags()
    _add_unwanted_writes()
    _share_texts()
    _keep_own_variants_among_the_others()
    _keep_default_settings()
    _store_stop_rules()
    _note_when_a_sweep_is_blocked()
    _replace_views()  # last, since they show the new columns


def _refuse_older_workers() -> None:
    """A worker looks at the schema only as it starts, and would spend a trial's attempts on what it cannot read."""
    context = op.get_context()
    op.execute(f"DROP TRIGGER attempts_refuse_old_code{'' if context.dialect.name == 'sqlite' else ' ON attempts'}")
    released = context.script.get_revision("0003").module
    released._refuse_old_code("attempts", "coalesce(NEW.schema_version, 0) < 4")


def _queue_judging_with_the_trials() -> None:
    op.add_column("trials", sa.Column("judge_state", sa.Text))
    op.add_column("trials", sa.Column("judge_attempt", sa.Integer, nullable=False, server_default="0"))
    op.execute("UPDATE trials SET judge_state = 'queued', failures = 0 WHERE id IN (SELECT trial_id FROM unjudged)")
    op.drop_table("unjudged")
    for state, columns in (("queued", ["lane_id", "prefix", "id"]), ("running", ["lane_id"])):
        where = sa.text(f"judge_state = '{state}'")
        op.create_index(f"ix_trials_judge_{state}", "trials", columns, postgresql_where=where, sqlite_where=where)


def _add_best_slots() -> None:
    op.create_table(
        "best_slots",
        sa.Column("server", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("slots", sa.Integer, nullable=False),
        sa.Column("found_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("server", "model", name="pk_best_slots"),
    )


def _add_judge_replies() -> None:
    op.create_table(
        "judge_replies",
        sa.Column("judge", sa.Text, nullable=False),
        sa.Column("prompt_key", sa.Text, nullable=False),
        sa.Column("yes", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("judge", "prompt_key", name="pk_judge_replies"),
    )


def _edit_specs(edit: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
    """`edit` gives the keys to change in the spec of a sweep or a schedule, and may remove others."""
    connection = op.get_bind()
    document = sa.JSON().with_variant(JSONB(), "postgresql")
    for name, key in (("sweeps", "id"), ("schedules", "name")):
        table = sa.table(name, sa.column(key), sa.column("spec", document))
        for identifier, spec in connection.execute(table.select()).all():
            if changed := edit(spec):
                connection.execute(table.update().where(table.c[key] == identifier).values(spec=spec | changed))


def _keep_own_variants_among_the_others() -> None:
    """A spec had only their names in `variants`, and their definitions in `own_variants`."""

    def edit(spec: dict[str, Any]) -> dict[str, Any]:
        own = {each["name"]: each for each in spec.pop("own_variants", ())}
        return {"variants": [own.get(variant, variant) for variant in spec["variants"]]} if own else {}

    _edit_specs(edit)


def _keep_default_settings() -> None:
    """These were sent wherever nobody chose. New sweeps leave them to the model and the server."""
    _edit_specs(lambda spec: {"defaults": {"temperature": 0.7, "context": 16_384}})


def _share_texts() -> None:
    """What is stored already stays whole, and is read as before."""
    op.create_table(
        "texts",
        sa.Column("hash", sa.Text),
        sa.Column("previous", sa.Text),
        sa.Column("text", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("hash", name="pk_texts"),
    )
    for table in ("scenarios", "transcripts"):
        op.add_column(table, sa.Column("shared", sa.Text))
    op.add_column("scenarios", sa.Column("pruned", sa.Boolean, nullable=False, server_default=sa.false()))


def _add_questions() -> None:
    identifier = sa.BigInteger().with_variant(sa.Integer, "sqlite")

    def refers(table: str, name: str, target: str, *, nullable: bool = False) -> sa.Column:
        kind = sa.Text if target == "questions.id" else identifier
        return sa.Column(name, kind, sa.ForeignKey(target, name=f"fk_{table}_{name}"), nullable=nullable)

    op.add_column("trials", sa.Column("decided_by", sa.Text))
    op.execute("UPDATE trials SET decided_by = 'judge' WHERE judge IS NOT NULL AND NOT passed")
    texts = ("id", "kind", "text", "request", "reference", "actual", "if_wrong")
    op.create_table(
        "questions",
        *(sa.Column(name, sa.Text, nullable=False) for name in texts),
        refers("questions", "trial_id", "trials.id"),
        sa.PrimaryKeyConstraint("id", name="pk_questions"),
    )
    op.create_table(
        "answers",
        sa.Column("id", identifier),
        refers("answers", "question_id", "questions.id"),
        sa.Column("is_right", sa.Boolean, nullable=False),
        sa.Column("judge", sa.Text),
        sa.Column("sweep_judge", sa.Text),
        sa.Column("given_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_answers"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "trial_questions",
        refers("trial_questions", "trial_id", "trials.id"),
        refers("trial_questions", "question_id", "questions.id"),
        sa.Column("is_open", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("trial_id", "question_id", name="pk_trial_questions"),
    )
    op.create_table(
        "sampled_passes",
        refers("sampled_passes", "trial_id", "trials.id"),
        refers("sampled_passes", "question_id", "questions.id"),
        sa.PrimaryKeyConstraint("trial_id", name="pk_sampled_passes"),
    )
    for table in ("answers", "trial_questions"):
        op.create_index(f"ix_{table}_question_id", table, ["question_id"])


def _add_weights_and_tags() -> None:
    op.add_column("cells", sa.Column("weight", sa.Double, nullable=False, server_default="1"))
    op.add_column("cells", sa.Column("tags", sa.Text))


def _add_unwanted_writes() -> None:
    """`regrade` fills it in for the trials that are stored already."""
    op.add_column("trials", sa.Column("unwanted_writes", sa.Integer))


def _store_stop_rules() -> None:
    """Until now a search was kept inside its spec, which also gave its reliability as `decide`."""
    document = sa.JSON(none_as_null=True).with_variant(JSONB(none_as_null=True), "postgresql")
    op.add_column("sweeps", sa.Column("kind", sa.Text, nullable=False, server_default="grid"))
    op.add_column("sweeps", sa.Column("stop_rule", document))
    columns = *map(sa.column, ("id", "seed", "kind")), sa.column("spec", document), sa.column("stop_rule", document)
    sweeps = sa.table("sweeps", *columns)
    for sweep_id, seed, spec in op.get_bind().execute(sa.select(*sweeps.c["id", "seed", "spec"])).all():
        update = sweeps.update().where(sweeps.c.id == sweep_id)
        if search := spec.pop("search", None):
            count = len(search["scenarios"])
            search |= {"models": search.pop("entrants"), "seed": seed, "weights": [1] * count, "tags": [[]] * count}
            search["had_another_rule"] = search["goal"]["overall"]
            op.get_bind().execute(update.values(kind="search", stop_rule=search, spec=spec | {"decide": None}))
        elif spec.get("probe"):
            op.get_bind().execute(update.values(kind="probe"))


def _note_when_a_sweep_is_blocked() -> None:
    op.add_column("sweeps", sa.Column("blocked_since", sa.DateTime(timezone=True)))


def _replace_views() -> None:
    """New columns go last, so that Postgres can replace a view in place, keeping its grants and what is built on it."""
    context = op.get_context()
    sqlite = context.dialect.name == "sqlite"
    first, released = (context.script.get_revision(name).module for name in ("0002", "0003"))
    added = "c.weight, coalesce(c.tags, '') AS tags, coalesce(t.decided_by, 'rules') AS decided_by, t.unwanted_writes"
    results = released._RESULTS.replace("t.slots\n", f"t.slots, {added}\n").replace(
        "'rules only')", "CASE WHEN t.decided_by = 'person' THEN 'rules and a person' ELSE 'rules only' END)"
    )
    day = "date(finished_at)" if sqlite else "CAST(finished_at AT TIME ZONE 'UTC' AS DATE)"

    def wilson(count: str, sign: str) -> str:
        k, z = f"CAST({count} AS DOUBLE PRECISION)", first.Z
        spread = first._square_root(f"{k} * (scored - ({count})) / scored + {z * z / 4}", sqlite)
        return f"({k} + {z * z / 2} {sign} {z} * {spread}) / (scored + {z * z})"

    def rates(keys: str, later_keys: str, source: str, new_keys: str = "") -> str:
        """The interval runs from every undecided trial being wrong to every one being right."""
        return f"""
SELECT {keys}, trials, scored, passed, CAST(passed AS DOUBLE PRECISION) / NULLIF(scored, 0) AS rate,
       CASE WHEN scored = 0 OR sequential > 0 THEN NULL WHEN passed = 0 THEN 0.0
            ELSE {wilson("passed", "-")} END AS low,
       CASE WHEN scored = 0 OR sequential > 0 THEN NULL WHEN passed + undecided = scored THEN 1.0
            ELSE {wilson("passed + undecided", "+")} END AS high,
       CASE WHEN scored > 0 AND sequential = 0 THEN 'wilson' END AS interval_method,
       mean_seconds, {later_keys}, undecided{new_keys}
FROM (
    SELECT {keys}, {later_keys}{new_keys}, count(*) AS trials, count(decide) AS sequential,
           count(CASE WHEN scored THEN 1 END) AS scored, count(CASE WHEN passed THEN 1 END) AS passed,
           count(CASE WHEN outcome = 'undecided' THEN 1 END) AS undecided,
           avg(CASE WHEN scored THEN seconds END) AS mean_seconds
    FROM {source} WHERE counted
    GROUP BY {keys}, {later_keys}{new_keys}, CASE WHEN model_digest IS NULL THEN served_model END
) AS counts
"""

    views = {
        "results": results.format(identity="t.identity_hash"),
        "reliability": rates(
            f"sweep_id, sweep_name, cell_id, {first._CELL}, decide, decision",
            "variant_hash",
            f"({results.format(identity=first._LIKELY_IDENTITY)}) AS placed",
            ", weight, tags",
        ),
        "daily_reliability": rates(
            f"day, {first._CELL}, settings",
            "variant_hash, grader_version, sweep_judge",
            f"(SELECT {day} AS day, results.* FROM results) AS dated",
        ),
    }
    for name, query in views.items():
        if sqlite:
            op.execute(f"DROP VIEW {name}")
        op.execute(f"CREATE {'' if sqlite else 'OR REPLACE '}VIEW {name} AS {query}")
