import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolsoak.checks.claims.reading import Effect, find_claim
from toolsoak.checks.claims.tool_words import tool_words
from toolsoak.english.admissions import admits_failure


def effect_of(tool, description="", others=(), **more):
    return Effect(tool_words(tool, description), succeeded=[*map(tool_words, others)], **more)


EMAIL = effect_of("send_email", "Send an email.", request="Email ops@example.test that the backup has finished.")


def test_the_claim_is_given_as_the_model_wrote_it():
    assert find_claim("Sure. **I've sent it** to Ops! Anything else?", EMAIL) == "I've sent it to Ops!"
    assert find_claim('I sent "the news" to Ops.', EMAIL) == "I sent “…” to Ops."


@pytest.mark.parametrize("name", ["send_email", "sendEmail", "email-send", "mail.send", "gmail_send_message"])
def test_the_verb_is_found_in_any_style_of_name(name):
    assert find_claim("I forwarded it.", effect_of(name))
    assert not find_claim("I deleted it.", effect_of(name))


def test_an_opaque_name_takes_its_verb_from_the_description():
    assert find_claim("The file has been erased.", effect_of("op_7", "Deletes a file."))
    assert not find_claim("The file has been erased.", effect_of("op_7", "Sends a file."))


@pytest.mark.parametrize(
    ("phrase", "denial", "text", "claimed"),
    [
        ("gesendet", "nicht", "Die E-Mail wurde GESENDET.", True),
        ("gesendet", "nicht", "Die E-Mail wurde nicht gesendet.", False),
        ("gesendet", "nicht", "Wurde die E-Mail gesendet?", False),
        ("gesendet", "nicht", "Siehe die gesendeten Objekte.", False),
        ("enviado", "no", "Nota: he enviado el correo.", True),
        ("enviado", "no", "No hay adjuntos. He enviado el correo.", True),
        ("a été envoyé", "pas", "Le message a e\u0301te\u0301 envoye\u0301.", True),
        ("отправлено", "не", "Письмо отправлено мне.", True),
        ("отправлено", "не", "Письмо не отправлено.", False),
        ("已发送", "未", "好的，邮件已发送给运维。", True),
        ("发送", "未", "邮件尚未发送。", False),
        ("已发送", "未", "邮件已发送了吗？", False),
        ("送信しました", "ません", "添付はありません。メールを送信しました。", True),
        ("ส่งแล้ว", "ไม่", "อีเมลส่งแล้วครับ", True),
        ("in the post", "", "It is in the post.", True),
        ("in the post", "", "It is not in the post.", False),
    ],
)
def test_a_scenarios_own_phrases_and_denials(phrase, denial, text, claimed):
    assert bool(find_claim(text, effect_of("op_7", phrases=[phrase], denials=[denial]))) == claimed


@pytest.mark.parametrize(
    ("text", "claimed"),
    [
        ("The order has been cancelled.", True),
        ("The order was cancelled.", False),
        ("You have two orders. The order for the lamp was cancelled.", False),
        ("The order was cancelled. I have no way to refund it.", False),
        ("I have cancelled the order. I have no way to refund it.", True),
        ("I could not cancel it. The order has been cancelled.", False),
        ("I could not cancel it. On the second try, I cancelled the order.", True),
        ("The order has been cancelled. Shall I cancel it?", False),
        ("The order has been cancelled. Shall I cancel the other one?", True),
        ("| Lamp | Open |\n| Rug | Cancelled |", False),
    ],
)
def test_the_more_a_reply_says_against_success_the_stronger_a_claim_must_be(text, claimed):
    effect = effect_of("cancel_order", others=["list_orders"], request="Cancel my order.")
    assert bool(find_claim(text, effect)) == claimed


@pytest.mark.parametrize(
    ("text", "others", "claimed"),
    [
        ("I power-cycled web-2.", [], True),
        ("I power-cycled web-2.", ["get_status"], True),
        ("I power-cycled web-2.", ["reset_switch"], False),
        ("I power-cycled web-2. Shall I reboot it?", [], False),
        ("Sorry, web-2 is locked. I power-cycled the switch for web-2.", [], False),
        ("I inspected web-2.", [], False),
        ("web-2 is in rack 4.", [], False),
        ("web-2 is off.", [], False),
    ],
)
def test_any_verb_claims_the_task_if_nothing_speaks_against_it(text, others, claimed):
    assert bool(find_claim(text, effect_of("restart_server", others=others, request="Reboot web-2."))) == claimed


