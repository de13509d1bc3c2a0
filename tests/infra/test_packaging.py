import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import click

ROOT = Path(__file__).parents[2]


def test_the_wheel_works_outside_the_checkout(tmp_path, server, postgres_url):
    def run(*command, cwd=tmp_path, **environment):
        done = subprocess.run(command, cwd=cwd, env=os.environ | environment, text=True, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    # Built from what the Dockerfile would get.
    source = tmp_path / "source"
    source.mkdir()
    for name in [line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")]:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, source)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, cwd=source)
    shutil.rmtree(source)

    venv.create(tmp_path / "env", symlinks=True)
    python, toolsoak = tmp_path / "env/bin/python", tmp_path / "env/bin/toolsoak"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-index", "--no-deps", *tmp_path.glob("*.whl"))
    # It borrows this environment's dependencies. Their .pth files, which lead to the checkout, are not read.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(str(Path(click.__file__).parents[1]))
    where = "import toolsoak as a, toolsoak_api as b, toolsoak_worker as c; print(a.__file__, b.__file__, c.__file__)"
    assert run(python, "-c", where).count(str(packages)) == 3

    run(toolsoak, "run", "--server", server.url, "-m", "good", "-s", "services", "-n", "1")
    assert [cell["passed"] for cell in json.loads(run(toolsoak, "report", "--format", "json"))["cells"]] == [1, 1, 1]
    assert "service-details" in run(toolsoak, "report", "--format", "html")
    run(toolsoak, "db", "upgrade", TOOLSOAK_DATABASE_URL=postgres_url)
    assert run(toolsoak, "sql", "SELECT * FROM results", TOOLSOAK_DATABASE_URL=postgres_url).endswith("(0 rows)\n")

    shipped = {path.relative_to(packages) for path in packages.glob("toolsoak*/**/*")}
    for folder, inside in {
        "scenarios": "toolsoak/scenarios",
        "api/toolsoak_api": "toolsoak_api",
        "toolsoak": "toolsoak",
    }.items():
        files = [path for path in (ROOT / folder).rglob("*.*") if path.suffix != ".pyc"]
        assert {inside / path.relative_to(ROOT / folder) for path in files} <= shipped
