"""A turn's effects on the real world. Each call keeps the lease, minds the deadline and is journalled."""

import contextvars
import logging
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from rejoinder.conversation.failures import FAILURE, Failure
from rejoinder.conversation.tracker import Tracker
from rejoinder.errors import (
    ActionFailedError,
    InputError,
    LlmError,
    NotStartedError,
    ProjectError,
    UnavailableError,
)
from rejoinder.jsontext import Json, digest
from rejoinder.model.model import Model
from rejoinder.runtime.actions.server import ActionServer, result_of
from rejoinder.runtime.effects import Effects
from rejoinder.runtime.holding import HeldConversation, Journal
from rejoinder.runtime.llms import Llms
from rejoinder.runtime.nlg import NlgServer
from rejoinder.runtime.replies import REPHRASER_KEYS
from rejoinder.runtime.retrievers import Retrievers
from rejoinder.settings import Settings

if TYPE_CHECKING:
    from rejoinder.llm.client import LanguageModels
    from rejoinder.masking.policy import Policy
    from rejoinder.project.nodes import Node

logger = logging.getLogger(__name__)

_Answer = TypeVar("_Answer")

_LEASE_MARGIN_SECONDS = 5
# How long a failed call's idempotency key is kept for the person's next try.
_RETRY_SECONDS = 3600
# In the journal, in place of the answer of a call that is under way.
_BEGUN = "begun"


@dataclass(frozen=True)
class Services:
    settings: Settings
    actions: ActionServer | None = None
    nlg: NlgServer | None = None
    llms: Llms | None = None
    rephrases: bool = True
    retrievers: Retrievers | None = None
    privacy: "Policy | None" = None
    is_in_rooms: bool = False


class OutOfTimeError(ActionFailedError):
    """The turn's deadline came before an answer did."""


