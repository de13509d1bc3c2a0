import re
import subprocess
import sys
from pathlib import Path

import pytest

import toolsoak
from toolsoak.sweep.files import load_sweep

DOCS = Path(__file__).parents[2] / "docs"


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]


def test_the_documented_example_runs(engine, server, monkeypatch, capsys):
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    server.script = "Hello there."
    exec(example("python.md", "python"), {})
    printed = capsys.readouterr().out
    assert "model greeting: 5/5 (57% to 100%)" in printed
    assert len(re.findall(r"^no_call .* 'Hello there\.'$", printed, re.MULTILINE)) == 10


def test_the_documented_sweep_file_loads(ping):
    folder = ping.parent / "my-agent"
    folder.mkdir()
    ping.rename(folder / ping.name)
    ping.with_name("nightly.yaml").write_text(example("sweeps.md", "yaml"))
    spec, scenarios = load_sweep(ping.with_name("nightly.yaml"), {})
    assert (spec.models, len(scenarios)) == (["qwen3:4b", "llama3.1:8b"], 4)


def test_a_sweep_goes_to_the_named_database_and_warns_in_python(server, ping, tmp_path):
    url = f"sqlite:///{tmp_path}/other.db"
    with pytest.warns(UserWarning, match="identical"):
        report = toolsoak.run_sweep(
            server=server.url, database_url=url, scenarios=[str(ping)], repetitions=2, temperature=0, name="mine"
        )
    assert toolsoak.read_report("mine", database_url=url) == report
    assert [trial.passed for trial in toolsoak.read_trials(database_url=url)] == [True, True]
    with pytest.raises(toolsoak.InputError, match="no sweep yet"):
        toolsoak.read_report()


@pytest.mark.parametrize(
    ("options", "message"), [({"model": ["a"]}, "Did you mean 'models'"), ({"models": "a"}, "valid list")]
)
def test_a_mistaken_option_is_named(options, message):
    with pytest.raises(toolsoak.InputError, match=message):
        toolsoak.run_sweep(**options)


def test_importing_the_package_loads_no_dependency():
    imported = subprocess.check_output([sys.executable, "-c", "import sys, toolsoak; print(*sys.modules)"], text=True)
    assert not {"pydantic", "sqlalchemy", "httpx"} & set(imported.split())
