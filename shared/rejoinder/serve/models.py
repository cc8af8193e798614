"""The server's live model, and where it may come from."""

import logging
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

from rejoinder.errors import RejoinderError
from rejoinder.model.archive import newest_archive
from rejoinder.model.model import Model, load_model
from rejoinder.project.endpoints import Endpoint
from rejoinder.runtime import model_sources
from rejoinder.runtime.models import OneModel
from rejoinder.serve.memory import release_memory

logger = logging.getLogger(__name__)

_RELEASE_SECONDS = 1


class LocalModels(OneModel):
    """A turn keeps the model that it began with, so a swap fails no request."""

    def __init__(self, roots: Sequence[Path]) -> None:
        super().__init__()
        self._roots = [root.resolve() for root in roots]
        self._superseded = threading.Event()
        self._archives: weakref.WeakKeyDictionary[Model, BinaryIO] = weakref.WeakKeyDictionary()
        # Raises for a model that must not go live. The host sets it, and then checks the first model.
        self.check: Callable[[Model | None], object] | None = None

    def fetch(self, model_file: str, scratch: Path) -> Path:
        return model_sources.archive_within(self._roots, model_file)

    def activate(self, archive: Path, server: Endpoint | None = None, etag: str | None = None) -> None:
        self._install(archive)
        self._stop_pulling()
        if server:
            self._keep_pulling(server, etag)

    def follow(self, server: Endpoint) -> None:
        """Load what the server has now, if anything, and whatever it has later."""
        etag = self._pull(server, None, self._superseded)
        if self.model is None:
            self._install(None)
        self._keep_pulling(server, etag)

    def unload(self) -> None:
        self._stop_pulling()
        self._install(None)

    def archive_of(self, model: Model) -> BinaryIO:
        """Open since it was loaded, so a worker can still read it after it has been deleted or replaced."""
        return self._archives[model]

    def announce(self) -> None:
        if self.model:
            logger.info("The model %s is live.", self.model.name)

    def _install(self, archive: Path | None) -> None:
        model = self._load(newest_archive(archive)) if archive else None
        if self.check:
            self.check(model)
        self._swap(model)
        if self.check:
            self.announce()
        if self.model and not self.model.can_answer:
            logger.warning("It has no dialogue part, so it answers nobody. Run: rejoinder train")

    def _load(self, archive: Path) -> Model:
        model = load_model(archive)
        self._archives[model] = file = archive.open("rb")
        weakref.finalize(model, file.close)
        return model

    def _swap(self, model: Model | None) -> None:
        had_one, self.model = self.model is not None, model
        if had_one:
            # A little later, when the turns that began with the old model have ended.
            timer = threading.Timer(_RELEASE_SECONDS, release_memory)
            timer.daemon = True
            timer.start()

    def _stop_pulling(self) -> None:
        self._superseded.set()
        self._superseded = threading.Event()

    def _keep_pulling(self, server: Endpoint, etag: str | None) -> None:
        interval, superseded = model_sources.pull_interval(server), self._superseded

        def pull_until_superseded(etag: str | None) -> None:
            while not superseded.wait(interval):
                etag = self._pull(server, etag, superseded)

        if interval:
            threading.Thread(
                target=pull_until_superseded, args=[etag], name="model-server", daemon=True
            ).start()

    def _pull(self, server: Endpoint, etag: str | None, superseded: threading.Event) -> str | None:
        with tempfile.TemporaryDirectory(prefix="rejoinder-") as scratch:
            try:
                pulled = model_sources.pull(server, etag, Path(scratch))
                if pulled and not superseded.is_set():
                    self._install(pulled.archive)
                    return pulled.etag
            except RejoinderError as error:
                logger.warning("The live model stays as it is. %s", error)
        return etag
