"""A conversation under its lease, and the work that its notes say is unfinished.

Two things can be: a turn that stopped half way, and replies that have not all been sent. Whoever holds the
lease next sees to both before anything else, so nothing is lost or overtaken.
"""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from rejoinder.errors import RejoinderError, UnavailableError, WriteConflictError
from rejoinder.jsontext import Json, digest
from rejoinder.runtime.ports import Commit, ConversationLog, Hold, Job, Outlets, Receipt, Route
from rejoinder.runtime.sending import Delivery, Refused, parts_of, parts_sent, send
from rejoinder.runtime.tombstones import is_buried

if TYPE_CHECKING:
    from rejoinder.masking.events import EventMasker

logger = logging.getLogger(__name__)

# Takes the lease, and so finishes what was left. It is for inputs that nobody else would bring again.
SEND_JOB = "send"
JOURNAL_FORMAT = 1
_FINISH_AFTER_SECONDS = 15
_EVENTS_SEARCHED_FOR_A_SECRET = 1000
# A journal is stored as a receipt, so that only the lease's holder can write it. No input has this id.
_JOURNAL = "\0journal"


@dataclass
class Journal:
    """A turn in progress. It is stored only before something that cannot be undone: an action or a send."""

    route: Route
    # Names the turn's replies, each of which is sent under a key that begins with it.
    key: str
    began: float
    deadline: float
    # What runs the turn again. None for one that a caller of the API drives.
    job: Job | None = None
    input_id: str | None = None
    # The answer to each outside call so far.
    answers: Json = field(default_factory=dict)
    sent: list[Json] = field(default_factory=list)
    # What an earlier attempt sent and this one, with another model perhaps, does not say.
    unsaid: list[Json] = field(default_factory=list)
    # These are about the attempt in hand, and are not stored.
    is_job: bool = False
    comes_again: bool = False
    has_unsaved_result: bool = False
    # What masks the secrets that the turn has met so far, if it has met any.
    secrets: Callable[[], "EventMasker | None"] | None = None
    is_stored_in_full: bool = False

    def without(self, secrets: "EventMasker") -> "Journal":
        """The turn cannot be run again from this, so after a crash the person is asked to try again."""
        return replace(self, job=None, answers={}, sent=secrets.value(self.sent), unsaid=[])

    def align_with(self, replies: list[Json]) -> None:
        if replies[: len(self.sent)] != self.sent:
            self.key, self.unsaid, self.sent = digest(self.key), self.unsaid + self.sent, []

    def to_json(self) -> Json:
        job = self.job and [self.job.kind, self.job.conversation_id, self.job.id, self.job.payload]
        kept = {name: getattr(self, name) for name in _STORED_AS_THEY_ARE}
        return {"format": JOURNAL_FORMAT, "route": self.route.to_json(), "job": job, **kept}

    @classmethod
    def from_json(cls, stored: Json) -> "Journal":
        if stored["format"] > JOURNAL_FORMAT:
            raise UnavailableError("A newer rejoinder began a turn here. Upgrade to finish it.")
        kept = {name: stored[name] for name in _STORED_AS_THEY_ARE}
        job = stored["job"] and Job(*stored["job"])
        return cls(Route(**stored["route"]), job=job, is_stored_in_full=job is not None, **kept)


_STORED_AS_THEY_ARE = ("key", "began", "deadline", "input_id", "answers", "sent", "unsaid")


def unfinished_turn(lease: Hold) -> Journal | None:
    stored = lease.receipt(_JOURNAL) if "unfinished" in lease.head.notes else None
    return Journal.from_json(stored) if stored else None


