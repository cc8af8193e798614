"""What every store promises about events and what is kept beside them."""

import json

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from rejoinder.errors import InputError
from rejoinder.runtime.ports import RECEIPT_SECONDS, Commit, Head, Job, Receipt
from tests.storage.sample import append, noise, numbered, replace

IDS = [
    "a",
    "A",
    "a ",
    "",
    "a/b%2F%",
    "42",
    "042",
    "*",
    "$x.y",
    "\0",
    "\ud800",
    "é😀",
    "x" * 2000,
    "x" * 1999,
    "~sha256~",
]

_text = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("\0.$\udfff"), max_size=8)
_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | _text,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(_text, inner, max_size=4),
    max_leaves=12,
)


def test_a_holder_may_change_its_notes_in_place(log):
    append(log, "ada", numbered(0, 1), notes={"waiting": [1]})
    with log.hold("ada", wait=0) as hold:
        hold.head.notes["waiting"].clear()
        hold.append(Commit(numbered(1, 2), hold.head.notes))
    assert (log.head("ada").position, log.head("ada").notes) == (2, {"waiting": []})


def test_an_unknown_conversation_is_empty_and_holding_it_creates_nothing(log):
    with log.hold("ada", wait=0) as hold:
        assert (hold.head, hold.snapshot(), hold.receipt("1")) == (Head(), None, None)
    assert (log.head("ada"), log.read("ada"), log.recall("ada", "key")) == (Head(), [], None)
    assert list(log.conversation_ids()) == []


def test_any_range_reads_back_however_the_commits_fell(log, connect):
    for start, stop in [(0, 1), (1, 1), (1, 64), (64, 70), (70, 70), (70, 200), (200, 203)]:
        append(log, "ada", numbered(start, stop))
        append(log, "bob", numbered(0, 2))
    reader = connect()
    assert reader.head("ada").position == 203
    for start in (0, 1, 2, 63, 64, 65, 70, 128, 199, 200, 202, 203, 500):
        for stop in (None, 0, start + 1, 129):
            assert reader.read("ada", start, stop) == numbered(0, 203)[start:stop]


def test_a_commit_is_seen_before_its_lease_ends(log, connect):
    with log.hold("ada", wait=0) as hold:
        hold.append(Commit(numbered(0, 2), notes={"a": 1}))
        hold.append(Commit(numbered(2, 3)))
        for reader in (log, connect()):
            assert reader.head("ada") == hold.head == Head(3, hold.head.revision, {"a": 1})
            assert reader.read("ada", 1) == numbered(1, 3)
            assert list(reader.conversation_ids()) == ["ada"]


def test_notes_stay_until_others_come(log):
    first = append(log, "ada", notes={"owner": "slack"})
    assert append(log, "ada", numbered(0, 1)) == Head(1, first.revision, {"owner": "slack"})
    assert replace(log, "ada", numbered(0, 2)).notes == log.head("ada").notes == {"owner": "slack"}
    append(log, "ada", notes={})
    assert log.head("ada").notes == {}


def test_replacing_starts_a_revision_without_the_snapshot_but_with_the_receipts(log):
    old = append(log, "ada", numbered(0, 100), snapshot={"at": 100}, receipt=Receipt("1", {"said": "hi"}))
    append(log, "ada", numbered(100, 101))
    with log.hold("ada", wait=0) as hold:
        assert hold.snapshot() == {"at": 100}
        hold.replace(Commit(numbered(500, 570)))
        hold.append(Commit(numbered(570, 571)))
    with log.hold("ada", wait=0) as hold:
        assert hold.head.revision != old.revision
        assert (hold.head.position, hold.snapshot(), hold.receipt("1")) == (71, None, {"said": "hi"})
    assert log.read("ada", 65) == numbered(565, 571)
    assert replace(log, "ada").position == 0
    assert log.read("ada") == list(log.conversation_ids()) == []


def test_receipts_and_remembered_values_last_eight_days(log, travel):
    for n in range(23):
        append(log, "ada", numbered(n, n + 1), receipt=Receipt(f"input {n}", {"n": n}))
    log.remember("ada", "sent", 1)
    log.remember("ada", "sent", [2])
    travel(RECEIPT_SECONDS - 600)
    with log.hold("ada", wait=0) as ada, log.hold("bob", wait=0) as bob:
        assert [ada.receipt(f"input {n}") for n in range(24)] == [*({"n": n} for n in range(23)), None]
        assert bob.receipt("input 1") is None
    assert (log.recall("ada", "sent"), log.recall("bob", "sent")) == ([2], None)


@pytest.mark.parametrize("kind", ["sqlite", "postgresql", "mongodb", "dynamodb"])
def test_receipts_and_remembered_values_then_expire(log, travel):
    for n in range(12):
        append(log, "ada", numbered(n, n + 1), receipt=Receipt(str(n), {}))
    log.remember("ada", "sent", 1)
    travel(RECEIPT_SECONDS + 5)
    with log.hold("ada", wait=0) as hold:
        assert hold.receipt("0") is hold.receipt("11") is log.recall("ada", "sent") is None


