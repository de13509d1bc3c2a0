import textwrap

import pytest

from toolsoak.errors import InputError
from toolsoak.scenario.catalog import find_scenarios


@pytest.fixture
def write(tmp_path):
    def write(text, name="case.yaml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return path

    return write


@pytest.fixture
def load(write):
    def load(text, name="case.yaml"):
        (scenario,) = find_scenarios([str(write(text, name))])
        return scenario

    return load


@pytest.fixture
def refusal(write, tmp_path):
    def refusal(text, name="case.yaml"):
        with pytest.raises(InputError) as raised:
            find_scenarios([str(write(text, name))])
        return str(raised.value).replace(f"{tmp_path}/", "")

    return refusal
