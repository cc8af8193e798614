"""A trained assistant, loaded and ready to understand a message or a button's payload, and to answer."""

import json
import logging
import re
import tempfile
from collections.abc import Container, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from rejoinder import jsontext
from rejoinder.conversation.events import Event
from rejoinder.conversation.names import FLOW_POLICY
from rejoinder.conversation.tracker import Tracker
from rejoinder.dialogue.policy import Prediction, Reason
from rejoinder.errors import InputError, ModelError, RejoinderError
from rejoinder.jsontext import Json, as_list
from rejoinder.limits import check_length
from rejoinder.model import archive
from rejoinder.model.archive import Manifest
from rejoinder.project.domain import Domain

if TYPE_CHECKING:
    from rejoinder.dialogue.ensemble import Ensemble
    from rejoinder.encoder import Encoder
    from rejoinder.flows.engine import FlowEngine
    from rejoinder.flows.local.generator import LocalGenerator
    from rejoinder.knowledge.documents import Documents
    from rejoinder.nlu.interpreter import Interpreter

logger = logging.getLogger(__name__)

_PAYLOAD = re.compile(r"/([^{@]+)(?:@([0-9.]+))?(\{.+\})?")


def parse_payload(text: str, domain: Domain | None) -> Json | None:
    """None for ordinary text, and for an intent that the domain lacks. With no domain, every name counts."""
    text = text.strip()
    found = _PAYLOAD.match(text)
    if not found or (domain and found[1].strip() not in domain.intent_properties):
        return None
    intent = {"name": found[1].strip(), "confidence": _confidence(found[2])}
    place = {"start": found.start(3), "end": found.end(3), "extractor": "RegexMessageHandler"}
    entities = [
        {"entity": name, "value": value, **place}
        for name, values in _arguments(found[3]).items()
        if domain is None or name in domain.entity_properties
        for value in (as_list(values) if values is not None else [None])
    ]
    return {"text": text, "intent": intent, "entities": entities, "intent_ranking": [intent.copy()]}


def _confidence(text: str | None) -> float:
    try:
        return min(float(text or 1), 1.0)
    except ValueError:
        return 0.0


def _arguments(text: str | None) -> Json:
    try:
        return jsontext.loads(text) if text else {}
    except InputError:
        logger.warning("The entities of a /intent{...} message are not valid JSON, so they were left out.")
        return {}


@dataclass(frozen=True, eq=False)
class Model:
    # The archive's file name.
    name: str
    manifest: Manifest
    domain: Domain
    interpreter: "Interpreter | None"
    policies: "Ensemble | None"
    flows: "FlowEngine | None" = None
    # The settings of its search, which are there even if the documents were not loaded.
    search: Json | None = None
    documents: "Documents | None" = None

    @property
    def id(self) -> str:
        return self.manifest.model_id

    @property
    def can_answer(self) -> bool:
        return self.policies is not None or self.flows is not None

    def parse(self, text: str, *, reference_time: float | None = None, metadata: Json | None = None) -> Json:
        check_length(text)
        if text.lstrip().startswith("/"):
            has_dialogue = self.domain.has_flows or archive.DIALOGUE in self.manifest.fingerprints
            if payload := parse_payload(text, self.domain if has_dialogue else None):
                return payload
        parsed = {"text": text, "intent": {"name": None, "confidence": 0.0}, "entities": []}
        if self.interpreter is None or (self.domain.has_flows and text.startswith("/SetSlots(")):
            return parsed
        return parsed | self.interpreter.parse(text, reference_time=reference_time, metadata=metadata)

    def predict(self, tracker: Tracker) -> Prediction | None:
        """None for a model with no dialogue part."""
        if not self.can_answer:
            return None
        if followup := tracker.followup_action:
            if followup in self.domain.action_names_or_texts:
                return Prediction(followup, "followup_action", explain=lambda: Reason("follow-up"))
            logger.error("The follow-up action '%s' is not in the domain, so it is ignored.", followup)
            tracker = tracker.fork()
            tracker.clear_followup_action()
        if self.flows and self.flows.has_the_turn(tracker):
            move = self.flows.next_move(tracker)
            place = {"active_flow": move.flow_id, "step_id": move.step.id} if move.step else None
            reason = Reason("flow", move.flow_id or "", move.step.source) if move.step else Reason("no flow")
            return Prediction(
                move.action, FLOW_POLICY, events=move.events, action_metadata=place, explain=lambda: reason
            )
        return self.policies.predict(tracker) if self.policies else None

    def tracker(self, conversation_id: str, events: Iterable[Event]) -> Tracker:
        tracker = Tracker(conversation_id, self.domain.slots_by_name)
        tracker.extend(events)
        return tracker

    def nearest_examples(self, text: str) -> list[Json]:
        check_length(text)
        return self.interpreter.explain(text) if self.interpreter else []