def test_deleting_erases_everything_of_one_conversation(log):
    for name in ("ada", "bob"):
        parts = {"notes": {"a": 1}, "snapshot": {"a": 1}, "jobs": [Job("send", name, "1")]}
        append(log, name, numbered(0, 70), receipt=Receipt("1", {}), **parts)
        old = append(log, name, numbered(70, 71), receipt=Receipt("2", {}))
        log.remember(name, "sent", 1)
    log.delete("bob")
    log.delete("nobody")
    assert (log.head("bob"), log.read("bob"), log.recall("bob", "sent")) == (Head(), [], None)
    assert list(log.conversation_ids()) == ["ada"]
    for lane in ("jobs", "events"):
        assert {entry.conversation_id for entry in log.pending(10, lane)} == {"ada"}
    assert append(log, "bob", numbered(0, 71)).revision != old.revision
    with log.hold("bob", wait=0) as hold:
        assert hold.receipt("1") is hold.receipt("2") is hold.snapshot() is None
    assert (log.read("ada"), log.recall("ada", "sent")) == (numbered(0, 71), 1)


def test_ids_and_keys_are_any_text(log):
    for n, name in enumerate(IDS):
        append(log, name, numbered(n, n + 1), receipt=Receipt(name, {"n": n}))
        log.remember(name, name, n)
    assert sorted(log.conversation_ids()) == sorted(IDS)
    assert [entry.conversation_id for entry in log.pending(99, "events")] == IDS
    for n, name in enumerate(IDS):
        with log.hold(name, wait=0) as hold:
            assert (log.read(name), hold.receipt(name), log.recall(name, name)) == (
                numbered(n, n + 1),
                {"n": n},
                n,
            )


def test_any_json_value_comes_back_with_its_type(log):
    deep = json.loads("[" * 97 + "]" * 97)

    @settings(
        derandomize=True,
        max_examples=20,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(_values)
    @example([1e-12, 1.0, 1, True, -0.0, 1e200, 5e-324, 2**63, -(2**63), 2**40, 10**60, "", None])
    @example(
        {"a.b": 1, "$set": 2, "": 3, "\0": "\0", "\ud800": "\udc00 \ud83d", "_id": {"$ref": "x", "$id": 1}}
    )
    @example(deep)
    def check(value):
        events = [{"event": "slot", "timestamp": 1.5, "name": "x", "value": value}]
        events += [
            {"event": "room", "timestamp": 2, "name": value, "parse_data": value, "rejoinder_exact": value}
        ]
        start, wrapped = log.head("ada").position, {"value": value}
        append(log, "ada", events, notes=wrapped, receipt=Receipt(str(start), wrapped), snapshot=wrapped)
        log.remember("ada", "key", wrapped)
        with log.hold("ada", wait=0) as hold:
            beside = [hold.head.notes, hold.receipt(str(start)), hold.snapshot(), log.recall("ada", "key")]
        assert repr(log.read("ada", start)) == repr(events)
        assert repr(beside) == repr([wrapped] * 4)

    check()


def test_values_larger_than_a_dynamodb_item(log):
    large = {"event": "slot", "timestamp": 1.0, "name": "file", "value": noise(900_000)}
    append(log, "ada", numbered(0, 1))
    append(
        log,
        "ada",
        [large],
        snapshot=large,
        receipt=Receipt("1", large),
        jobs=[Job("send", "ada", "1", large)],
    )
    append(log, "ada", numbered(1, 2))
    log.remember("ada", "key", large)
    assert log.read("ada") == [*numbered(0, 1), large, *numbered(1, 2)]
    with log.hold("ada", wait=0) as hold:
        assert hold.snapshot() == log.recall("ada", "key") == large
        hold.replace(Commit([]))
        assert hold.receipt("1") == log.pending(1, "jobs")[0].jobs[0].payload == large


@pytest.mark.parametrize("kind", ["memory", "redis", "mongodb", "dynamodb"])
def test_a_commit_that_is_not_json_stores_nothing(log):
    bad = {"value": float("nan")}
    append(log, "ada", numbered(0, 1))
    for parts in ({"notes": bad}, {"receipt": Receipt("1", bad)}, {"jobs": [Job("send", "ada", "1", bad)]}):
        with pytest.raises(InputError, match="Only JSON"):
            append(log, "ada", numbered(1, 2), **parts)
    with pytest.raises(InputError, match="Only JSON"):
        append(log, "ada", [{"event": "slot", "timestamp": 1, "value": {1, 2}}])
    assert append(log, "ada", numbered(1, 2)).position == 2
