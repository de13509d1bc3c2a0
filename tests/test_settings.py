"""Each setting is declared once, and has to work in every place from that."""

import json

import click
import pytest

from tests.sweeps import scenario
from toolsoak.cli.run import command
from toolsoak.settings import TYPES, Overrides, dashed, missing_on, request_fields
from toolsoak.sweep.files import load_sweep
from toolsoak.trial_settings import resolve_settings
from toolsoak.variants.variant import parse_variant


def in_effect(variant="baseline", options=None, **own):
    ping = scenario(settings=own)
    return resolve_settings(ping, parse_variant(variant).choose(ping, options or Overrides()), None)


@pytest.mark.parametrize("name", TYPES)
def test_a_setting_works_wherever_one_can_be_given(name, tmp_path):
    value, flag = {bool: False, int: 3, float: 0.25}[TYPES[name]], dashed(name)
    (file := tmp_path / "sweep.yaml").write_text(f"{name}: {value}")
    arguments = [f"--no-{flag}"] if value is False else [f"--{flag}", str(value)]
    parsed = click.Command.make_context(command, "run", arguments).params
    ways = [
        in_effect(**{name: value}),
        in_effect(f"{flag}={value}"),
        in_effect(options=load_sweep(file, {})[0].overrides),
        in_effect(options=load_sweep(None, {name: parsed[name]})[0].overrides),
    ]
    assert [getattr(settings, name) for settings in ways] == [value] * 4
    assert getattr(in_effect(), name, None) != value


def test_stored_settings_keep_their_text_until_a_new_one_is_chosen():
    released = (
        '{"temperature": 0.7, "top_p": null, "think": null, "max_tokens": 1024, "max_bytes": 65536, "context": null, '
        '"time_limit": 200.0, "max_turns": 6, "raw_tokens": true}'
    )
    assert json.dumps(in_effect("temperature=0.7").model_dump()) == released
    assert json.dumps(in_effect("temperature=0.7+top-k=5").model_dump()) == released[:-1] + ', "top_k": 5}'


@pytest.mark.parametrize(
    ("variant", "backend", "fields"),
    [
        ("repeat-penalty=1", "ollama", {"options": {"num_predict": 1024, "repeat_penalty": 1}}),
        ("repeat-penalty=1", "llama.cpp", {"repeat_penalty": 1}),
        ("repeat-penalty=1", "lmstudio", {"repeat_penalty": 1}),
        ("repeat-penalty=1", "vllm", {"repetition_penalty": 1}),
        ("top-k=0+min-p=0", "vllm", {"top_k": 0, "min_p": 0}),
        ("top-k=0+repeat-penalty=1", "sglang", {"top_k": -1, "repetition_penalty": 1}),
        ("presence-penalty=1.5", "openai", {"presence_penalty": 1.5}),
        ("think=off", "ollama", {"think": False}),
        ("think=off", "lmstudio", {"reasoning_effort": "none"}),
        ("think=off", "vllm", {"chat_template_kwargs": {"enable_thinking": False}}),
    ],
)
def test_a_setting_goes_by_the_servers_own_name(variant, backend, fields):
    assert request_fields(in_effect(variant), backend) == request_fields(in_effect(), backend) | fields
    assert missing_on(backend, in_effect(variant)) is None


def test_a_setting_that_a_server_lacks_is_named():
    assert "lmstudio has no min-p" in missing_on("lmstudio", in_effect("min-p=0.1"))
    assert "no top-k" in missing_on("openai", in_effect("top-k=5"))
    assert missing_on("openai", in_effect("context=4096+raw-tokens=off")) is None
