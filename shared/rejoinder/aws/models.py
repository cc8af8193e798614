"""The `Models` port on AWS: whichever archives the pointer names, kept in memory."""

from __future__ import annotations

import gc
import importlib
import logging
import math
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING

from rejoinder.aws.archives import Archives
from rejoinder.aws.pointer import FRESH_SECONDS, Pointer, PointerStore
from rejoinder.errors import RejoinderError, UnavailableError
from rejoinder.model.archive import DIALOGUE, FLOWS, KNOWLEDGE, LOCAL, NLU, Manifest

if TYPE_CHECKING:
    from rejoinder.model.model import Model

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 30
# What loading each part of a model imports.
_MODULES = {
    NLU: "rejoinder.nlu.learned",
    DIALOGUE: "rejoinder.dialogue.ensemble",
    FLOWS: "rejoinder.flows.engine",
    LOCAL: "rejoinder.flows.local.generator",
    KNOWLEDGE: "rejoinder.knowledge.documents",
}


def _nothing() -> None:
    pass


@dataclass(eq=False)
class S3Models:
    archives: Archives
    pointers: PointerStore
    nlu: bool = True
    dialogue: bool = True
    # A monotonic clock may stand still while Lambda has the function frozen.
    clock: Callable[[], float] = time.time

    def __post_init__(self) -> None:
        self._lock = threading.RLock()
        self._pointer: Pointer | None = None
        self._read_at = -math.inf
        self._loaded: dict[str, Model] = {}
        self._kept: dict[str, str] = {}
        self._retry_at: dict[str, float] = {}

    def live(self, meanwhile: Callable[[], object] = _nothing) -> Model | None:
        """`meanwhile` is called if the model has to be loaded, while the encoder starts."""
        with self._lock:
            return self._serving(self._current().live, meanwhile)

    def for_conversation(self, conversation_id: str, pinned: str | None) -> Model | None:
        with self._lock:
            return self._serving(self._current().name_for(conversation_id, pinned))

    def named(self, name: str) -> Model:
        """A stored model, served beside the live one."""
        with self._lock:
            stored = self._kept[name] = self._current().beside.get(name, name)
            model = self._loaded.get(stored) or self._load(stored)
            self._release()
            return model

    def expire(self) -> None:
        self._read_at = -math.inf

    def _current(self) -> Pointer:
        if self._pointer is None or not 0 <= self.clock() - self._read_at < FRESH_SECONDS:
            self._read_at = self.clock()
            try:
                self._pointer = self.pointers.read(patient=self._pointer is None)
            except UnavailableError as error:
                if self._pointer is None:
                    raise
                logger.warning("Going on with the same model. %s", error)
        return self._pointer

    def _serving(self, name: str | None, meanwhile: Callable[[], object] = _nothing) -> Model | None:
        if name is None:
            self._release()
            return None
        if name not in self._loaded:
            # Rather than fail a request, answer with the model that did so until now.
            stand_in = next(
                (model for old, model in self._loaded.items() if old not in self._kept.values()), None
            )
            if stand_in and self.clock() < self._retry_at.get(name, -math.inf):
                return stand_in
            try:
                self._load(name, meanwhile)
            except RejoinderError as error:
                if stand_in is None:
                    logger.error("%s cannot be loaded. %s", name, error)
                    raise UnavailableError("The model cannot be loaded. The log says why.") from error
                logger.error(
                    "%s goes on answering, since %s cannot be loaded. %s", stand_in.name, name, error
                )
                self._retry_at = {name: self.clock() + _RETRY_SECONDS}
                return stand_in
            del stand_in
        self._release()
        return self._loaded[name]

    def _load(self, name: str, meanwhile: Callable[[], object] = _nothing) -> Model:
        """The download and the encoder's start leave the interpreter free for this thread's imports."""
        with tempfile.TemporaryDirectory(prefix="rejoinder-") as scratch, ThreadPoolExecutor(1) as beside:
            first: SimpleQueue[Manifest | None] = SimpleQueue()
            unpacking = beside.submit(self.archives.unpack, name, folder := Path(scratch), first.put)
            unpacking.add_done_callback(lambda _: first.put(None))
            from rejoinder.model.model import load_unpacked

            if manifest := first.get():
                for part in self._wanted(manifest):
                    importlib.import_module(_MODULES[part])
            loading = beside.submit(
                lambda: load_unpacked(folder, unpacking.result(), name, nlu=self.nlu, dialogue=self.dialogue)
            )
            meanwhile()
            model = loading.result()
        self._loaded[name] = model
        logger.info("Loaded the model %s.", name)
        return model

    def _wanted(self, manifest: Manifest) -> list[str]:
        whole = self.nlu and self.dialogue
        wanted = {
            NLU: self.nlu,
            DIALOGUE: self.dialogue,
            FLOWS: self.dialogue,
            LOCAL: whole,
            KNOWLEDGE: whole,
        }
        return [part for part in manifest.fingerprints if wanted.get(part)]

    def _release(self) -> None:
        pointer = self._pointer or Pointer()
        if unused := self._loaded.keys() - {pointer.live, pointer.candidate} - set(self._kept.values()):
            for name in unused:
                del self._loaded[name]
            gc.unfreeze()
            gc.collect()
