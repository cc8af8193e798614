import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

import rejoinder
from tests.support.server import SORRY, passing_story, running, stand_in
from tests.support.server import rejoinder as command

WEBHOOK = "/webhooks/rest/webhook"


def test_a_conversation_survives_a_kill_in_the_middle_of_a_form(desk):
    with running(desk) as server:
        assert server.say("kim", "/sign_up") == ["Name?"]
        server.process.kill()
    with running(desk) as server:
        assert server.say("kim", '/tell{"name": "Kim"}') == ["Value?"]


def test_a_conversation_carries_on_under_a_changed_domain(desk):
    with running(desk) as server:
        server.say("kim", '/tell{"name": "Kim"}')
        for _ in range(20):
            server.say("kim", "/count")
        server.say("kim", "/sign_up")
    (desk / "data/stories.yml").unlink()
    (desk / "data/rules.yml").write_text(
        "rules:\n- {rule: a, steps: [{intent: recall}, {action: utter_recall}]}\n"
    )
    (desk / "domain.yml").write_text(
        "intents: [recall, greet, joke]\nslots: {name: {type: text, mappings: []}}\n"
        "responses: {utter_recall: [{text: 'Still {name}.'}]}\n"
    )
    command(desk, "train")
    with running(desk, "--enable-api") as server:
        assert server.say("kim", "/recall") == ["Still Kim."]
        assert server.tracker("kim")["active_loop"] == {}


def test_a_failing_action_leaves_the_conversation_usable(server, sender):
    assert server.say(sender, "/explode") == [SORRY]
    assert server.say(sender, "hello") == ["Hello."]
    assert "RuntimeError: boom" in server.output()


def test_a_looping_action_is_cut_off_and_the_next_turn_works(server, sender):
    server.say(sender, "/spin")
    assert (
        sum(
            event.get("name") == "action_spin" and event["event"] == "action"
            for event in server.tracker(sender)["events"]
        )
        == 10
    )
    assert server.say(sender, "hello") == ["Hello."]


def test_simultaneous_messages_run_one_after_another(desk):
    with running(desk) as server, ThreadPoolExecutor(10) as clients:
        counts = clients.map(lambda _: int(server.say("kim", "/count")[0]), range(20))
        assert sorted(counts) == list(range(1, 21))


def test_a_repeated_idempotency_key_runs_nothing(server, sender):
    replies = [server.say(sender, "/count", headers={"Idempotency-Key": key}) for key in "aaba"]
    assert replies == [["1"], ["1"], ["2"], ["1"]]


@pytest.mark.parametrize("value", [12.5, 1.0, 1e-12, 10**30, "\ud83d\0"])
def test_an_action_gets_a_value_exactly_as_it_went_in(server, sender, value):
    event = json.dumps({"event": "slot", "name": "value", "value": value})
    server.post(f"/conversations/{sender}/tracker/events", content=event)
    assert json.loads(server.say(sender, "/inspect")[0])["value"] == repr(value)


@pytest.mark.parametrize("sender", ["a/b", "100%41", "x/tracker", "two\nlines", "åß🙂", "a?b#c"])
def test_a_sender_id_may_be_any_text(server, sender):
    server.say(sender, '/tell{"name": "Kim"}')
    tracker = server.tracker(quote(sender, safe=""))
    assert (tracker["sender_id"], tracker["slots"]["name"]) == (sender, "Kim")


def test_history_for_actions_is_bounded_and_slots_are_not(desk):
    with running(desk, env={"REJOINDER_HISTORY_EVENTS": "7"}) as server:
        server.say("kim", '/tell{"value": 3}')
        server.say("kim", "hello")
        seen = [json.loads(server.say("kim", "/inspect")[0]) for _ in range(2)]
    assert (seen[0]["events"], seen[0]["value"]) == (7, "3")
    assert seen[0]["key"] != seen[1]["key"]


def test_history_shrinks_until_the_action_server_takes_it(desk):
    def answer(request):
        events = json.loads(request.body)["tracker"]["events"]
        return (413, {}, b"") if len(events) > 5 else (200, {}, {"responses": [{"text": str(len(events))}]})

    with stand_in(answer) as actions:
        (desk / "endpoints.yml").write_text(f"action_endpoint: {{url: '{actions.url}', token: secret}}")
        with running(desk) as server:
            for _ in range(5):
                server.say("kim", "hello")
            assert 0 < int(server.say("kim", "/count")[0]) <= 5
    assert actions.requests[0].path == "/?token=secret"