class HeldConversation:
    def __init__(
        self, conversation_id: str, lease: Hold, log: ConversationLog, outlets: Outlets, refused: Refused
    ) -> None:
        self.id, self.lease = conversation_id, lease
        self._log, self._outlets, self._refused = log, outlets, refused

    @property
    def notes(self) -> Json:
        return self.lease.head.notes

    @cached_property
    def was_erased(self) -> bool:
        """A tombstone is looked for when a conversation begins, and then while its notes say `erased`."""
        return (not self.lease.head.position or "erased" in self.notes) and is_buried(self._log, self.id)

    def prepare_for_action(self, journal: Journal, replies: list[Json]) -> None:
        """Sends what has been said: "One moment, please" is of no use after the action that it announces."""
        if journal.input_id is None and not (replies and self._outlets.get(journal.route.channel)):
            # Nobody can bring this input again, and nobody has heard of it yet.
            return
        if len(replies) > len(journal.sent) and self._outlets.get(journal.route.channel):
            journal.align_with(replies)
            journal.sent = list(replies)
        self.save(journal)
        if journal.sent:
            self.deliver(Delivery(journal.key, journal.route, journal.sent), is_job=False)
            self.lease.renew(1)

    def save(self, journal: Journal) -> None:
        """From here on, the turn is finished whatever becomes of this process."""
        if journal.input_id or journal.sent:
            # Until its first turn is stored, no listing or pruning finds a conversation.
            is_urgent = (journal.sent or not self.lease.head.position) and not journal.is_job
            jobs = [self._send_job(f"finish:{journal.key}", {})] if is_urgent else []
            notes = self.notes | {"unfinished": True}
            secrets = journal.secrets and journal.secrets()
            stored = journal.without(secrets) if secrets else journal
            journal.is_stored_in_full |= not secrets
            self.lease.append(Commit((), notes, jobs, Receipt(_JOURNAL, stored.to_json())))
        journal.has_unsaved_result = False

    def suspend(self, journal: Journal) -> None:
        """After an outage, keeps what the actions have answered, or else frees the conversation."""
        if "unfinished" in self.notes:
            if journal.sent or any(place.startswith("call ") for place in journal.answers):
                self.save(journal)
            else:
                self.lease.append(Commit((), self.notes_with(unfinished=None)))

    def commit(
        self, turn: Commit, journal: Journal, replies: list[Json], secrets: "EventMasker | None" = None
    ) -> Delivery:
        """Stores the turn, with its receipt and a note of the replies that are still to be sent."""
        delivery, receipt_id = Delivery(journal.key, journal.route, replies), journal.input_id
        notes = {key: value for key, value in (turn.notes or {}).items() if key != "unfinished"}
        jobs = list(turn.jobs)
        if replies and (outlet := self._outlets.get(journal.route.channel)):
            receipt_id = receipt_id or f"\0{journal.key}"
            parts = len(parts_of(delivery, self.id, outlet))
            self._unsent.append({"receipt": receipt_id, "key": journal.key, "parts": parts})
            notes["unsent"] = list(self._unsent)
            jobs += [] if journal.is_job else [self._send_job(f"send:{journal.key}", {"receipt": receipt_id})]
        stored = replace(delivery, replies=secrets.value(replies)) if secrets else delivery
        receipt = Receipt(receipt_id, stored.to_json()) if receipt_id else None
        if secrets:
            turn = replace(turn, events=secrets.events(turn.events), snapshot=None)
        self.lease.append(
            replace(turn, notes=None if notes == self.notes else notes, jobs=jobs, receipt=receipt)
        )
        if secrets:
            self._remove_earlier_copies(journal, secrets)
        return delivery

    def deliver(self, delivery: Delivery | None, *, is_job: bool, is_new: bool = False) -> None:
        """Sends what earlier turns left, and then these replies. A job is tried again if that fails."""
        if delivery and not (delivery.replies and self._outlets.get(delivery.route.channel)):
            return
        try:
            while self._unsent:
                if delivery and self._unsent[0]["key"] == delivery.key:
                    self._send(delivery, is_new=is_new)
                    delivery = None
                elif earlier := self.lease.receipt(self._unsent[0]["receipt"]):
                    self._send(Delivery.from_json(earlier), is_new=False)
                del self._unsent[0]
            if delivery:
                self._send(delivery, is_new=is_new)
        except (UnavailableError, WriteConflictError) as error:
            if is_job:
                raise
            logger.warning("A reply could not be sent, and will be tried again: %s", error)

    def forget_unsent(self) -> None:
        """Replies that could not be sent in all their tries must not hold up later ones for good."""
        if self._unsent:
            self.lease.append(Commit((), self.notes_with(unsent=None)))
            self._unsent.clear()

    def notes_with(self, **changes: object) -> Json:
        """A change to None removes its note."""
        gone = {key for key, value in changes.items() if value is None}
        return {key: value for key, value in (self.notes | changes).items() if key not in gone}

    def _remove_earlier_copies(self, journal: Journal, secrets: "EventMasker") -> None:
        """A secret may have been stored before it was known for one: in the journal, or in a message."""
        end = self.lease.head.position
        start = max(0, end - _EVENTS_SEARCHED_FOR_A_SECRET)
        recent = self._log.read(self.id, start, end)
        masked = secrets.in_messages(recent)
        if masked == recent and not journal.is_stored_in_full:
            return
        self.lease.append(Commit((), receipt=Receipt(_JOURNAL, journal.without(secrets).to_json())))
        # On DynamoDB, even a journal is a part of the history.
        self.lease.replace(Commit([*self._log.read(self.id, 0, start), *masked], self.notes, publish=False))
        with suppress(UnavailableError):
            self.lease.purge(keep_receipts=True)

    @cached_property
    def _unsent(self) -> list[Json]:
        noted = self.notes.get("unsent", ())
        return [it for it in noted if parts_sent(self._log, self.id, it["key"]) < it["parts"]]

    def _send(self, delivery: Delivery, *, is_new: bool) -> None:
        if (outlet := self._outlets.get(delivery.route.channel)) is None:
            return
        try:
            send(delivery, self.id, outlet, self._log, self.lease, is_new=is_new, refused=self._refused)
        except RejoinderError:
            raise
        except Exception as error:
            # A fault in a project's own channel. To the turn, which is stored, it is one more outage.
            raise UnavailableError(f"The channel raised {type(error).__name__}.") from error

    def _send_job(self, job_id: str, payload: Json) -> Job:
        # It holds no text, since no erasure can reach into a queue on AWS.
        return Job(SEND_JOB, self.id, job_id, payload, due=time.time() + _FINISH_AFTER_SECONDS)
