"""`review --save`"""

import json

import pytest
from ruamel.yaml import YAML

from tests.review.shop import CANCEL, write_tests

TREE = YAML(typ="safe").load(CANCEL)
BLOCK = CANCEL[: CANCEL.index("expect:")]
RUN = json.dumps(TREE["expect"]["like"][0])
FORMS = {
    "as typed": CANCEL,
    "windows": CANCEL.replace("\n", "\r\n"),
    "no last newline": CANCEL.removesuffix("\n# The end.\n"),
    "json": json.dumps(TREE),
    "flow list": f"{BLOCK}expect:\n    like: [{RUN}]  # ours\n    unlike: []\n",
    "unlike first": f"{BLOCK}expect:\n  unlike:\n  - answer: |\n      No.\n\n  like:\n  - {RUN}\n",
    "in a list": "scenarios:\n  - " + CANCEL.replace("\n", "\n    ") + "\n  - {name: b, prompt: Hi, expect: {}}\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_answers_hold_in_a_new_database_and_every_edit_stays(shop, form, tmp_path, monkeypatch):
    shop.answer({shop.question_of("twin"): "right", shop.question_of("odd"): "wrong"})
    (file := shop.folder / "cancel.yaml").write_bytes(FORMS[form].encode())
    assert "Added 2 runs to 1 file" in shop.cli("review", "--save", shop.folder).output
    saved = iter(file.read_bytes())
    assert all(byte in saved for byte in FORMS[form].encode()), "Something was deleted."
    assert "Added 0 runs" in shop.cli("review", "--save", shop.folder).output
    assert sorted(each.name for each in shop.folder.iterdir()) == ["cancel.yaml", "hours.yaml"]

    monkeypatch.setenv("TOOLSOAK_DATABASE_URL", f"sqlite:///{tmp_path}/new.db")
    shop.run()
    outcomes = shop.outcomes()
    assert (outcomes["twin"], outcomes["logged"]) == (("pass", "rules"), ("pass", "rules"))
    assert outcomes["odd"][0] not in ("pass", "undecided")


def test_what_cannot_be_saved_is_named_and_left_alone(shop):
    shop.answer({shop.question_of("twin"): "right", shop.questions()[-1]["id"]: "wrong"})
    write_tests(shop.folder, edited := CANCEL.replace("Please cancel", "Do not cancel"))
    output = " ".join(shop.cli("review", "--save", shop.folder).output.split())
    assert "cancel: what the model is given has changed" in output
    assert "hours: they are set aside" in output
    assert (shop.folder / "cancel.yaml").read_text() == edited
