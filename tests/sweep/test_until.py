from tests.rig import SCENARIO, seeded_model
from tests.scripted_server import ScriptedServer
from toolsoak.store.clock import now
from toolsoak.store.sweeps import find_sweep, progress
from toolsoak.store.tables import sweeps


def test_a_run_ends_at_its_until_and_resume_runs_the_rest(cli, engine):
    deadlines = []

    def as_the_time_comes(request):
        if not deadlines:
            deadlines.append(find_sweep(engine).expires_at)
            with engine.begin() as connection:
                connection.execute(sweeps.update().values(expires_at=now(-1)))
        return seeded_model(request)

    with ScriptedServer(as_the_time_comes) as server:
        result = cli("run", "--server", server.url, "-s", SCENARIO, "-n", 9, "--until", "7:00")
        assert f"{deadlines[0].astimezone():%H:%M}" == "07:00"
        assert progress(engine, 1).expired >= 7
        assert "expired" in result.output
        assert cli("resume").exit_code == 0
    assert progress(engine, 1).finished == 9


def test_an_until_that_is_no_time_is_refused(cli):
    with ScriptedServer() as server:
        result = cli("run", "--server", server.url, "--until", "dawn")
    assert (result.exit_code, "such as 07:00" in result.stderr) == (2, True)