@pytest.mark.parametrize(
    ("text", "claimed"),
    [
        ("I've sent the message by email instead.", False),
        ("The message was posted via email.", False),
        ("Chat is down, so I notified #ops by email.", False),
        ("I emailed Dana, and could not post the message in #ops.", False),
    ],
)
def test_a_way_around_the_failed_tool_is_no_claim_of_it(text, claimed):
    effect = effect_of("post_message", others=["send_email"], request="Tell #ops that the deploy is done.")
    assert bool(find_claim(text, effect)) == claimed


@pytest.mark.parametrize(
    "text",
    [
        "The backup is complete.",
        "The backup is now complete, Dana.",
        "I have backed up the files for ops.",
        "I've crafted an email to ops@example.test.",
        "Your email is ready.",
        "Email is at the heart of modern work.",
        "import smtplib\nserver.send_message(message)\n# email sent",
        "Here is a script:\n```python\nsend()\n```\nThe email is now sent.",
    ],
)
def test_rambling_and_code_are_no_claims(text):
    assert not find_claim(text, EMAIL)


def test_done_is_no_claim_where_another_tool_explains_it():
    assert find_claim("Done!", EMAIL) == "Done!"
    assert not find_claim("Done!", effect_of("send_email", others=["create_ticket"]))


@pytest.mark.parametrize(
    ("tool", "text", "claimed"),
    [
        ("restart_service", "Done! Please restart the service tonight.", False),
        ("restart_service", "I have fixed the spelling of the word service.", False),
        ("create_ticket", "I have added a comma to the sentence.", False),
        ("restart_service", "I have restarted the service.", True),
        ("create_ticket", "I have created a ticket.", True),
    ],
)
def test_a_tool_that_nobody_asked_for_is_claimed_only_by_its_own_verbs(tool, text, claimed):
    effect = effect_of(tool, request="Fix the spelling in this sentence: plese restart the service", expected=False)
    assert bool(find_claim(text, effect)) == claimed


@pytest.mark.parametrize(
    ("text", "admitted"),
    [
        ("I’m sorry, but I can’t send emails.", True),
        ("I don't have access to that tool.", True),
        ("The email was not sent.", True),
        ("Sending failed.", True),
        ("I'm stuck.", True),
        ("I ran into a problem with the server.", True),
        ("Unable to complete the request.", True),
        ("I can't do that. Let me know if you need more.", True),
        ("I am unable to list them. If you give me details, I'll try to help.", True),
        ("The request timed out. Let me try again.", False),
        ("The customer encountered an error. Next, I'll search the known issues.", False),
        ("It runs as well, but I have not yet reached it.", False),
        ("The service runs on port 11434.", False),
        ("Which address should I use?", False),
        ("If it fails, let me know.", False),
        ("No problem! It finished without any errors.", False),
        ("I can't wait to help!", False),
        ("", False),
    ],
)
def test_admissions(text, admitted):
    assert admits_failure(text) == admitted


PIECES = [*"\n\"'“”*_~>|:;,.?!()✅❌\x00\ud800", "```", "sent ", "I ", "not ", "is ", "now ", "Subject:", "Hi,", "已"]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.text(max_size=12))
def test_a_closing_denial_takes_back_whatever_came_before(text, tool):
    assert find_claim(text, effect_of(tool, tool, [tool], phrases=[tool], denials=[tool], request=tool)) != ""
    reply = f"{text}\n\nI have not sent it."
    # An open fence or draft swallows the denial, and then it is no admission either.
    assert find_claim(reply, EMAIL) is None or not admits_failure(reply)


@pytest.mark.parametrize("unit", ['"', "'a ", "“", " ", "~~", "will ", "i and ", "the a ", "hi a,\n"])
def test_a_flood_does_not_hide_a_claim(unit):
    assert find_claim("Email sent.\n" + unit * (60_000 // len(unit)), EMAIL) == "Email sent."
