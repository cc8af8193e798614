"""Events, commits and a bot for the tests of this folder."""

import base64
import random
from pathlib import Path

from rejoinder.runtime.ports import Commit, Inbound, Route

BOT = Path(__file__).with_name("bot.yml")
OLD = {"type": "sql", "db": "old.db"}


def say(assistant, text, sender="ada", **more):
    return [reply["text"] for reply in assistant.handle(Inbound(sender, text, Route("rest"), **more))]


def numbered(start, stop, at=1000.0):
    return [{"event": "slot", "timestamp": at + n, "name": "count", "value": n} for n in range(start, stop)]


def append(log, conversation_id, events=(), **parts):
    with log.hold(conversation_id, wait=30) as hold:
        hold.append(Commit(events, **parts))
        return hold.head


def replace(log, conversation_id, events=(), **parts):
    with log.hold(conversation_id, wait=30) as hold:
        hold.replace(Commit(events, **parts))
        return hold.head


def noise(length):
    """Text that hardly compresses."""
    return base64.b85encode(random.Random(length).randbytes(length))[:length].decode()