def load_model(path: Path, *, nlu: bool = True, dialogue: bool = True) -> Model:
    """Load an archive, or the newest in a folder. A part that is not asked for costs no import or memory."""
    path = archive.newest_archive(path)
    with tempfile.TemporaryDirectory(prefix="rejoinder-") as scratch:
        manifest = archive.unpack(path, folder := Path(scratch))
        return load_unpacked(folder, manifest, path.name, nlu=nlu, dialogue=dialogue)


def load_stream(stream: BinaryIO, name: str) -> Model:
    with tempfile.TemporaryDirectory(prefix="rejoinder-") as scratch:
        manifest = archive.unpack_stream(stream, name, folder := Path(scratch))
        return load_unpacked(folder, manifest, name, nlu=True, dialogue=True)


def load_unpacked(folder: Path, manifest: Manifest, name: str, *, nlu: bool, dialogue: bool) -> Model:
    parts = manifest.fingerprints
    try:
        domain = Domain(
            json.loads((folder / archive.DOMAIN).read_bytes()),
            has_flows=archive.FLOWS in parts,
            has_documents=archive.KNOWLEDGE in parts,
        )
        interpreter = _interpreter(folder) if nlu and archive.NLU in parts else None
        encoder = interpreter.encoder if interpreter else None
        local = _local(folder, encoder) if nlu and dialogue and archive.LOCAL in parts else None
        search = json.loads((folder / archive.SEARCH_SETTINGS).read_bytes()) if domain.has_documents else None
        documents = _documents(folder, search, local, encoder) if search and nlu and dialogue else None
        flows = _flows(folder, domain, parts, local) if dialogue and domain.has_flows else None
        policies = _policies(folder, domain) if dialogue and archive.DIALOGUE in parts else None
    except RejoinderError:
        raise
    except Exception as error:  # each library that reads a part fails in its own way
        raise ModelError(f"{name} is damaged ({error!r}). Train it again.") from error
    return Model(name, manifest, domain, interpreter, policies, flows, search, documents)


def _interpreter(folder: Path) -> "Interpreter":
    from rejoinder.nlu.interpreter import Interpreter

    return Interpreter.load(folder / archive.NLU, json.loads((folder / archive.RESPONSES).read_bytes()))


def _policies(folder: Path, domain: Domain) -> "Ensemble":
    from rejoinder.dialogue.ensemble import Ensemble

    return Ensemble.load(folder / archive.DIALOGUE, domain)


def _flows(
    folder: Path, domain: Domain, parts: Container[str], local: "LocalGenerator | None"
) -> "FlowEngine":
    from rejoinder.flows.engine import FlowEngine

    return FlowEngine.load(folder / archive.FLOWS, domain, has_stories=archive.DIALOGUE in parts, local=local)


def _local(folder: Path, encoder: "Encoder | None") -> "LocalGenerator":
    from rejoinder.flows.local.generator import LocalGenerator

    return LocalGenerator(folder / archive.LOCAL, encoder)


def _documents(
    folder: Path, settings: Json, local: "LocalGenerator | None", encoder: "Encoder | None"
) -> "Documents":
    from rejoinder.knowledge.documents import Documents

    documents = Documents(folder / archive.KNOWLEDGE, settings, local.encoder if local else encoder)
    if local:
        local.documents = documents
    return documents
