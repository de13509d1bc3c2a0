import shlex
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from toolsoak.installation import install_command

EXTRAS = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["optional-dependencies"]


def libraries(extra):
    for needed in map(Requirement, EXTRAS[extra]):
        if needed.name == "toolsoak":
            for inner in needed.extras:
                yield from libraries(inner)
        else:
            yield needed


@pytest.mark.parametrize("extra", sorted(EXTRAS.keys() - {"dev"}))
def test_the_install_command_names_the_libraries_and_not_toolsoak(extra):
    _, *command = shlex.split(install_command(extra))
    assert command[:3] == ["-m", "pip", "install"]
    assert set(map(Requirement, command[3:])) == set(libraries(extra))
