"""The store as insights read it under a privacy policy."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from rejoinder.jsontext import Json, digest
from rejoinder.masking.notes import NOTE, known_in, masker_for, policy_for
from rejoinder.masking.policy import Policy
from rejoinder.rooms.room import RESERVED_ID
from rejoinder.runtime.ports import Head
from rejoinder.storage.log import Log


class MaskedSource:
    """A head's revision also changes with what is known to be sensitive, so its log is then read anew."""

    def __init__(self, log: Log, policy: Policy | None) -> None:
        self._log, self._policy = log, policy

    def heads(self) -> Iterator[tuple[str, Head]]:
        return ((name, self._with_knowledge(name, head)) for name, head in self._log.heads())

    def head(self, conversation_id: str) -> Head:
        return self._with_knowledge(conversation_id, self._log.head(conversation_id))

    def read(self, person_id: str, starts: Mapping[str, int], heads: Mapping[str, Head]) -> list[list[Json]]:
        """The new events of each of one sender's logs, which must be masked together."""
        logs = [
            self._log.read(name, starts[name], head.position) if starts[name] < head.position else []
            for name, head in heads.items()
        ]
        notes = [head.notes for head in heads.values()]
        if (policy := policy_for(self._policy, notes)) is None:
            return logs
        masker = masker_for(policy, person_id, notes)
        for events in logs:
            masker.learn(it for it in events if isinstance(it, dict))
        return [masker.events(events) for events in logs]

    def _with_knowledge(self, conversation_id: str, head: Head) -> Head:
        if not (self._policy or NOTE in head.notes):
            return head
        # A room's message can be read before its assistant has shown it to be sensitive.
        place = RESERVED_ID.fullmatch(conversation_id)
        heard = head.position if place and place["bot"] and self._policy and self._policy.slots else 0
        knowledge = digest(self._policy and self._policy.fingerprint, known_in(head.notes), heard)
        return replace(head, revision=f"{head.revision}:{knowledge[:12]}")
