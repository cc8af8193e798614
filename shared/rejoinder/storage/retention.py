"""Erasing conversations by age, and giving one person their data."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rejoinder.errors import BusyError, NotFoundError, RejoinderError, UnavailableError
from rejoinder.jsontext import Json
from rejoinder.runtime.ports import ConversationLog
from rejoinder.storage.encoding import FORMAT_VERSION
from rejoinder.storage.log import Log

logger = logging.getLogger(__name__)

_PRUNE_EVERY_SECONDS = 6 * 3600


def prune(log: Log, older_than: float, *, dry_run: bool = False) -> int:
    """Erase each conversation whose last event is more than `older_than` seconds old, and count them."""
    return sum(pruning(log, older_than, dry_run=dry_run))


def pruning(log: Log, older_than: float, *, dry_run: bool = False) -> Iterator[bool]:
    """`prune`, one conversation at a time."""
    cutoff = time.time() - older_than
    for conversation_id in log.conversation_ids():
        try:
            is_old = _ended_before(log, conversation_id, cutoff)
            yield is_old and (dry_run or _erase_if_idle(log, conversation_id, cutoff))
        except UnavailableError:
            raise
        except RejoinderError as error:
            logger.warning("A conversation was not pruned. %s", error)


@contextmanager
def retention(log: Log) -> Iterator[None]:
    """Prune in the background, now and every few hours, if the log has a retention period."""
    stopped = threading.Event()
    if seconds := log.options.retention_seconds:
        threading.Thread(
            target=_keep_pruning, args=(log, seconds, stopped), name="retention", daemon=True
        ).start()
    try:
        yield
    finally:
        stopped.set()


def export_conversation(log: ConversationLog, conversation_id: str) -> Json:
    head = log.head(conversation_id)
    if not head.position and not head.notes:
        raise NotFoundError("There is no conversation with this id.")
    return {
        "format": FORMAT_VERSION,
        "sender_id": conversation_id,
        "notes": head.notes,
        "events": log.read(conversation_id),
    }


def last_event(log: ConversationLog, conversation_id: str) -> tuple[int, Json]:
    """The number of events, and the last of them, which is empty if there is none."""
    position = log.head(conversation_id).position
    last = log.read(conversation_id, position - 1, position) if position else []
    return position, last[0] if last else {}


def _ended_before(log: Log, conversation_id: str, cutoff: float) -> bool:
    timestamp = last_event(log, conversation_id)[1].get("timestamp")
    return isinstance(timestamp, int | float) and timestamp < cutoff


def _erase_if_idle(log: Log, conversation_id: str, cutoff: float) -> bool:
    try:
        with log.hold(conversation_id, wait=0) as lease:
            # Its person may have come back since the first look.
            if is_old := _ended_before(log, conversation_id, cutoff):
                lease.erase()
            return is_old
    except BusyError:
        return False


def _keep_pruning(log: Log, seconds: float, stopped: threading.Event) -> None:
    while not stopped.is_set():
        try:
            for _ in pruning(log, seconds):
                if stopped.is_set():
                    return
        except UnavailableError as error:
            if not stopped.is_set():
                logger.warning("Old conversations were not pruned this time. %s", error)
        stopped.wait(min(seconds, _PRUNE_EVERY_SECONDS))
