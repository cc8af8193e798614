"""The `Models` port on AWS: whichever archives the pointer names, kept in memory."""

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

from rejoinder.aws.archives import Archives
from rejoinder.aws.pointer import FRESH_SECONDS, Pointer, PointerStore
from rejoinder.errors import RejoinderError, UnavailableError
from rejoinder.model.model import Model, load_unpacked

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 30
_SLOWEST_IMPORTS = {"nlu": "rejoinder.nlu.learned", "dialogue": "rejoinder.dialogue.ensemble"}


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

    def live(self) -> Model | None:
        with self._lock:
            return self._serving(self._current().live)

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

    def _serving(self, name: str | None) -> Model | None:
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
                self._load(name)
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

    def _load(self, name: str) -> Model:
        with tempfile.TemporaryDirectory(prefix="rejoinder-") as scratch, ThreadPoolExecutor(1) as beside:
            unpacking = beside.submit(self.archives.unpack, name, folder := Path(scratch))
            # A cold start would otherwise do nothing while it waits for the network.
            importlib.import_module(_SLOWEST_IMPORTS["nlu" if self.nlu else "dialogue"])
            model = load_unpacked(folder, unpacking.result(), name, nlu=self.nlu, dialogue=self.dialogue)
        self._loaded[name] = model
        logger.info("Loaded the model %s.", name)
        return model

    def _release(self) -> None:
        pointer = self._pointer or Pointer()
        if unused := self._loaded.keys() - {pointer.live, pointer.candidate} - set(self._kept.values()):
            for name in unused:
                del self._loaded[name]
            gc.unfreeze()
            gc.collect()
