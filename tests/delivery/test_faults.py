"""A short fault run, and proof that its checker can fail."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.faults.checker import check

STORES = ["sqlite", "dynamodb"]


def fault_run(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.faults", *arguments],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert done.returncode == bool(report["violations"]), done.stderr
    print(done.stderr)
    return report


@pytest.mark.timeout(900)
@pytest.mark.parametrize("store", STORES)
def test_nothing_is_lost_under_faults(store):
    report = fault_run(store, "--turns", "80")
    assert report["first violations"] == []
    assert report["counts"]["acknowledged"] == 80
    assert report["counts"].get("turns that failed before they were read", 0) <= 4
    assert report["counts"]["reminders fired"] > 0
    assert report["faults"]["kill"] > 20
    assert report["faults"].keys() >= {"stall", "throttling", "time-out after a write", "duplicate message"}


@pytest.mark.timeout(900)
@pytest.mark.parametrize("store", STORES)
def test_the_checker_fails_without_the_write_condition(store):
    report = fault_run(store, "--without-write-condition", "--round-turns", "40")
    found = report["violations"].keys()
    assert found
    if found & {"worker crashed", "round stuck"}:
        # A damaged log can end a round, whose unfinished work then looks lost. That alone proves nothing.
        assert found & {"turn doubled", "turns interleaved", "published but not stored", "log unreadable"}


def turn(tag, count, timestamp, *extra):
    return [
        {"event": "user", "timestamp": timestamp, "metadata": {"tag": tag}},
        {"event": "bot", "text": f"{tag} waits"},
        {"event": "bot", "text": f"{tag} is number {count}"},
        {"event": "bot", "text": f"{tag} is done"},
        {"event": "slot", "name": "count", "value": count},
        *extra,
        {"event": "action", "name": "action_listen"},
    ]


def trace_of(events):
    """What the outside world would have seen of these events if all had gone well."""
    notes = [{"kind": "ack", "tag": tag, "replies": None} for tag in ("a", "b")]
    notes += [{"kind": "sent", "text": one["text"], "key": one["text"]} for one in events if "text" in one]
    notes += [
        {"kind": "published", "message": event | {"position": position, "event_id": str(position)}}
        for position, event in enumerate(events)
    ]
    return [note | {"conversation_id": "ana"} for note in notes]


REMINDER = {
    "event": "reminder",
    "name": "r",
    "entities": [{"value": "reminder-a"}],
    "date_time": "1970-01-01T00:01:00+00:00",
    "kill_on_user_msg": False,
}
A, B, FIRED = turn("a", 1, 1, REMINDER), turn("b", 2, 2), turn("reminder-a", 3, 60)
SOUND = A + B + FIRED


def kinds(events, trace):
    return {kind for kind, _ in check(trace, {"ana": events}).violations}


def test_the_checker_passes_a_sound_log():
    assert kinds(SOUND, trace_of(SOUND)) == set()


@pytest.mark.parametrize(
    ("kind", "events"),
    [
        ("turn lost", A + turn("reminder-a", 2, 60)),
        ("turn doubled", SOUND + turn("b", 4, 70)),
        ("turns interleaved", A + turn("b", 1, 2) + FIRED),
        ("turns interleaved", A[:2] + B + A[2:] + FIRED),
        ("turns out of order", turn("b", 1, 1) + turn("a", 2, 2)),
        ("reminder missed", A + B),
        ("reminder doubled or unwanted", SOUND + turn("reminder-a", 4, 61)),
        (
            "reminder doubled or unwanted",
            A + turn("b", 2, 2, {"event": "cancel_reminder", "name": "r"}) + FIRED,
        ),
        ("reminder early", A + B + turn("reminder-a", 3, 59)),
    ],
)
def test_the_checker_finds_a_damaged_log(kind, events):
    assert kind in kinds(events, trace_of(events))


def test_the_checker_finds_what_the_outside_world_missed_or_saw_twice():
    trace = trace_of(SOUND)
    published, sent, call = trace[-1], trace[2], {"kind": "action", "conversation_id": "ana", "key": "k"}
    assert kinds(SOUND, trace[:-1]) == {"event unpublished"}
    assert kinds(SOUND, [*trace, published | {"message": published["message"] | {"event_id": "x"}}]) == {
        "unstable id"
    }
    assert kinds(SOUND, [*trace, published | {"message": {"position": 99, "event_id": "x"}}]) == {
        "published but not stored"
    }
    assert "reply unsent" in kinds(SOUND, [note for note in trace if note is not sent])
    assert kinds(SOUND, [*trace, sent | {"key": "other"}]) == {"reply under two keys"}
    assert kinds(SOUND, [*trace, call, call]) == {"action repeated"}
    assert kinds(SOUND, [*trace, sent | {"text": "a holds on"}]) == {"sent but not stored"}


def test_the_checker_finds_what_came_back_after_an_erasure():
    story = [
        ("sending", "a"),
        ("ack", "a"),
        ("erasing", "x"),
        ("erased", "x"),
        ("sending", "b"),
        ("ack", "b"),
    ]
    trace = [{"kind": kind, "tag": tag, "conversation_id": "ana"} for kind, tag in story]
    assert kinds(B, trace) == set()
    assert kinds(A + B, trace) == {"erased but stored"}
    assert kinds([], trace) == {"turn lost"}
