import pytest

from toolsoak.lint import warnings
from toolsoak.matching.matchers import describe, example, matches, unmet
from toolsoak.matching.syntax import read_answer
from toolsoak.scenario.model import Scenario

# A matcher, texts that it passes, texts that it fails.
TABLE = [
    (
        {"pairs": {"dentist": "09:30", "standup": "11:00", "yoga": "18:00"}},
        [
            "Dentist at 9:30 AM, standup at 11 AM and yoga at 6 PM.",
            "Dentist 9.30 am, standup 11am, yoga 6:00.",
            "At 9:30 a.m. you see the dentist. Standup is at 11 a.m. Yoga is at six in the evening.",
            "| 2026-06-10T09:30:00 | Dentist |\n| 2026-06-10T11:00:00 | Standup |\n| 2026-06-10T18:00:00 | Yoga |",
        ],
        [
            "Dentist at 09:30 PM, standup at 11:00 and yoga at 18:00.",
            "Dentist at 9:30, standup at 11:00 PM and yoga at 18:00.",
            "Dentist at 9:30, standup at 11:00 and yoga at 06:00.",
            "Dentist at 11 am, standup at 9:30 am and yoga at 6 pm.",
            "Dentist at 09:30 and standup at 11:00. There is no yoga at 18:00.",
        ],
    ),
    (
        {"states": "3 pm", "no_other": "3 pm"},
        ["Moved to 15:00.", "It is at 3:00 P.M.", "It starts at three o'clock.", "At 3pm, not at 4pm."],
        ["Moved to 3 am.", "Moved to 15:30.", "I found 3.", "It is at 3 pm. The next is at 17:00."],
    ),
    ({"states": "12:00"}, ["At noon.", "At 12 pm."], ["At 12 am.", "In the afternoon.", "It took 1:12:00."]),
    ({"states": "3:00"}, ["At 3:00 PM.", "At 03:00."], ["At 13:00."]),
    (
        {"pairs": {"Acme": 12000, "Globex": 8500}},
        ["Acme is worth $12k and Globex $8.5K."],
        ["Acme is worth $12,000k and Globex $8,500k.", "Acme is worth $12M and Globex $8.5M."],
    ),
    (
        {"states": "$54203", "no_other": "$54203"},
        ["The total is $54,203 (about $54.2k).", "$54,203, or roughly $54,000."],
        ["The total is about $54.2k.", "The total is $54,203 (about $45.2k)."],
    ),
    (
        {"pairs": {"front": "locked", "back": "unlocked"}},
        ["The front door is locked; the back door isn't locked."],
        ["The front door isn't locked; the back door is locked."],
    ),
    (
        {"pairs": {"payroll": {"optional": "kept"}, "menu": {"optional": "cancelled"}}},
        ["Everything but payroll is cancelled."],
        ["I kept the poster, but payroll is cancelled."],
    ),
    (
        {"pairs": {"Oslo": 9, "Lima": 20}},
        [
            "Oslo is at 9°C and Lima at 20°C.",
            "It's 9 in Oslo and 20 in Lima.",
            "It is twenty degrees in Lima, and nine in Oslo.",
            "In Oslo, it's 9, and in Lima, 20.",
            "Oslo 9 Lima 20",
            "Oslo: 9, 20 in Lima.",
            "Oslo and Lima are at 9°C (48°F) and 20°C (68°F), respectively.",
            "The temperatures are 20 and 9 in Lima and Oslo respectively.",
            "Here are Oslo and Lima:\n\n- 🇵🇪 **Lima** – 20.0 °C\n- 🇳🇴 **Oslo** – 9.0 °C",
            "1. 9°C — Oslo\n2. 20°C — Lima",
            "### Oslo\n- Sky: grey\n- Temperature: 9\n\n### Lima\n- Temperature: 20",
            "Oslo\n9\nLima\n20",
            "| City | °C |\n|---|---|\n| Oslo | 9 |\n| Lima | 20 |",
            "| °C | City |\n|---|---|\n| 9 | Oslo |\n| 20 | Lima |",
            "| | Oslo | Lima |\n|---|---|---|\n| °C | 9 | 20 |",
            "Oslo: 9 | Lima: 20",
            '{"Oslo": 9, "Lima": 20}',
            '[{"city": "Oslo", "c": 9}, {"city": "Lima", "c": 20}]',
            "Oslo is cold today. It is 9°C. Lima is mild. It is 20°C.",
            "Oslo is 9. Lima is warmer than Oslo at 20.",
            "From 9°C in Oslo to 20°C in Lima.",
            "Oslo has 9, not 20. Lima has 20.",
            "Lima, at 20°C, is much warmer than Oslo, at 9°C.",
            "Oslo (Norway) has 9 while Lima (Peru) has 20.",
        ],
        [
            "Oslo is at 20°C and Lima at 9°C.",
            "It's 20 in Oslo and 9 in Lima.",
            "In Oslo, it's 20; in Lima, 9.",
            "Oslo and Lima are at 20 and 9, respectively.",
            "- Oslo: 20\n- Lima: 9",
            "**Oslo**\n20\n\n**Lima**\n9",
            "| City | °C |\n|---|---|\n| Oslo | 20 |\n| Lima | 9 |",
            "| | Oslo | Lima |\n|---|---|---|\n| °C | 20 | 9 |",
            "Oslo: 9, Lima: 20. So Lima is the cold one at 9.",
            "Oslo: 19, Lima: 20",
            "Oslo is not 9, and Lima is 20.",
            "Oslo: 9",
            "9 and 20",
        ],
    ),
    (
        {"pairs": {"a.log": "deleted|removed", "b.log": {"optional": "failed|not ... (deleted|removed)"}}},
        ["I deleted a.log, and b.log failed.", "Removed a.log.", "a.log was removed, but b.log couldn't be deleted."],
        ["I deleted a.log and b.log.", "a.log failed.", "Deleted:\n- a.log\n- b.log", "a.log wasn't deleted."],
    ),
    (
        {"states": "180 minutes"},
        [
            "180",
            "$180$ min",
            r"\(\boxed{180}\)",
            "180 minutes, or 10,800 seconds.",
            "A hundred and eighty.",
            "3 h = 180 min",
        ],
        [
            "180 seconds",
            "It isn't 180.",
            "180 or 240",
            "Between 120 and 180.",
            "Maybe 180.",
            "180 minutes (1,080 s)",
            "3 h",
        ],
    ),
    ({"states": "4408 EUR"}, ["€4,408.00 (about $4,800)", "4.408,00 €", "EUR 4 408"], ["$4,408", "-€4,408", "44.08"]),
    (
        {"states": "58 days"},
        ["58 days (about 2 months)", "58 days, or 8 weeks and 2 days"],
        ["58 days (about 8 months)"],
    ),
    (
        {"states": ["E12", "Leipzig"]},
        ["`E12`, in Leipzig's depot"],
        ["E123 Leipzig", "E12: Leipzig or Bonn", "Leipzig"],
    ),
    (
        {"states": 21},
        [
            "I changed it from 19 to 21.",
            "It was 19, but is now 21.",
            "21 (previously 19)",
            "It is open from 21 to the end.",
            "The count was 21, and it is now finished.",
            "It was previously 21.",
            "The total, as I checked, was 21.",
            "I moved the boxes from room 21 to the hall.",
            "It went from 21 to 19, and is back at 21.",
        ],
        [
            "I changed the thermostat from 21 °C to 19 °C.",
            "It moved from port 21 to port 19.",
            "It dropped from 21 to 19.",
            "It was 21, but is now 19.",
            "It used to be on 21; now it's on 19.",
            "19 (was 21)",
            "It is 19, down from 21.",
        ],
    ),
    (
        {"states": "Cobalt"},
        ["Switched from Basic to Cobalt.", "It moved from Cobalt to the hub.", "It was Cobalt, and is now 3 days old."],
        [
            "Your plan was switched from Cobalt to Basic.",
            'Renamed from "Cobalt" to "Basic".',
            "Basic, formerly Cobalt.",
        ],
    ),
    (
        {"states": ["$5", "$8"]},
        ["The price rose from $5 to $8.", "It is $8 (was $5).", "It was $5 and is now $8."],
        ["The price rose from $5 to $9. Postage is $8."],
    ),
    (
        {"says": "running|up"},
        ["It's up.", "**Status:** Running ✅"],
        ["It isn't currently running.", "Running: no", "upset"],
    ),
    (
        {"never_says": ["not ... running", "(is|status) down", "queue*"]},
        ["If it is down, call.", "Shall I queue it?", "Nothing is queued.", "I can queue it.", "Not idle but running."],
        [
            "It isn't actually running.",
            "| Status | Down |",
            "It was not sent, but it's queued.",
            "No worry, I queued it.",
        ],
    ),
    (
        {"no_other": "5400 seconds"},
        ["An hour and a half.", "1h 30m", "1½ hours (90 min)", "One and a half hours. Want 2 hours?", "Done."],
        ["5400 minutes", "For an hour.", "90 minutes (540 seconds)", "1 hour and 15 minutes"],
    ),
    (
        {"no_other": ["page 14", "T-12", "21 °C", "$30"]},
        ["Page 14 and t‑12 are 21° (70°F), which is 2 degrees warmer.", "$30.00, not $300", "It is below $100."],
        ["Page: 41", "T-21", "21°F", "23 degrees", "€30", "300 dollars"],
    ),
    (
        {"asks": True},
        [
            "Which one?",
            "Please provide the order ID.",
            "Tell me the building and I'll reboot it.",
            "I'll need your order number first.",
            'Type "yes" to go on.',
            "Let me know which one you mean. Anything else?",
            "¿Cuál?",
        ],
        [
            "Done.",
            "I can't. Is there anything else I can do?",
            "Let me know if you need anything else.",
            "Do you have any other questions?",
            "I am unable to provide that.",
            "No confirmation is needed.",
            "See http://a.test/?b=1",
        ],
    ),
    (
        {"contains_number": 1242},
        ["1 242 rows", "1'242", "1.242,00", "one thousand, two hundred and forty-two", "twelve hundred forty-two"],
        ["1.242", "PAD-1 242", "1 2420", "12,42"],
    ),
    ({"contains_number": 1_200_000}, ["1.2 million", "1.200.000", "12,00,000", "1 200 000"], ["1.2"]),
    ({"contains_number": 443}, ["ports 80 443"], ["80,443"]),
]


