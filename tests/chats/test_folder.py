import pytest

from tests.chats.logs import TOOLS, called, chat, refund, says, scenarios_in, user
from toolsoak.errors import ToolsoakError
from toolsoak.importers.chats.importer import Importer


def test_repeats_add_weight(imports, out):
    assert "2 repeats of an earlier request" in imports([refund(), refund(), refund("B-2")]).output
    assert sorted(each.weight for each in scenarios_in(out)) == [1, 1, 2, 2]


def test_the_coverage_counts_no_turn_with_a_step_that_was_left_out(imports):
    steps = [called("close_order", "x" * 1_100_000 if at == 21 else "Closed.", order_id=f"A-{at}") for at in range(22)]
    said = imports([chat(user("Close all."), *steps, says("Done.")), refund(), {"other": 1}]).output
    assert "2 of the log's 3 turns have a test. That leaves out 1 record that could not be read." in said


def test_the_coverage_names_the_records_without_tools(imports):
    said = imports([chat(user("Hi"), says("Hello"), tools=[]), chat(user("Hi"), says("Hello"))]).output
    assert "1 of the log's 1 turn has a test. That leaves out 1 record with no tools and no calls." in said
    assert "then toolsoak find -s" in said


def test_a_sample_follows_its_seed(imports, out, tmp_path):
    log, drawn = [refund(f"A-{number}") for number in range(10)], []
    for number, (records, seed) in enumerate([(log, 1), (log[::-1], 1), (log, 2)]):
        assert "3 of the log's 20 turns have a test" in imports(records, "--sample", 3, "--seed", seed).output
        drawn.append(
            [str(scenario.history) + scenario.prompt for scenario in scenarios_in(out.rename(tmp_path / str(number)))]
        )
    assert len(drawn[0]) == 3
    assert {*drawn[0]} == {*drawn[1]} != {*drawn[2]}


def test_edits_stay_until_overwrite(imports, out):
    imports(refund())
    files = [path for path in out.iterdir() if path.suffix in (".yaml", ".md")]
    for path in files:
        path.write_text(path.read_text() + "# mine\n")
    edited = {path: path.read_text() for path in files}
    assert "Kept 2 files" in imports([refund(), refund("B-2")]).output
    assert {path: path.read_text() for path in edited} == edited
    assert {scenario.system for scenario in scenarios_in(out)} == {"You work in a shop.# mine\n"}
    imports(refund(), "--overwrite")
    assert not any("# mine" in path.read_text() for path in edited)


@pytest.mark.parametrize("name", ["agent.yaml", "system.md"])
def test_the_users_own_file_is_never_replaced(imports, out, name):
    out.mkdir()
    (out / name).write_text("system: mine")
    imports(refund(), "--overwrite")
    assert (out / name).read_text() == "system: mine"
    assert {scenario.system for scenario in scenarios_in(out)} == {"You work in a shop."}


def test_each_scenario_keeps_its_own_prompt_and_tools(imports, out):
    imports([refund(system="Rare."), refund("B"), refund("C"), refund("D", system=""), refund(tools=TOOLS[:3])])
    assert (out / "system.md").read_text() == "You work in a shop."
    found = {(scenario.system, len(scenario.tools)) for scenario in scenarios_in(out)}
    assert found == {("Rare.", 4), (None, 4), ("You work in a shop.", 4), ("You work in a shop.", 3)}


def test_a_conversation_that_grows_gives_what_the_whole_one_does(imports, out, tmp_path):
    steps = called("get_order", "open", order_id="A-17") + called("close_order", "OK", order_id="A-17")
    whole = chat(user("Close A-17."), says("Sure?"), user("Yes"), steps, says("Closed."))
    imports(whole)
    replies = [at for at, message in enumerate(whole["messages"]) if message["role"] == "assistant"]
    for new in (2, 0):  # and again after a restart
        with Importer(tmp_path / "live") as importer:
            for at in replies:
                exchange = {"messages": whole["messages"][:at], "response": {"message": whole["messages"][at]}}
                assert importer.add(whole | exchange, "a request") == []
                assert importer.write(finished_only=True).problems == []
            assert importer.write().scenarios == []
            assert importer.summary().scenarios == new
    assert [each.hash for each in scenarios_in(tmp_path / "live")] == [each.hash for each in scenarios_in(out)]


def test_a_write_that_fails_loses_nothing(out):
    with Importer(out / "below") as importer:
        importer.add(refund(), "a request")
        out.touch()
        with pytest.raises(ToolsoakError, match="Cannot write"):
            importer.write()
        out.unlink()
        assert len(importer.write().scenarios) == 2
