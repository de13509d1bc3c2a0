from docs.generate_cli import PAGE, render
from toolsoak.config import Config


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == render(), "Run: python docs/generate_cli.py"


def test_it_lists_every_setting():
    assert [name for name in Config.model_fields if f"| `TOOLSOAK_{name.upper()}` |" not in render()] == []


def test_an_option_that_commands_share_is_listed_once():
    assert render().count("--temperature N") == 1