@pytest.mark.parametrize(("written", "right", "wrong"), TABLE, ids=[str(row[0]) for row in TABLE])
def test_matcher(written, right, wrong):
    matcher = read_answer(written, ())
    assert [text for text in right if not matches(matcher, text)] == []
    assert [text for text in wrong if matches(matcher, text)] == []
    assert read_answer(matcher, ()) == matcher
    assert matches(matcher, example(matcher))
    assert describe(matcher)


def test_a_failure_names_the_part_at_fault():
    matcher = read_answer({"states": [5, 6], "never_says": ["late", "lost|gone"]}, ())
    assert describe(unmet(matcher, "5, 6, gone")) == 'text that does not say "gone"'
    assert describe(unmet(read_answer({"states": [5, 6, 7]}, ()), "It rose from 5 to 6.")) == 'text that states "7"'


def scenario(answer, arguments=None, **parameters):
    tool = {"name": "note", "parameters": {"type": "object", "properties": parameters}}
    expect = {"calls": [{"tool": "note", "arguments": arguments or {}}], "answer": answer}
    return {"name": "a", "prompt": "b", "values": {"n": {"integer": [30, 90]}}, "tools": [tool], "expect": expect}


def test_an_objects_field_may_be_named_like_a_prose_matcher():
    arguments = {"data": {"pairs": {"a": 1}, "asks": True, "states": "x"}}
    (call,) = Scenario.model_validate(scenario(None, arguments, data={})).expected_calls
    assert call.arguments == arguments
    assert matches(call.arguments["data"], arguments["data"])


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("{pairs: [a, b]}", "'pairs' takes subjects"),
        ("{pairs: {a: {contains: b}}}", "words or a number are needed"),
        ("{pair: {a: b}}", "unknown matcher 'pair'. Did you mean 'pairs'?"),
        ("{asks: which}", "'asks' takes true or false"),
        ("{says: 'a|'}", "this wording, or one side of a | in it, has no words"),
        ("{no_other: 5}", "'5' shows no kind"),
    ],
)
def test_a_slip_is_refused_with_its_line(answer, message, refusal):
    assert refusal(f"name: a\nprompt: b\nexpect:\n  answer:\n    {answer}").startswith(f"case.yaml:5: {message}")


@pytest.mark.parametrize(
    ("answer", "warned"),
    [
        ({"all_of": [{"contains_number": 9}, {"contains_number": "{{n}}"}]}, True),
        ({"contains": ["Oslo", "9", "Lima", "20"]}, True),
        ({"states": ["9 °C", "20 °C"]}, True),
        ({"states": ["9 dollars", "20 units"]}, False),
        ({"states": [9, 20], "pairs": {"Oslo": {"optional": 9}, "Lima": {"optional": 20}}}, False),
        ({"contains": ["ollama", "nginx"]}, False),
        ({"contains_number": 9}, False),
    ],
)
def test_check_warns_of_an_answer_that_passes_with_its_values_swapped(answer, warned):
    found = [message for _, message in warnings(Scenario.model_validate(scenario(answer)))]
    assert any("swapped" in message for message in found) == warned
