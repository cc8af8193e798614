"""What stays of an erased conversation, so that a message which is delivered again does not bring it back.

It is a time and some digests, under a digest of the id, and expires with the messengers' retries. A
restored conversation gets one too, in place of its receipts.
"""

import logging
import time
from collections.abc import Iterable

from rejoinder.errors import RejoinderError
from rejoinder.jsontext import Json, digest
from rejoinder.runtime.inbox import message_id
from rejoinder.runtime.ports import RECEIPT_SECONDS, ConversationLog, Inbound

MOST_MESSAGES = 5000


class ErasedError(RejoinderError):
    """The message was sent before its conversation was erased."""


def bury(log: ConversationLog, conversation_id: str, message_ids: Iterable[str], at: float) -> None:
    """Whatever was queued before `at` is dropped, and so are those messages whenever they come."""
    bury_under(log, digest(conversation_id), message_ids, at)


def bury_under(log: ConversationLog, id_digest: str, message_ids: Iterable[str], at: float) -> None:
    earlier = tombstone_under(log, id_digest) or {"at": 0, "messages": []}
    messages = list(dict.fromkeys([*earlier["messages"], *message_ids]))[-MOST_MESSAGES:]
    log.remember(
        _place(id_digest), "erased", {"format": 1, "at": max(at, earlier["at"]), "messages": messages}
    )


def tombstone_under(log: ConversationLog, id_digest: str) -> Json | None:
    tombstone: Json | None = log.recall(_place(id_digest), "erased")
    return tombstone


def message_id_in(event: Json) -> str | None:
    """That of a person's message, in a tracker's event or a room's."""
    message = event.get("message")
    found = event.get("message_id") or (message.get("local_id") if isinstance(message, dict) else None)
    return found if isinstance(found, str) else None


def is_buried(log: ConversationLog, conversation_id: str) -> bool:
    return tombstone_under(log, digest(conversation_id)) is not None


def check_not_erased(log: ConversationLog, inbound: Inbound, *, was_queued: bool) -> None:
    tombstone, own_id = tombstone_under(log, digest(inbound.conversation_id)), message_id(inbound.input_id)
    if tombstone and own_id not in tombstone["messages"]:
        if not was_queued or inbound.received_at >= tombstone["at"]:
            return
        # Its messenger may yet deliver it anew, with a later time.
        bury(log, inbound.conversation_id, [own_id], 0)
    if tombstone:
        raise ErasedError("This message belongs to a conversation that has been erased.")


def is_too_old(inbound: Inbound) -> bool:
    """Its receipt and any tombstone have expired, so nothing could tell whether it should run."""
    if is_old := 0 < inbound.received_at < time.time() - RECEIPT_SECONDS:
        logging.getLogger(__name__).error("A message is dropped, since it came over eight days ago.")
    return is_old


def _place(id_digest: str) -> str:
    return f"\0erased {id_digest}"
