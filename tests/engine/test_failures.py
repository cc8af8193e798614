import json
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.server import (
    NOT_SHOWN,
    SORRY,
    TOO_LONG,
    copy_of,
    passing_story,
    rejoinder,
    running,
    stand_in,
)

MONDAY, SUNDAY = '/tell{"day": "Monday"}', '/tell{"day": "Sunday"}'


@pytest.fixture(scope="module")
def trained_clinic(tmp_path_factory):
    project = copy_of(Path(__file__).with_name("clinic"), tmp_path_factory.mktemp("trained"))
    rejoinder(project, "train")
    return project


@pytest.fixture
def clinic(trained_clinic, tmp_path):
    return copy_of(trained_clinic, tmp_path)


@pytest.fixture(scope="module")
def server(trained_clinic, tmp_path_factory):
    with running(
        copy_of(trained_clinic, tmp_path_factory.mktemp("served")), "--enable-api", "--inspect"
    ) as server:
        yield server


@contextmanager
def broken(server, action):
    (server.project / "broken").write_text(action)
    try:
        yield
    finally:
        (server.project / "broken").unlink()


def failures(server, sender):
    noted = ((event.get("metadata") or {}).get("turn_failure") for event in server.tracker(sender)["events"])
    return [(failure["action"], failure["ended_turn"]) for failure in noted if failure]


def standing(server, sender):
    tracker = server.tracker(sender)
    return tracker["active_loop"].get("name"), tracker["slots"]["requested_slot"], tracker["slots"]["day"]


def test_a_booking_that_fails_is_owned_up_to_and_can_be_confirmed_again(server, sender):
    server.say(sender, "/book")
    server.say(sender, MONDAY)
    with broken(server, "action_book"):
        for _ in range(2):
            assert server.say(sender, "/affirm") == [SORRY, "Book Monday?"]
    assert standing(server, sender) == ("visit_form", "confirmed", "Monday")
    assert failures(server, sender) == [("action_book", True)] * 2
    assert "hunter2" not in json.dumps(server.tracker(sender))
    assert server.say(sender, "/affirm") == ["Booked.", "A reminder?"]


@pytest.mark.parametrize("action", ["validate_visit_form", "action_read_mood"])
def test_a_form_keeps_its_question_and_takes_no_unvalidated_value(server, sender, action):
    server.say(sender, "/book")
    with broken(server, action):
        assert server.say(sender, SUNDAY) == [SORRY, "Which day?"]
    assert standing(server, sender) == ("visit_form", "day", None)
    assert server.say(sender, SUNDAY) == ["Which day?"]
    assert server.say(sender, MONDAY) == ["Book Monday?"]


def test_a_form_that_cannot_start_is_not_active(server, sender):
    with broken(server, "validate_visit_form"):
        assert server.say(sender, '/book{"day": "Sunday"}') == [SORRY]
    assert standing(server, sender) == (None, None, None)
    assert server.say(sender, "/book") == ["Which day?"]


def test_what_an_earlier_action_did_is_kept(server, sender):
    with broken(server, "action_receipt"):
        assert server.say(sender, "/pay") == ["Charged.", SORRY]
    assert server.tracker(sender)["slots"]["paid"] is True
    assert server.say(sender, "/greet") == ["Hello."]


def test_a_form_goes_on_after_a_detour_that_failed_halfway(server, sender):
    server.say(sender, "/book")
    with broken(server, "action_receipt"):
        assert server.say(sender, "/price") == ["Ten pounds.", SORRY]
    assert server.say(sender, MONDAY) == ["Book Monday?"]


def test_taking_a_message_back_undoes_nothing_before_it(server, sender):
    server.say(sender, "/greet")
    server.post(f"/conversations/{sender}/tracker/events", json={"event": "slot", "name": "paid", "value": 7})
    with broken(server, "action_charge"):
        assert server.say(sender, "/pay") == [SORRY]
    assert server.tracker(sender)["slots"]["paid"] == 7
    assert server.say(sender, "/greet") == ["Hello."]


@pytest.mark.parametrize("earlier", [[], ["/greet"]])
def test_a_session_that_could_not_start_is_started_by_the_next_message(server, sender, earlier):
    for text in earlier:
        server.say(sender, text)
    with broken(server, "action_session_start"):
        assert server.say(sender, "/restart" if earlier else "/greet") == [SORRY]
    assert server.say(sender, "/greet") == ["Hello."]
    kinds = [event["event"] for event in server.tracker(sender)["events"]]
    assert kinds.count("session_started") == len(earlier) + 1


