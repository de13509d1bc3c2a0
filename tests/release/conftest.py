from functools import partial

import pytest
import sqlalchemy as sa

from tests.release.stored import FIRST, restore, run


@pytest.fixture
def release():
    """A test or a module that is about another release overrides this."""
    return FIRST


@pytest.fixture(params=["sqlite", "postgres"])
def release_url(request, release, tmp_path, monkeypatch):
    """The release's database, upgraded as a user would do it. TOOLSOAK_DATABASE_URL names it."""
    url = f"sqlite:///{tmp_path}/release.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    restore(url, release)
    monkeypatch.setenv("TOOLSOAK_DATABASE_URL", url)
    if request.param == "postgres":
        # Each command leaves a connection open in this process, and these tests run hundreds.
        monkeypatch.setattr(sa, "create_engine", partial(sa.create_engine, poolclass=sa.NullPool))
        run("db", "upgrade")
    return url
