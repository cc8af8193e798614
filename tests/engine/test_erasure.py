"""Finding and erasing what is kept about a person, under `run` and on a stack."""

import json
import os
import time
from functools import partial

import httpx2
import pytest

from tests.engine.outside import logged, post, trained_depot
from tests.support.delivery import until
from tests.support.local import running_local
from tests.support.server import Server, copy_of, rejoinder, running

SECRET = "my passport is X4711ZED"
ROOMS = """
bots: {depot: {model: live}}
channels: {rest: [depot]}
public_api: true
limits: {image: 1 KB, attachment: 1 KB}
"""


def command_on(store, project, env, *words):
    """What the command prints. It must name the store."""
    done = rejoinder(project, *words, env=env)
    assert f"Store: {store}\n" in done.stderr, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Those who write over REST get a room."""
    project = trained_depot(tmp_path_factory.mktemp("trained"))
    (project / "rooms.yml").write_text(ROOMS)
    return project


@pytest.fixture(scope="module")
def server(trained, outside, tmp_path_factory):
    project = copy_of(trained, tmp_path_factory.mktemp("served"))
    with running(project, "--enable-api", env=outside.env) as server:
        store = project / ".rejoinder/conversations.db"
        server.command = partial(command_on, store, project, os.environ | outside.env)
        yield server


@pytest.fixture(scope="module")
def stack(trained, outside, tmp_path_factory):
    project = copy_of(trained, tmp_path_factory.mktemp("deployed"))
    with (
        running_local(project, env=outside.env) as stack,
        Server(base_url=stack.url, timeout=120, trust_env=False) as stack.gateway,
    ):
        env = os.environ | outside.env | stack.environment
        store = f"the DynamoDB table {stack.outputs['Table']}"
        stack.command = lambda *words: command_on(store, project, env, *words, "--stack", stack.name)
        yield stack


@pytest.fixture(scope="module")
def erased_with_a_reply_unsent(stack, outside):
    """`kept` is in the same state as `erased`, but for the erasure."""
    with outside.failing("erased"):
        assert post(stack.gateway, "callback", "erased", "/greet").status_code == 200
        assert stack.gateway.delete("/conversations/erased/tracker").status_code == 204
    assert post(stack.gateway, "callback", "erased", "/leave").status_code == 200
    with outside.failing("kept"):
        assert post(stack.gateway, "callback", "kept", "/greet").status_code == 200


def files_with(folder, text):
    return [path.name for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def room_with_a_file(stack, file=("a.png", b"pixels", "image/png")):
    with httpx2.Client(base_url=stack.url, timeout=120, trust_env=False) as guest:
        made = guest.post("/api/chat/conversations/", json={"name": "A chat", "nickname": "Zed", "bots": []})
        room = made.json()["id"]
        guest.post(
            f"/api/chat/conversations/{room}/messages/",
            data={"type": "i" if file[2].startswith("image/") else "A"},
            files={"file": file},
            headers={"Cookie": made.headers["set-cookie"].partition(";")[0]},
        ).raise_for_status()
    assert files_of(stack, room)
    return room


def files_of(stack, room):
    place = {"Bucket": stack.outputs["Bucket"], "Prefix": f"attachments/{room}/"}
    return [
        version["Key"] for version in stack.client("s3").list_object_versions(**place).get("Versions", [])
    ]


@pytest.mark.usefixtures("erased_with_a_reply_unsent")
def test_a_queued_message_does_not_bring_an_erased_conversation_back(stack, outside, sender):
    with outside.failing(sender):
        post(stack.gateway, "pager", sender, SECRET)
        until(lambda: outside.turned_away[sender])
        assert stack.gateway.delete(f"/conversations/{sender}/tracker").status_code == 204
    post(stack.gateway, "pager", sender, "/leave")
    outside.received_through(sender, "Goodbye.")
    assert logged(stack.gateway, sender, "user", "bot") == ["/leave", "Goodbye."]
    assert outside.received[sender] == ["Goodbye."]


def test_a_message_that_is_delivered_again_does_not_bring_erased_text_back(server, outside, sender):
    post(server, "pager", sender, SECRET, "first")
    outside.received_through(sender, "Hello.")
    assert server.delete(f"/conversations/{sender}/tracker").status_code == 204
    post(server, "pager", sender, SECRET, "first")
    post(server, "pager", sender, "/leave")
    outside.received_through(sender, "Goodbye.")
    assert logged(server, sender, "user", "bot") == ["/leave", "Goodbye."]
    assert outside.received[sender] == ["Hello.", "Goodbye."]


def test_a_message_that_is_delivered_again_does_not_bring_an_erased_room_back(server, sender):
    assert server.say(sender, SECRET, headers={"Idempotency-Key": "first"}) == ["Hello."]
    assert server.delete(f"/conversations/{sender}/tracker").status_code == 204
    for _ in range(2):
        assert server.say(sender, SECRET, headers={"Idempotency-Key": "first"}) == []
        assert server.say(sender, "/leave") == ["Goodbye."]
    assert SECRET not in server.get(f"/conversations/{sender}/export").raise_for_status().text


@pytest.mark.parametrize("channel", ["pager", "rest"])
def test_erased_text_is_in_no_file_of_a_running_server(server, outside, sender, channel):
    text, folder = f"my passport is {sender[::-1]}", server.project / ".rejoinder"
    post(server, channel, sender, text, "first").raise_for_status()
    if channel == "pager":
        outside.received_through(sender, "Hello.")
    assert files_with(folder, text)
    done = rejoinder(server.project, "store", "erase", sender, env=os.environ | outside.env)
    assert files_with(folder, text) == []
    assert f"Store: {folder / 'conversations.db'}\n" in done.stderr


def test_a_sender_who_has_a_room_is_exported_and_shown(server, sender):
    assert server.say(sender, SECRET) == ["Hello."]
    for words in (("store", "export"), ("conversations", "show")):
        printed = server.command(*words, sender)
        assert SECRET in printed and "Hello." in printed
    assert SECRET in server.get(f"/conversations/{sender}/export").text


def test_a_stacks_conversation_is_exported_and_erased_by_the_stacks_name(stack, sender):
    post(stack.gateway, "callback", sender, SECRET).raise_for_status()
    assert SECRET in stack.command("store", "export", sender)
    stack.command("store", "erase", sender)
    assert stack.gateway.get(f"/conversations/{sender}/export").status_code == 404


# Other tests here run `conversations show`, `store export` and `store erase`, with the same check.
@pytest.mark.parametrize(
    "line",
    [
        "conversations list",
        "conversations unsure",
        "replay --limit 1",
        "export --endpoints broker.yml",
        "store copy --to-endpoints copy.yml",
        "store prune --older-than-days 1",
    ],
)
def test_a_command_names_the_store_that_it_reads(server, sender, line):
    (server.project / "broker.yml").write_text("event_broker: {type: file, path: events.log}")
    (server.project / "copy.yml").write_text("tracker_store: {type: sql, db: copy.db}")
    post(server, "callback", sender, "/greet").raise_for_status()
    server.command(*line.split())


def test_the_files_of_a_room_go_when_the_table_expires_it(stack):
    def removal(room, **rest):
        keys = {"pk": {"S": f"conversation#room:{room}"}, "sk": {"S": "head"}}
        assert "Item" in stack.client("dynamodb").get_item(TableName=stack.outputs["Table"], Key=keys)
        change = {"Keys": keys, "SequenceNumber": "1", "StreamViewType": "NEW_IMAGE"}
        return {"eventName": "REMOVE", "eventSource": "aws:dynamodb", "dynamodb": change, **rest}

    # The emulator has no time to live, so these are the records that DynamoDB would put in the stream.
    expired, other = room_with_a_file(stack), room_with_a_file(stack)
    by_dynamodb = {"type": "Service", "principalId": "dynamodb.amazonaws.com"}
    event = {"Records": [removal(other), removal(expired, userIdentity=by_dynamodb)]}
    called = stack.client("lambda").invoke(
        FunctionName=f"{stack.name}-DispatchFunction", Payload=json.dumps(event)
    )
    assert json.load(called["Payload"]) == {"batchItemFailures": []}
    assert (files_of(stack, expired), len(files_of(stack, other))) == ([], 1)


# Late, so that the other tests run during the 15 seconds after which a reply is sent again.
@pytest.mark.usefixtures("erased_with_a_reply_unsent")
def test_an_unsent_reply_is_erased_for_good_though_the_person_writes_again(outside):
    assert outside.received_through("kept", "Hello.") == ["Hello."]
    # The job of `erased` was due first, but another worker may have it.
    time.sleep(1)
    assert outside.received["erased"] == ["Goodbye."]


# Last, since it erases every conversation of the stack.
@pytest.mark.parametrize("way", ["api", "command"])
def test_the_files_of_a_pruned_room_leave_the_bucket(stack, way):
    room = room_with_a_file(stack)
    if way == "api":
        stack.gateway.delete("/conversations?older_than_days=0").raise_for_status()
    else:
        stack.command("store", "prune", "--older-than-days", 0)
    assert files_of(stack, room) == []


def test_a_request_masks_a_value_in_another_persons_file_and_its_old_versions(stack):
    room = room_with_a_file(stack, ("list.txt", b"Ask ann.quill@example.org", "text/plain"))
    stack.command("person", "erase", "ann.quill@example.org", "--unclear", "others", "--yes")
    [key] = files_of(stack, room)
    stored = stack.client("s3").get_object(Bucket=stack.outputs["Bucket"], Key=key)
    assert stored["Body"].read() == b"Ask [ERASED]"


def test_a_stack_is_backed_up_with_its_files_and_restored_without_the_erased(stack, tmp_path):
    kept, erased = room_with_a_file(stack), room_with_a_file(stack)
    stack.command("store", "backup", tmp_path / "b.gz")
    stack.command("store", "erase", f"room:{erased}")
    rejoinder(tmp_path, "store", "restore", "b.gz", env=os.environ | stack.environment)
    assert [file.read_bytes() for file in tmp_path.glob(f".rejoinder/attachments/{kept}/*")] == [b"pixels"]
    assert files_with(tmp_path / ".rejoinder", erased) == []

    for key in files_of(stack, kept):
        stack.client("s3").delete_object(Bucket=stack.outputs["Bucket"], Key=key)
    assert "Files: 1 restored" in stack.command("store", "restore", tmp_path / "b.gz")