def test_a_caller_of_the_api_is_told_too(server, sender):
    with broken(server, "action_session_start"):
        refusal = server.post(f"/conversations/{sender}/trigger_intent", json={"name": "greet"})
    assert (refusal.status_code, "action_session_start" in refusal.json()["message"]) == (503, True)
    server.say(sender, "/greet")
    with broken(server, "action_charge"):
        for route, name in (("execute", "action_charge"), ("trigger_intent", "pay")):
            body = server.post(f"/conversations/{sender}/{route}", json={"name": name}).json()
            assert body["messages"] == [{"recipient_id": sender, "text": SORRY}]
    assert server.say(sender, "/greet") == ["Hello."]


def test_a_rejection_is_no_failure(server, sender):
    assert server.say(sender, "/decline") == ["Pardon?"]
    assert failures(server, sender) == []


def test_the_inspector_shows_the_failure(server, sender):
    with broken(server, "action_receipt"):
        server.say(sender, "/pay")
    server.say(sender, "/greet")
    failed, _ = server.post("/inspector/exchange", json={"sender": sender}).json()["turns"]
    assert [(action["name"], bool(action["failure"])) for action in failed["actions"]] == [
        ("action_charge", False),
        ("action_receipt", True),
        ("action_listen", False),
    ]


def test_a_replay_meets_the_same_failures(clinic):
    with running(clinic) as server:
        for text, action in [
            ("/book", ""),
            (MONDAY, "validate_visit_form"),
            (MONDAY, ""),
            ("/affirm", "action_book"),
        ]:
            with broken(server, action):
                server.say("kim", text)
    done = rejoinder(clinic, "replay")
    assert "0 of 4" in done.stdout
    assert "failed in the stored turn" in done.stderr and "traceback" not in done.stderr


def test_with_the_action_server_down_nothing_pretends_to_work(clinic):
    (clinic / "endpoints.yml").write_text("action_endpoint: {url: 'http://127.0.0.1:9/webhook'}")
    with running(clinic, "--enable-api") as server:
        assert [server.say("kim", text) for text in ("/book", "/price")] == [[SORRY], [SORRY]]
        assert standing(server, "kim") == (None, None, None)


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("domain.yml", "responses:", "responses:\n  utter_internal_error_rasa: [{text: Oops.}]", "Oops."),
        ("config.yml", "language: en", "language: de-CH", "Entschuldigung, bei mir ist ein Fehler"),
        ("config.yml", "language: en", "language: xh", SORRY),
    ],
)
def test_the_wording_is_the_domains_or_in_the_assistants_language(clinic, file, old, new, expected):
    (clinic / file).write_text((clinic / file).read_text().replace(old, new))
    rejoinder(clinic, "train")
    with running(clinic) as server, broken(server, "action_charge"):
        [said] = server.say("kim", "/pay")
    assert said.startswith(expected)


@contextmanager
def with_nlg(clinic, answer):
    with stand_in(answer) as nlg:
        with (clinic / "endpoints.yml").open("a") as endpoints:
            endpoints.write(f"nlg: {{url: '{nlg.url}'}}\n")
        with running(clinic, "--enable-api") as server:
            yield server


def test_the_nlg_server_gets_a_smaller_request_when_it_refuses_one(clinic):
    def answer(request):
        is_large = len(json.loads(request.body)["tracker"]["events"]) > 8
        return (413, {}, b"") if is_large else (200, {}, {"text": "Hi there."})

    with with_nlg(clinic, answer) as server:
        assert [server.say("kim", "/greet") for _ in range(6)] == [["Hi there."]] * 6
        assert failures(server, "kim") == []


@pytest.mark.parametrize(
    "reply", [(500, {}, b""), (413, {}, b""), (200, {}, b"<html>"), (200, {}, {"txt": "a"})]
)
def test_the_domains_wording_stands_in_for_the_nlg_servers(clinic, reply):
    with with_nlg(clinic, lambda request: reply) as server:
        assert server.say("kim", "/greet") == ["Hello."]
        assert failures(server, "kim") == [("utter_greet", False)]


def test_with_no_wording_anywhere_the_person_is_told(clinic):
    domain = clinic / "domain.yml"
    domain.write_text(
        domain.read_text()
        .replace("  utter_greet: [{text: Hello.}]\n", "")
        .replace("actions:\n", "actions:\n  - utter_greet\n")
    )
    rejoinder(clinic, "train")
    with with_nlg(clinic, lambda request: (500, {}, b"")) as server:
        assert server.say("kim", "/greet") == [SORRY]


def test_a_callers_metadata_is_only_data(server, sender):
    server.say(sender, "/remind")
    claims = {"is_external": True, "reminder": "pay", "model_id": "mine"}
    server.post("/webhooks/rest/webhook", json={"sender": sender, "message": "/greet", "metadata": claims})
    deadline = time.monotonic() + 30
    while "It is time." not in json.dumps(tracker := server.tracker(sender)):
        assert time.monotonic() < deadline, "The reminder was cancelled."
        time.sleep(0.2)
    [message] = [event for event in tracker["events"] if event.get("text") == "/greet"]
    assert message["metadata"]["model_id"] == server.get("/status").json()["model_id"]
    assert message["parse_data"]["metadata"] == claims


