"""The pointer, the archives and a swap, on moto and through the stack."""

import os
import threading
import uuid
import weakref
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from rejoinder.aws.archives import Archives
from rejoinder.aws.clients import client, session
from rejoinder.aws.installing import install_model, uninstall
from rejoinder.aws.models import S3Models
from rejoinder.aws.pointer import FRESH_SECONDS, Pointer, PointerStore
from rejoinder.errors import ModelError
from rejoinder.runtime.assistant import Assistant
from rejoinder.runtime.ports import Inbound, Route
from rejoinder.storage.dynamo.log import DynamoLog
from rejoinder.storage.dynamo.table import Table
from rejoinder.storage.log import LogOptions
from tests.aws.helpers import admin, eventually, texts
from tests.support.moto import create_table
from tests.support.server import rejoinder, stand_in


@pytest.fixture
def store(aws):
    name, calls = f"stack-{uuid.uuid4().hex}", Counter()
    aws.client("s3").create_bucket(Bucket=name)
    session().register("before-call", lambda model, **_: calls.update([model.service_model.service_name]))
    store = SimpleNamespace(
        name=name, archives=Archives(name), pointers=PointerStore(create_table(aws)), calls=calls, now=0
    )
    store.models = S3Models(store.archives, store.pointers, clock=lambda: store.now)

    def promote(name, share=100):
        store.pointers.update(lambda pointer: pointer.promoted(name, share))
        store.now += FRESH_SECONDS

    store.promote = promote
    return store


def test_a_warm_turn_makes_no_s3_call_and_at_most_three_to_dynamodb(store, aws, train):
    store.promote(store.archives.push(train()))
    log = DynamoLog(Table(create_table(aws), client("dynamodb")), LogOptions(publishing=True), streamed=True)
    assistant = Assistant(log, store.models)
    assistant.handle(Inbound("warm", "hello", Route("rest")))
    store.calls.clear()
    assistant.handle(Inbound("warm", "hello", Route("rest")))
    assert store.calls == {"dynamodb": 3}
    store.now += FRESH_SECONDS
    store.models.live()
    assert store.calls == {"dynamodb": 4}


def test_swaps_keep_one_model_in_memory(store, train):
    seen = []
    for number in range(4):
        store.promote(name := store.archives.push(train(f"Hello {number}.")))
        assert store.models.live().name == name
        seen.append(weakref.ref(store.models.live()))
    assert [reference() is not None for reference in seen] == [False, False, False, True]


def test_a_model_that_cannot_be_loaded_leaves_the_last_one_answering(store, train, caplog):
    store.promote(good := store.archives.push(train()))
    store.models.live()
    store.promote("absent.tar.gz")
    assert store.models.live().name == good
    assert f"The bucket '{store.name}' has no key 'models/absent.tar.gz'" in caplog.text


def test_an_archive_with_a_changed_byte_is_refused(store, train, tmp_path):
    archive = train()
    archive.write_bytes(archive.read_bytes().replace(b"Hello.", b"Jello."))
    with pytest.raises(ModelError, match="CRC check failed"):
        store.archives.unpack(store.archives.push(archive), tmp_path)


def test_an_unreadable_pointer_leaves_the_model_answering(store, train):
    store.promote(name := store.archives.push(train()))
    store.models.live()

    def throttled(**_):
        return SimpleNamespace(status_code=400), {"Error": {"Code": "ThrottlingException"}}

    client("dynamodb", attempts=1, timeout=1).meta.events.register("before-call", throttled)
    store.now += FRESH_SECONDS
    assert store.models.live().name == name


def test_a_name_never_changes_its_meaning(store, train):
    first, second = train("One.", name="bot"), train("Two.", name="bot")
    names = [store.archives.push(path) for path in (first, second, first, second)]
    assert names[0] == names[2] == "bot.tar.gz" and names[1] == names[3] != names[0]


def test_a_share_of_new_conversations_goes_to_the_candidate_and_each_stays():
    pointer = Pointer("old").promoted("new", 20)
    assert 340 < sum(pointer.name_for(str(number), None) == "new" for number in range(2000)) < 460
    for share in (1, 99):
        moved = pointer.promoted("new", share)
        assert all(moved.name_for(str(n), pinned) == pinned for n in range(50) for pinned in ("old", "new"))
    assert pointer.rolled_back().name_for("1", "new") == "old"
    assert pointer.promoted("new").rolled_back() == Pointer("old")


def test_a_newer_pointer_is_refused():
    with pytest.raises(ModelError, match="newer rejoinder"):
        Pointer.from_text('{"version": 2}')


def test_deploying_the_same_model_again_undoes_no_promotion(store, train):
    def deploy(archive):
        marks.append(install_model(archive.parent, store.archives, store.pointers))
        return store.pointers.read().live

    first, second, marks = train(name="one"), train(name="two"), []
    assert deploy(first) == "one.tar.gz"
    store.promote("pushed.tar.gz")
    assert deploy(first) == "pushed.tar.gz"
    assert deploy(second) == "two.tar.gz"
    assert deploy(second) == "two.tar.gz"
    # The mark is what publishes new versions of the functions, and so takes new snapshots.
    assert len(set(marks[:3])) == 3 and marks[2] == marks[3]


