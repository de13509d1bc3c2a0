"""Record what today's grader says of the release's transcripts: `python -m tests.release.verdicts`."""

import os
import sys
from tempfile import TemporaryDirectory

from tests.release.stored import pin, restore, run, run_json

RELEASED = {1, 2}
"""Grader versions that users have run. Their verdicts are a record, and are never written again."""


def regraded():
    """The grader's version, and its verdict on each trial."""
    run("regrade", "--all")
    columns = "outcome, flags, first_bad_step, calls_right, stuck_in, cut_by, grader_version"
    trial = "trial_id || ' ' || model || ' ' || scenario || ' ' || variant AS trial"
    rows = run_json("sql", f"SELECT {trial}, {columns} FROM results ORDER BY trial_id")
    (version,) = {row.pop("grader_version") for row in rows}
    return version, {row.pop("trial"): {key: value for key, value in row.items() if value} for row in rows}


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ["TOOLSOAK_DATABASE_URL"] = f"sqlite:///{folder}/release.db"
        restore(os.environ["TOOLSOAK_DATABASE_URL"])
        version, verdicts = regraded()
    if version in RELEASED:
        sys.exit(f"Grader version {version} is released, so its verdicts stay. Raise GRADER_VERSION first.")
    pin(f"verdicts-{version}", verdicts)
    print(f"Wrote tests/release/pinned/verdicts-{version}.json. Check that you meant each line that changed.")
