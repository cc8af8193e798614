"""Compares what the outside world saw with what the store holds. It shares no code with the product.

`trace` is what the senders, the action, the messenger and the bus noted. `logs` maps ids to stored events.
"""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime

ADDED_BY_THE_BUS = ("sender_id", "event_id", "conversation_id", "revision", "position")


@dataclass
class Verdict:
    # Pairs of a kind and its details.
    violations: list = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)


def check(trace, logs):
    verdict = Verdict()
    seen = defaultdict(lambda: defaultdict(list))
    for order, note in enumerate(trace):
        if "conversation_id" in note:
            seen[note["conversation_id"]][note["kind"]].append(note | {"order": order})
    for conversation_id in sorted(logs.keys() | seen.keys()):
        events, notes = logs.get(conversation_id, []), seen[conversation_id]
        whole = (_turns, _counting, _actions, _published, _reminders, _replies)
        for part in (_erasures, _actions) if notes["erasing"] else whole:
            found = part(events, notes, verdict.counts)
            verdict.violations += [(kind, f"{conversation_id}: {details}") for kind, details in found]
    return verdict


def _erasures(events, notes, counts):
    """What was acknowledged before an erasure is gone for good, and what was sent after the last is kept."""
    tags = Counter(_tag(turn[0]) for turn in _split(events) if not _is_reminder(turn))
    began, ended = (max((it["order"] for it in notes[kind]), default=0) for kind in ("erasing", "erased"))
    first_sent = {note["tag"]: note["order"] for note in reversed(notes["sending"])}
    acknowledged = {note["tag"]: note["order"] for note in reversed(notes["ack"])}
    stored = json.dumps(events)
    for tag, order in acknowledged.items():
        if order < began and re.search(rf'"{tag}\b', stored):
            yield "erased but stored", tag
        elif first_sent[tag] > ended and tag not in tags:
            yield "turn lost", tag
        elif tags[tag] > 1:
            yield "turn doubled", tag
    counts["turns"] += len(acknowledged)
    counts["acknowledged"] += len(acknowledged)
    counts["erasures"] += len(notes["erased"])
    counts["erased messages that came again"] += sum(
        note["order"] > ended and acknowledged[note["tag"]] < began for note in notes["sending"]
    )


def _is_reminder(turn):
    return _tag(turn[0]).startswith("reminder")


def _turns(events, notes, counts):
    turns = _split(events)
    tags = Counter(_tag(turn[0]) for turn in turns)
    counts["turns"] += len(turns)
    yield from (("turn doubled", tag) for tag, times in tags.items() if times > 1)
    said = {_tag(turn[0]): _texts(turn) for turn in turns}
    for ack in notes["ack"]:
        if ack["tag"] not in said:
            yield "turn lost", ack["tag"]
        elif ack["replies"] not in (None, said[ack["tag"]]):
            yield "answer differs from the log", ack["tag"]
    queued = [*dict.fromkeys(ack["tag"] for ack in notes["ack"] if ack["replies"] is None)]
    if [tag for tag in tags if tag in queued] != [tag for tag in queued if tag in tags]:
        yield "turns out of order", "the queue's"
    counts["acknowledged"] += len({ack["tag"] for ack in notes["ack"]})


def _counting(events, notes, counts):
    """Each turn must have seen every turn before it, and must stand whole."""
    count = 0
    for turn in _split(events):
        tag = _tag(turn[0])
        values = [event["value"] for event in turn if event["event"] == "slot" and event["name"] == "count"]
        if turn[-1]["event"] != "rewind" and turn[-1].get("name") != "action_listen":
            yield "turns interleaved", f"{tag} does not end by listening"
        elif _failed_before_it_was_read(turn) and not values:
            counts["turns that failed before they were read"] += 1
        elif turn[0]["metadata"].get("look"):
            if _texts(turn) != [f"{tag} sees {count}"]:
                yield "turns interleaved", f"{tag} did not see {count}"
        elif _texts(turn)[:1] not in ([f"{tag} waits"], [f"{tag} holds on"]):
            yield "turns interleaved", f"{tag} began with {_texts(turn)[:1]}"
        elif not values and _texts(turn)[1:] == [f"{tag} failed"]:
            counts["turns whose action was cut short"] += 1
        elif values != [count + 1] or _texts(turn)[1:] != [f"{tag} is number {count + 1}", f"{tag} is done"]:
            yield "turns interleaved", f"{tag} counted {values} after {count}, and said {_texts(turn)}"
        count = values[-1] if values else count


