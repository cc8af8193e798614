"""One store's insights. Every answer begins by asking the store what is new and who is gone."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rejoinder.errors import RejoinderError
from rejoinder.insights.index import Index, forget_in_folder
from rejoinder.insights.indexing import Progress, catch_up, drop_the_gone
from rejoinder.insights.masked import MaskedSource
from rejoinder.masking.policy import Policy
from rejoinder.storage.log import Log

# Fewer than the ten connections that an AWS client keeps.
NETWORK_READERS = 8


class StillIndexingError(RejoinderError):
    """The time ran out. What was read is kept, so asking again goes on from there."""

    def __init__(self, progress: Progress) -> None:
        super().__init__("The conversations are still being read. Ask again.")
        self.progress = progress


class Insights:
    def __init__(
        self,
        log: Log,
        index: Index,
        policy: Policy | None = None,
        *,
        readers: int = 1,
        is_lasting: bool = True,
    ) -> None:
        """Several `readers` suit a store across a network. On Lambda, the index does not last."""
        self._log, self.index, self.policy = MaskedSource(log, policy), index, policy
        self._readers, self.is_lasting = readers, is_lasting
        self._updating = threading.Lock()

    def update(
        self, seconds: float | None = None, watch: Callable[[Progress], object] | None = None
    ) -> Progress:
        deadline, progress = None if seconds is None else time.monotonic() + seconds, Progress()
        if not self._updating.acquire(timeout=-1 if seconds is None else seconds):
            raise StillIndexingError(progress)
        try:
            # A listing cannot be taken up again, so only a host that would be cut off gives it up.
            changed = drop_the_gone(self.index, self._log, None if self.is_lasting else deadline)
            for progress in catch_up(self.index, self._log, changed, self._readers):
                if watch:
                    watch(progress)
                if deadline is not None and time.monotonic() > deadline and not progress.is_done:
                    raise StillIndexingError(progress)
        finally:
            self._updating.release()
        return progress

    @contextmanager
    def current(self, seconds: float | None = None) -> Iterator[sqlite3.Connection]:
        self.update(seconds)
        with self.index.transaction() as connection:
            yield connection

    def forget(self, conversation_id: str) -> None:
        self.index.forget(conversation_id)
        forget_in_folder(conversation_id, but=self.index.path)

    def read_again(self, conversation_id: str) -> None:
        """For a history that was masked: its words leave the index, and what was reviewed stays so."""
        self.index.forget(conversation_id, keep_reviewed=True)
        forget_in_folder(conversation_id, but=self.index.path)

    def drop_expired(self) -> None:
        """For what a store removes by itself, such as Redis after `record_exp`."""
        if self.index.exists:
            drop_the_gone(self.index, self._log)