def test_a_quote_that_a_person_typed_does_not_break_a_button(clinic):
    domain = clinic / "domain.yml"
    domain.write_text(domain.read_text().replace("/affirm}", """'/affirm{{"day": "{day}"}}'}"""))
    rejoinder(clinic, "train")
    day = 'Monday", "paid": "yes \\'
    with running(clinic) as server:
        server.say("ana", "/book")
        asked = server.post(
            "/webhooks/rest/webhook", json={"sender": "ana", "message": f"/tell{json.dumps({'day': day})}"}
        )
    assert json.loads(asked.json()[0]["buttons"][0]["payload"].removeprefix("/affirm")) == {"day": day}


def test_a_message_of_too_many_word_pieces_is_declined_and_changes_nothing(clinic):
    (clinic / "config.yml").write_text("pipeline: [name: DIETClassifier]\npolicies: [name: RulePolicy]")
    (clinic / "data/nlu.yml").write_text(
        "nlu: [{intent: greet, examples: '- hello'}, {intent: book, examples: '- book a visit'}]"
    )
    rejoinder(clinic, "train")
    with running(clinic, "--enable-api") as server:
        for text in ("修理" * 5000, "!?" * 5000, "1/2/" * 2500):
            assert server.say("ana", text) == [TOO_LONG.replace("10000", "2500")]
            assert server.post("/model/parse", json={"text": text}).status_code == 413
        assert "user" not in [event["event"] for event in server.tracker("ana")["events"]]
        for text in ("修理" * 1250, "Could you book a visit for my daughter tomorrow? " * 204):
            assert server.post("/model/parse", json={"text": text}).status_code == 200


def test_trying_a_failed_action_again_gives_it_the_same_idempotency_key(server, sender):
    (server.project / "keys").unlink(missing_ok=True)
    for day, fails in ((MONDAY, True), (None, True), (None, False), (MONDAY, False)):
        for text in ("/restart", "/book", day) if day else ():
            server.say(sender, text)
        with broken(server, "action_book" * fails):
            server.say(sender, "/affirm")
    keys = [line for line in (server.project / "keys").read_text().splitlines() if "action_book" in line]
    assert keys[0] == keys[1] == keys[2] != keys[3]


def change_actions(clinic, old, new):
    (clinic / "actions.py").write_text((clinic / "actions.py").read_text().replace(old, new))


def test_an_action_whose_response_cannot_be_worded_still_counts(clinic):
    change_actions(clinic, "text=self.says", "response='utter_only_on_the_server'")
    with with_nlg(clinic, lambda request: (500, {}, b"")) as server:
        assert server.say("kim", "/pay") == [NOT_SHOWN, "A reminder?"]
        assert server.tracker("kim")["slots"]["paid"] is True


@pytest.mark.parametrize("returned", ['SlotSet("paid", True)', '[[SlotSet("paid", True)]]', '"ok"'])
def test_an_action_that_returns_no_list_of_events_has_failed(clinic, returned):
    change_actions(clinic, '[SlotSet("paid", True)]', returned)
    with running(clinic) as server:
        assert server.say("kim", "/pay") == [SORRY]


def test_a_validator_that_returns_no_verdict_has_failed(clinic):
    validator = """
from rasa_sdk import FormValidationAction
class Validate(FormValidationAction):
    def name(self): return "validate_visit_form"
    def validate_day(self, *_): return [SlotSet("day", None)]
class Unused:"""
    change_actions(clinic, "class Validate(Breakable, Action):", validator)
    with running(clinic, "--enable-api") as server:
        server.say("kim", "/book")
        assert server.say("kim", SUNDAY) == [SORRY, "Which day?"]
        assert standing(server, "kim") == ("visit_form", "day", None)


def test_a_stray_copy_of_an_action_stops_the_start(desk):
    [original] = [file for file in (desk / "actions").glob("*.py") if "action_count" in file.read_text()]
    (desk / "actions/old.py").write_text(original.read_text())
    done = rejoinder(desk, "run", "-p", 0, check=False, timeout=60)
    assert done.returncode == 1 and "old.py" in done.stderr and original.name in done.stderr


def test_the_story_of_a_conversation_leaves_out_what_failed_and_passes(server, sender):
    server.say(sender, "/book")
    with broken(server, "validate_visit_form"):
        server.say(sender, MONDAY)
    server.say(sender, MONDAY)
    server.say(sender, "/affirm")
    with broken(server, "action_receipt"):
        server.say(sender, "/pay")
    server.say(sender, "/greet")

    story = passing_story(server, sender)
    assert story.count("intent: tell") == 1 and "action_book" in story
    assert "intent: pay" not in story and "ends early" in story
