"""The log as turns and rooms write to it under a privacy policy.

Each commit also notes the conversation's sensitive values, gets a masked copy of its events for the brokers,
and sees that the conversation is due to be masked. So the relay needs neither the policy nor the history.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from rejoinder.jsontext import Json
from rejoinder.masking.events import EventMasker
from rejoinder.masking.notes import FORMAT, NOTE, known_in, latest, note_in
from rejoinder.masking.policy import Policy
from rejoinder.privacy.publishing import Publisher
from rejoinder.privacy.schedule import holds_words, is_scheduled_alone, masking_job
from rejoinder.runtime.ports import Commit, Head, Hold
from rejoinder.storage.log import Log

# Read once, from a conversation that began before there was a policy or was masked since.
_EARLIER_EVENTS = 1000
# A job that is this late was lost, as in a move to another store.
_LOST_AFTER_SECONDS = 24 * 3600


class GuardedLog:
    def __init__(
        self, log: Log, policy: Policy, *, schedules_jobs: bool, has_several_assistants: bool
    ) -> None:
        """Without `schedules_jobs`, something else must look for the conversations that are due."""
        self.log, self.policy, self.schedules_jobs = log, policy, schedules_jobs
        self.has_several_assistants = has_several_assistants

    @contextmanager
    def hold(self, conversation_id: str, *, wait: float) -> Iterator[Hold]:
        with self.log.hold(conversation_id, wait=wait) as lease:
            yield _GuardedHold(self, conversation_id, lease)

    def head(self, conversation_id: str) -> Head:
        return self.log.head(conversation_id)

    def read(self, conversation_id: str, start: int = 0, stop: int | None = None) -> list[Json]:
        return self.log.read(conversation_id, start, stop)

    def conversation_ids(self) -> Iterator[str]:
        return self.log.conversation_ids()

    def recall(self, conversation_id: str, key: str) -> Any:
        return self.log.recall(conversation_id, key)

    def remember(self, conversation_id: str, key: str, value: Any) -> None:
        self.log.remember(conversation_id, key, value)


class _GuardedHold:
    def __init__(self, guard: GuardedLog, conversation_id: str, lease: Hold) -> None:
        self._log, self._policy, self._schedules_jobs = guard.log, guard.policy, guard.schedules_jobs
        self._id, self._lease = conversation_id, lease
        self._has_several_assistants = guard.has_several_assistants

    @property
    def head(self) -> Head:
        return self._lease.head

    def append(self, commit: Commit) -> None:
        self._lease.append(self._guarded(commit, goes_on=True))

    def replace(self, commit: Commit) -> None:
        if secrets := self._policy.secrets:
            commit = replace(commit, events=EventMasker(secrets).learn(commit.events).events(commit.events))
        self._lease.replace(self._guarded(commit, goes_on=False))

    def purge(self, *, keep_receipts: bool = False) -> None:
        self._lease.purge(keep_receipts=keep_receipts)

    def receipt(self, input_id: str) -> Json | None:
        return self._lease.receipt(input_id)

    def snapshot(self) -> Json | None:
        return self._lease.snapshot()

    def renew(self, seconds: float) -> None:
        self._lease.renew(seconds)

    def _guarded(self, commit: Commit, *, goes_on: bool) -> Commit:
        if not commit.events or not holds_words(self._id):
            return commit
        head, policy = self.head, self._policy
        notes = head.notes if commit.notes is None else commit.notes
        masker = EventMasker(policy)
        masker.add_known(known_in(head.notes) if goes_on else {})
        if goes_on and head.position and note_in(head.notes).get("values") is None:
            masker.learn(self._log.read(self._id, max(0, head.position - _EARLIER_EVENTS), head.position))
        note = note_in(head.notes) | {"format": FORMAT, "values": latest(masker.learn(commit.events).known)}
        due = time.time() + (policy.shortest_wait or 0)
        if self._needs_a_time(note, due, commit.events):
            note |= {"due": due, "rules": policy.fingerprint}
            if self._schedules_jobs:
                commit = replace(commit, jobs=[*commit.jobs, masking_job(self._id, due)])
        if commit.publish and self._log.options.publishing:
            publisher = Publisher(masker, self._id, has_several_assistants=self._has_several_assistants)
            commit = replace(commit, published=publisher.masked(commit.events))
        return commit if note == notes.get(NOTE) else replace(commit, notes=notes | {NOTE: note})

    def _needs_a_time(self, note: Json, due: float, events: Sequence[Json]) -> bool:
        if self._policy.shortest_wait is None or not is_scheduled_alone(self._id):
            return False
        noted = note.get("due") or 0
        ends_early = noted > due and any(
            it.get("event") in ("session_started", "session_ended") for it in events
        )
        is_lost = noted < time.time() - _LOST_AFTER_SECONDS
        return ends_early or is_lost or note.get("rules") != self._policy.fingerprint