def _failed_before_it_was_read(turn):
    """As after a stall past its deadline. No slot was filled, so its apology has an earlier turn's tag."""
    is_unread = turn[0].get("parse_data", {}).get("intent") == {"name": None, "confidence": 0.0}
    return is_unread and [text.rpartition(" ")[2] for text in _texts(turn)] == ["failed"]


def _actions(events, notes, counts):
    calls = Counter(note["key"] for note in notes["action"])
    yield from (("action repeated", key) for key, times in calls.items() if times > 1)


def _published(events, notes, counts):
    ids = defaultdict(set)
    for note in notes["published"]:
        message, position = note["message"], note["message"]["position"]
        ids[position].add(message["event_id"])
        event = {key: value for key, value in message.items() if key not in ADDED_BY_THE_BUS}
        if events[position : position + 1] != [event]:
            yield "published but not stored", position
    yield from (("event unpublished", position) for position in range(len(events)) if position not in ids)
    if not len(ids) == sum(map(len, ids.values())) == len(set().union(*ids.values())):
        yield "unstable id", "ids and positions do not pair up"
    counts["events"] += len(events)
    counts["events published again"] += len(notes["published"]) - len(ids)


def _reminders(events, notes, counts):
    wanted = {}
    for event in events:
        if event["event"] == "reminder":
            wanted[event["name"]] = event
            counts["reminders set"] += 1
        elif event["event"] == "cancel_reminder":
            wanted.pop(event["name"], None)
        elif event["event"] == "user":
            if (tag := _tag(event)).startswith("reminder"):
                counts["reminders fired"] += 1
                fired = next((one for one in wanted.values() if one["entities"][0]["value"] == tag), None)
                if fired is None:
                    yield "reminder doubled or unwanted", tag
                elif event["timestamp"] < _due(wanted.pop(fired["name"])):
                    yield "reminder early", tag
            wanted = {name: one for name, one in wanted.items() if not one["kill_on_user_msg"]}
    yield from (("reminder missed", one["entities"][0]["value"]) for one in wanted.values())


def _replies(events, notes, counts):
    keys = defaultdict(set)
    for note in notes["sent"]:
        keys[note["text"]].add(note["key"])
    by_messenger = any(ack["replies"] is None for ack in notes["ack"])
    stored = _texts(events) if by_messenger else []
    yield from (("reply unsent", text) for text in stored if text not in keys)
    yield from (("sent but not stored", text) for text in keys.keys() - set(stored))
    yield from (("reply under two keys", text) for text in keys if len(keys[text]) > 1)
    for turn in _split(events):
        if (texts := [text for text in keys if text in _texts(turn)]) != _texts(turn)[: len(texts)]:
            yield "replies out of order", _tag(turn[0])
    counts["replies sent"] += len(keys)
    counts["replies sent again"] += len(notes["sent"]) - len(keys)


def _split(events):
    starts = [position for position, event in enumerate(events) if event["event"] == "user"]
    return [events[start:stop] for start, stop in zip(starts, [*starts[1:], None], strict=False)]


def _tag(message):
    return message["metadata"].get("tag") or message["parse_data"]["entities"][0]["value"]


def _texts(events):
    return [event["text"] for event in events if event["event"] == "bot"]


def _due(reminder):
    return datetime.fromisoformat(reminder["date_time"]).timestamp()