def test_an_absent_action_server_is_named_without_its_token(desk):
    (desk / "endpoints.yml").write_text("action_endpoint: {url: 'http://127.0.0.1:9/webhook', token: secret}")
    with running(desk) as server:
        assert server.say("kim", "/count") == [SORRY]
        assert "127.0.0.1:9 did not answer" in server.output()
        assert "secret" not in server.output()
    with running(desk, "--actions", "actions") as server:
        assert server.say("kim", "/count") == ["1"]


def test_messages_are_not_logged(server, sender):
    server.say(sender, "hello, my password is hunter2")
    assert "hunter2" not in server.output()


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 400),
        (b"[]", 400),
        (b'{"sender": "a"}', 400),
        (b'{"sender": "a", "message": 5}', 400),
        (b'{"message": "hi", "sender": {}}', 400),
        (b'{"sender": "a", "message": "hi", "metadata": {"n": NaN}}', 400),
        (b'{"sender": "a", "message": "hi", "metadata": {"n": 1e999}}', 400),
        (b'{"message": "\xff"}', 400),
        (b"[" * 100_000, 413),
        (b'{"sender": "a", "message": "hi", "metadata": ' + b'{"a":' * 150 + b"1" + b"}" * 151, 413),
        (b'{"sender": "a", "message": "' + b"a" * 10_001 + b'"}', 413),
        (b'{"sender": "a", "message": "hi", "metadata": {"a": "' + b"a" * 32_000 + b'"}}', 413),
        (b'{"message": "hi", "sender": "' + b"a" * 2001 + b'"}', 413),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_request_gets_rasas_error_body(server, body, status):
    response = server.post(WEBHOOK, content=body)
    assert (response.status_code, response.json()["code"], response.json()["status"]) == (
        status,
        status,
        "failure",
    )


def test_an_export_event_writes_no_file(server, sender):
    event = {"event": "export", "path": str(server.project / "leak.yml")}
    tracker = server.post(
        f"/conversations/{sender}/tracker/events?execute_side_effects=true", json=event
    ).json()
    assert tracker["events"][-1]["path"] == event["path"]
    assert not (server.project / "leak.yml").exists()


def test_one_sender_can_be_exported_and_erased(server, sender):
    server.say(sender, '/tell{"name": "Kim"}')
    assert "Kim" in server.get(f"/conversations/{sender}/export").text
    assert server.delete(f"/conversations/{sender}/tracker").status_code == 204
    assert server.get(f"/conversations/{sender}/export").status_code == 404
    assert server.say(sender, "/recall") == ["You are None."]


def test_old_conversations_can_be_pruned(server, sender):
    server.put("/conversations/old/tracker/events", json=[{"event": "restart", "timestamp": 1000}])
    server.say(sender, "hello")
    assert server.delete("/conversations?older_than_days=30").json() == {"erased": 1}
    assert server.get(f"/conversations/{sender}/export").status_code == 200


def test_the_agent_answers_inside_a_program(trained_desk):
    agent = rejoinder.Agent.load(trained_desk / "models")
    assert asyncio.run(agent.parse_message("hello"))["intent"]["name"] == "greet"
    asyncio.run(agent.handle_text('/tell{"name": "Kim"}', sender_id="kim"))
    assert asyncio.run(agent.handle_text("/recall", sender_id="kim")) == [
        {"recipient_id": "kim", "text": "You are Kim."}
    ]


def test_every_public_name_imports():
    assert all(getattr(rejoinder, name).__name__ == name for name in rejoinder.__all__)


def test_a_story_ends_before_a_turn_that_looped_or_came_during_a_pause(server):
    for sender in ("looped", "paused"):
        server.say(sender, "a joke")
    server.say("looped", "/spin")
    server.post("/conversations/paused/tracker/events", json=[{"event": "pause"}])
    for sender in ("looped", "paused"):
        server.say(sender, "hello")
        story = passing_story(server, sender)
        assert "utter_joke" in story and "greet" not in story and "ends early" in story
