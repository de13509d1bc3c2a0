import json

import pytest

from toolsoak.tool_kind import is_write, runs_anything
from toolsoak.tool_result import result_status

LOOK_UPS = """get_order searchDocs weather_lookup list_sent_emails calculator retrieve_page browse_site get_booking
    get_update_status list_archive search_book calendar_get_events book_details service_status list_shared_files
    search_and_read get_terms_and_conditions"""
WRITES = """send_email get_or_create_user check_in_guest run_sql execute_query frobnicate mark_as_read update_status
    search_replace HassListAddItem HassListCompleteItem shopping_list_remove status_update book_flight post_status
    media_search_and_play find_and_dial"""
REACHED = {"data": {"success": [{"name": "Lamp"}], "failed": []}}


def test_a_name_tells_a_write_from_a_look_up():
    assert [name for name in f"{LOOK_UPS} {WRITES}".split() if is_write(name)] == WRITES.split()


@pytest.mark.parametrize(
    ("name", "description", "results", "writes"),
    [
        ("weather", "Returns the forecast.", [], False),
        ("robot_return_home", "Returns the robot to its dock.", [], True),
        ("todo_list_tick", "", [], False),
        ("todo_list_tick", "Tick an item.", [], True),
        ("todo_list_tick", "", [json.dumps(REACHED), '{"error": "no such item"}'], True),
        ("todo_list_tick", "", ['{"success": true}', "OK"], True),
        ("todo_list_items", "", ['{"success": true, "result": ["milk"]}'], False),
        ("departures", "", ['[{"to": "Oslo"}]', "[]"], False),
        ("get_order", "", ['{"status": "cancelled"}'], False),
        ("check_health", "", ["OK"], False),
    ],
)
def test_the_description_and_the_results_settle_an_unclear_name(name, description, results, writes):
    assert is_write(name, description, results) is writes


def test_only_a_tool_that_takes_a_program_runs_anything():
    shells = "bash shell run_shell_command execute_command exec run_sql sql_query python_repl http_request call_api"
    others = "create_api_key set_http_proxy sql_backup api_send_email delete_script save_sql_query send_friend_request"
    assert [name for name in f"{shells} {others}".split() if runs_anything(name)] == shells.split()


RESULTS = {
    "failed": [
        "Error: locked",
        "ValueError: no such user",
        "Traceback (most recent call last):",
        "status: failed",
        "Upload failed: no space",
        "Process exited with code 127",
        "Exit code: 127\nOutput: npm: not found",
        "{'success': False}",
        {"exit_code": 127, "stdout": ""},
        {"exitCode": 1},
        {"status": "FAILED", "id": 4},
        {"status": 503},
        {"error": {"code": 5}},
        {"isError": True},
        {"failed": ["lamp"]},
        {"data": {"success": [], "failed": [{"name": "Lamp"}]}},
    ],
    "succeeded": [
        "",
        "None",
        "OK",
        "Message sent.",
        "T-4821",
        "all_day: false\ntitle: No agenda",
        "{'message': 'Password updated.'}",
        {"id": "j-1", "error": "none"},
        {"id": "j-1", "error": None, "errors": []},
        {"exit_code": 0, "stdout": "error.log"},
        {"status": "cancelled", "recurring": False},
        REACHED,
    ],
    "unclear": [
        "错误：没有写入权限",
        "Fehler: keine Berechtigung",
        "Nothing was deleted.",
        "Failed: 0, succeeded: 3",
        {"code": 403, "msg": "verboten"},
        {"message": "权限不足"},
        {"id": 4, "last_run": {"success": False}},
        {"success": True, "error": "the copy bounced"},
        {"data": {"success": ["fan"], "failed": ["lamp"]}},
        {"status": "queued"},
        {"sent": False},
        [{"ok": True}, {"ok": False}],
    ],
}


@pytest.mark.parametrize(("status", "result"), [(status, each) for status in RESULTS for each in RESULTS[status]])
def test_the_status_of_a_write(status, result):
    assert result_status(result if isinstance(result, str) else json.dumps(result)) == status


def test_a_look_up_that_finds_a_failure_has_not_failed():
    found = ['{"status": "failed"}', '{"failed": ["test_a"]}', "build 4\nerror: no space", '{"error": "not found"}']
    assert [result_status(each, write=False) for each in found] == ["succeeded"] * 3 + ["failed"]


def test_a_look_up_is_known_in_another_language_by_its_verb_or_its_list():
    assert not is_write("kontakt_suchen")
    assert not is_write("kalendarz", results=['{"terminy": [{"id": 1}]}'])
    assert is_write("suchen_und_ersetzen")
    assert is_write("termin_anlegen", results=['{"id": "t50"}'])