class LiveEffects(Effects):
    """Without `held`, nothing is stored or sent: the turn is a rehearsal.

    A journal that comes from an earlier attempt answers each call that it has seen, so the turn runs as it
    did, and no action is called twice.
    """

    def __init__(
        self, model: Model, services: Services, journal: Journal, held: HeldConversation | None
    ) -> None:
        super().__init__(model, journal.route.channel)
        self.began = journal.began
        self._services, self._journal, self._held = services, journal, held
        self._asked: Counter[str] = Counter()
        # The turn's own list, from which whatever precedes a custom action is sent at once.
        self.replies: list[Json] = []
        # The conversation's latest call that failed, and may have had its effect all the same.
        self.failed_call: Json | None = held.notes.get("failed_call") if held else None
        # What each call of a language model used, leaving out those that an earlier attempt made.
        self.llm_usage: list[Json] = []
        self._llm_has_failed = False
        self._summary: Json | None = None
        if services.privacy:
            from rejoinder.runtime.sensitive import Sensitive

            notes = held.notes if held else {}
            self.sensitive = Sensitive(
                services.privacy, model.domain, notes, stores_replies=services.is_in_rooms
            )
            journal.secrets = self.sensitive.secrets

    @property
    def can_ask_models(self) -> bool:
        return self._services.llms is not None and not self._services.settings.no_llm

    def can_be_retried(self) -> bool:
        return self._journal.comes_again

    def parse(self, text: str, metadata: Json | None) -> Json:
        parse = super().parse
        parsed: Json = self._ask(self._place("parse"), lambda: self._in_time(lambda: parse(text, metadata)))
        return parsed

    def word(self, name: str, tracker: Tracker, arguments: Json | None = None) -> Json | None:
        from_domain, server = super().word, self._services.nlg

        def word() -> Json | None:
            if server is None:
                return from_domain(name, tracker, arguments)
            try:
                return self._in_time(
                    lambda: server.word(name, tracker, self.model.domain, self.channel, arguments)
                )
            except (UnavailableError, InputError, OutOfTimeError) as error:
                cause = f"The NLG server gave no wording for {name}. {error}"
            if (own := from_domain(name, tracker, arguments)) is None:
                raise ActionFailedError(cause)
            logger.error("%s The domain's is used.", cause)
            return own | Failure(name, cause, ended_turn=False).as_metadata()

        if server and self._held and self._journal.has_unsaved_result:
            self._held.save(self._journal)
        worded: Json | None = self._ask(self._place(f"word {name}"), word)
        return worded and _without_rephraser_keys(self._rephrased(name, worded, tracker, arguments or {}))

    def ask_model(self, llm: Json, prompt: str) -> Json | None:
        client = self._services.llms.client if llm and self._services.llms else None
        return self._ask_llm(client, "ask", llm, prompt) if client else None

    def search(self, tracker: Tracker) -> Json:
        documents, retrievers = self.model.documents, self._services.retrievers
        assert documents

        def search() -> Json:
            try:
                return documents.search(tracker, retrievers.of(self.model) if retrievers else None)
            except UnavailableError as error:
                raise ActionFailedError(f"The documents could not be searched. {error}") from error

        found: Json = self._ask(self._place("search"), lambda: self._in_time(search))
        return found

    def call_action(self, name: str, tracker: Tracker) -> Json:
        if (server := self._services.actions) is None:
            return super().call_action(name, tracker)
        place, earlier = self._place(f"call {name}"), self.failed_call
        self.failed_call = call = self._described(name, tracker, place)
        if self._journal.answers.get(place) == _BEGUN:
            if name not in server.safe_to_repeat or self.now() >= self._journal.deadline:
                raise ActionFailedError(
                    f"A call of {name} for this message was cut short, and is not repeated."
                )
            del self._journal.answers[place]
        status, body = self._ask(place, lambda: self._call(server, name, tracker, place, call["key"]))
        if status < 500:
            self.failed_call = earlier if earlier and earlier["action"] != name else None
        return result_of(name, status, body)

    def _rephrased(self, name: str, response: Json, tracker: Tracker, arguments: Json) -> Json:
        llms = self._services.llms
        rephraser = llms.rephraser if llms and self._services.rephrases else None
        # After one failure, each further response would only keep the person waiting as long again.
        if self._llm_has_failed or not (rephraser and rephraser.wants(response) and llms and llms.client):
            return response
        client = llms.client

        def ask(purpose: str, prompt: str) -> Json:
            if purpose == "summarise" and self._summary:
                return {"text": self._summary["text"]}
            answer = self._ask_llm(client, purpose, rephraser.llm, prompt)
            self._summary = answer if purpose == "summarise" else self._summary
            return answer

        reworded = rephraser.reword(name, response, tracker, arguments, ask)
        if FAILURE in reworded:
            logger.error("%s It is sent as written.", reworded[FAILURE]["cause"])
        return reworded

    def _ask_llm(self, client: "LanguageModels", purpose: str, llm: "Json | Node", prompt: str) -> Json:
        """A failure is journalled as an answer is, so that a later attempt takes the same course."""

        def ask() -> Json:
            began = self.now()
            seconds = min(self._journal.deadline - began, self._services.settings.action_timeout)
            try:
                answer = self._without_sensitive_values(lambda text: client.ask(llm, text, seconds), prompt)
            except (LlmError, ProjectError) as error:
                answer = {"error": str(error), "usage": {"failed": 1, "seconds": self.now() - began}}
            self.llm_usage.append(answer["usage"])
            return answer

        if self._held and self._journal.has_unsaved_result:
            self._held.save(self._journal)
        answer: Json = self._ask(self._place(purpose), ask)
        if "error" in answer:
            self._llm_has_failed = True
            raise LlmError(answer["error"])
        return answer

    def _without_sensitive_values(self, ask: Callable[[str], Json], prompt: str) -> Json:
        if self.sensitive is None:
            return ask(prompt)
        answer = ask(self.sensitive.hidden_in(prompt))
        if (text := self.sensitive.placeholders.restore(answer["text"])) is None:
            return {"error": "The language model made up a placeholder.", "usage": answer["usage"]}
        return answer | {"text": text}

    def _ask(self, place: str, call: Callable[[], Any]) -> Any:
        if place not in self._journal.answers:
            if self._held:
                self._held.lease.renew(self._services.settings.action_timeout + _LEASE_MARGIN_SECONDS)
            self._journal.answers[place] = call()
        return self._journal.answers[place]

    def _place(self, what: str) -> str:
        """Names a call in the journal, in the same way at every attempt."""
        self._asked[what] += 1
        return f"{what} {self._asked[what]}"

    def _described(self, name: str, tracker: Tracker, place: str) -> Json:
        """Asked to try again, a person must not be charged twice. So that call has the first one's key."""
        policy = self._services.privacy
        # This is stored, and a PIN is soon found from a digest.
        secrets = policy.secrets.slots if policy and policy.secrets else ()
        slots = {slot: value for slot, value in tracker.current_slot_values().items() if slot not in secrets}
        call: Json = {"action": name, "slots": digest(slots)}
        failed = self.failed_call or {}
        is_retry = call.items() <= failed.items() and self.began - failed["at"] < _RETRY_SECONDS
        occasion = self._journal.input_id or self._journal.key
        key = failed["key"] if is_retry else digest(tracker.sender_id, occasion, place)
        return call | {"key": key, "at": self.began}

    def _call(self, server: ActionServer, name: str, tracker: Tracker, place: str, key: str) -> list[Any]:
        journal, history = self._journal, self._services.settings.history_events
        if self.now() >= journal.deadline:
            raise OutOfTimeError(f"{name} was not called, since the turn had run out of time.")
        journal.answers[place] = _BEGUN
        try:
            if self._held:
                self._held.prepare_for_action(journal, self.replies)
        except BaseException:
            del journal.answers[place]
            raise
        try:
            answer = self._in_time(lambda: server.call(name, tracker, self.model.domain, key, history))
        except NotStartedError as error:
            del journal.answers[place]
            if self.can_be_retried():
                raise
            raise ActionFailedError(f"{name} was not called. {error}") from error
        except (UnavailableError, InputError, OutOfTimeError) as error:
            raise ActionFailedError(f"{name} failed. {error}") from error
        journal.has_unsaved_result = True
        return list(answer)

    def _in_time(self, call: Callable[[], _Answer]) -> _Answer:
        """Each client has a timeout of its own, which is enough until the deadline is nearer than that."""
        left = self._journal.deadline - self.now()
        if left >= self._services.settings.action_timeout:
            return call()
        if left > 0:
            pool = ThreadPoolExecutor(1)
            try:
                return pool.submit(contextvars.copy_context().run, call).result(left)
            except TimeoutError:
                pass
            finally:
                pool.shutdown(wait=False)
        raise OutOfTimeError("The turn ran out of time.")


def _without_rephraser_keys(response: Json) -> Json:
    metadata = response.get("metadata")
    if not (isinstance(metadata, dict) and metadata.keys() & REPHRASER_KEYS):
        return response
    kept = {key: value for key, value in metadata.items() if key not in REPHRASER_KEYS}
    return {key: value for key, value in (response | {"metadata": kept}).items() if key != "metadata" or kept}