def test_promotions_at_the_same_moment_are_all_recorded(store):
    store.promote("old")
    names, all_have_read, has_waited = ["a", "b", "c"], threading.Barrier(3), set()

    def promote(name):
        def change(pointer):
            if name not in has_waited:
                has_waited.add(name)
                all_have_read.wait()
            return pointer.promoted(name)

        return store.pointers.update(change).live

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(promote, names)) == names
    pointer = store.pointers.read()
    assert sorted([pointer.live, *pointer.earlier]) == [*names, "old"]


def test_a_rollback_whose_answer_was_lost_goes_back_only_once(store):
    for name in ("one", "two", "three"):
        store.promote(name)
    again_at_once = lambda attempts, **_: 0 if attempts == 1 else None  # noqa: E731
    client("dynamodb").meta.events.register_first("needs-retry.dynamodb.PutItem", again_at_once)
    store.pointers.update(Pointer.rolled_back)
    assert store.pointers.read() == Pointer("two", ("one",))


@pytest.mark.parametrize(
    "status", ["ROLLBACK_IN_PROGRESS", "DELETE_IN_PROGRESS", "UPDATE_ROLLBACK_IN_PROGRESS"]
)
def test_only_a_failed_first_deployment_gives_up_its_table_and_bucket(store, aws, train, status):
    s3, dynamodb, table = aws.client("s3"), aws.client("dynamodb"), create_table(aws)
    s3.put_bucket_versioning(Bucket=store.name, VersioningConfiguration={"Status": "Enabled"})
    dynamodb.update_table(TableName=table, DeletionProtectionEnabled=True)
    store.promote(store.archives.push(train()))
    described = SimpleNamespace(status_code=200), {"Stacks": [{"StackStatus": status}]}
    client("cloudformation").meta.events.register("before-call", lambda **_: described)

    uninstall(store.name, table, store.name)

    is_kept = status != "ROLLBACK_IN_PROGRESS"
    assert ("Versions" in s3.list_object_versions(Bucket=store.name)) == is_kept
    assert dynamodb.describe_table(TableName=table)["Table"]["DeletionProtectionEnabled"] == is_kept


@pytest.fixture
def swapped(stack):
    yield stack
    assert admin(stack, "PUT", "/model", json={"model_file": "first.tar.gz"}).status == 204


def test_the_commands_gate_promote_and_roll_back_with_no_failed_request(swapped, train):
    stack, stop = swapped, threading.Event()

    def models(*words, **options):
        env = os.environ | stack.environment
        return rejoinder(stack.project, "models", *words, "--stack", stack.name, env=env, **options)

    def talk():
        replies = []
        while not stop.wait(0.1):
            replies += texts(stack, "steady", "hello")
        return replies

    refused = models("push", train(data=("- hello", "- hi")), "--promote", "--test-stories", check=False)
    assert refused.returncode == 1 and "fails 1 of 1 test stories" in refused.stderr
    with ThreadPoolExecutor(1) as pool:
        talking = pool.submit(talk)
        try:
            models("push", train("Welcome.", name="second"), "--share", "50")
            models("promote", "--test-stories")
            eventually(lambda: texts(stack, "other", "hello") == ["Welcome."])
            listed = {line.split()[0]: line.split()[-1] for line in models("list").stdout.splitlines()}
            assert (listed["first.tar.gz"], listed["second.tar.gz"]) == ("previous", "live")
            models("rollback")
            eventually(lambda: texts(stack, "other", "hello") == ["Hello."])
        finally:
            stop.set()
    assert set(talking.result()) == {"Hello.", "Welcome."}


def test_put_model_takes_a_key_with_a_prefix_and_names_one_that_is_missing(swapped, train):
    stack, bucket = swapped, swapped.outputs["Bucket"]
    stack.client("s3").upload_file(str(train("From team A.")), bucket, "team-a/prod/model.tar.gz")
    assert admin(stack, "PUT", "/model", json={"model_file": "team-a/prod/model.tar.gz"}).status == 204
    assert texts(stack, "prefix", "hello") == ["From team A."]
    missing = admin(stack, "PUT", "/model", json={"model_file": "team-a/none.tar.gz"})
    assert (
        missing.status == 400 and f"'{bucket}' has no key 'team-a/none.tar.gz'" in missing.json()["message"]
    )
    outside = train("Outside the project.")
    assert admin(stack, "PUT", "/model", json={"model_file": str(outside)}).status == 400


def test_a_model_server_is_followed_on_a_schedule_until_another_model_is_loaded(swapped, train):
    stack, archives = swapped, [train("Served first."), train("Served second.")]

    def serve(request):
        latest = int("If-None-Match" in request.headers)
        return (
            200,
            {"ETag": str(latest), "filename": f"served-{latest}.tar.gz"},
            archives[latest].read_bytes(),
        )

    def schedules():
        listed = stack.client("scheduler").list_schedules(GroupName=stack.outputs["ScheduleGroup"])[
            "Schedules"
        ]
        return [schedule["Name"] for schedule in listed]

    with stand_in(serve) as server:
        assert admin(stack, "PUT", "/model", json={"model_server": {"url": server.url}}).status == 204
        eventually(lambda: texts(stack, "served", "hello") == ["Served second."])
    assert "model-server" in schedules()
    assert admin(stack, "PUT", "/model", json={"model_file": "first.tar.gz"}).status == 204
    assert "model-server" not in schedules()
