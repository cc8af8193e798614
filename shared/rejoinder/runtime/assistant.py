"""A turn from end to end: take the lease, finish what was left, load, run the turn, commit, deliver."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from rejoinder.conversation import events as ev
from rejoinder.conversation.events import event_to_json
from rejoinder.conversation.failures import Failure
from rejoinder.conversation.ledger import FIRED_REMINDER
from rejoinder.conversation.wire import checked_entities
from rejoinder.errors import ExpiredChoiceError, InputError, RejoinderError, UnavailableError
from rejoinder.jsontext import Json
from rejoinder.limits import check_id, check_length, check_metadata
from rejoinder.runtime import ownership, recovery
from rejoinder.runtime.actions.server import ActionServer
from rejoinder.runtime.effects import Effects
from rejoinder.runtime.holding import SEND_JOB, HeldConversation, Journal, unfinished_turn
from rejoinder.runtime.inbox import (
    MESSAGE_JOB,
    LostButtonError,
    dropping_if_forbidden,
    inbound_of,
    message_id,
    message_job,
)
from rejoinder.runtime.live import LiveEffects, Services
from rejoinder.runtime.llms import Llms
from rejoinder.runtime.models import Models, required
from rejoinder.runtime.nlg import NlgServer
from rejoinder.runtime.ports import Commit, ConversationLog, Inbound, Job, NoOutlets, Outlets, Receipt, Route
from rejoinder.runtime.reminders import REMINDER_JOB, reminder_job, still_wanted
from rejoinder.runtime.replies import numbered_choice, reply_of, utterance
from rejoinder.runtime.retrievers import Retrievers
from rejoinder.runtime.sending import Delivery, send_notice
from rejoinder.runtime.tombstones import ErasedError, check_not_erased, is_too_old
from rejoinder.runtime.trackers import Loaded, Trackers, read_events
from rejoinder.runtime.turn import Turn
from rejoinder.settings import Settings

if TYPE_CHECKING:
    from rejoinder.masking.events import EventMasker
    from rejoinder.masking.policy import Policy

# A choice that is further behind than this has expired, without a look at what came since.
_MOST_SILENT_EVENTS = 600


@dataclass(frozen=True, slots=True)
class Outcome:
    replies: list[Json]
    # None when the input was a repeat, so that nothing ran.
    turn: Turn | None = None
    seconds: float = 0.0
    # For each call of a language model: its `seconds`, and its tokens or that it `failed`.
    llm_usage: Sequence[Json] = ()
    # Masks the secrets that the turn met, if it met any.
    secrets: "EventMasker | None" = None


@dataclass(frozen=True)
class _Attempt:
    """A turn that has begun and is not yet stored."""

    held: HeldConversation
    journal: Journal
    loaded: Loaded
    effects: LiveEffects
    turn: Turn
    started: float


class Assistant:
    def __init__(
        self,
        log: ConversationLog,
        models: Models,
        *,
        actions: ActionServer | None = None,
        nlg: NlgServer | None = None,
        llms: Llms | None = None,
        rephrases: bool = True,
        retrievers: Retrievers | None = None,
        outlets: Outlets | None = None,
        settings: Settings | None = None,
        privacy: "Policy | None" = None,
        is_in_rooms: bool = False,
        observer: Callable[[Outcome], None] | None = None,
    ) -> None:
        """`observer` hears of each turn just after its commit."""
        self.log, self.models, self.actions, self.llms = log, models, actions, llms
        self.outlets = NoOutlets() if outlets is None else outlets
        self.settings = settings or Settings()
        self.privacy = privacy
        self._services = Services(
            self.settings, actions, nlg, llms, rephrases, retrievers, privacy, is_in_rooms
        )
        self._limits = (self.settings.max_predictions, self.settings.max_flow_predictions)
        self._observer = observer
        self._trackers = Trackers(log, self.settings.history_events)

    def handle(self, inbound: Inbound) -> list[Json]:
        return self.converse(inbound).replies

    def converse(self, inbound: Inbound, *, is_job: bool = False) -> Outcome:
        if not is_job:
            # Its caller can be refused. A job's sender can only be told in a reply.
            check_length(inbound.text)
            check_metadata(inbound.metadata)
        journal = self._journal(inbound.route, message_job(inbound), inbound.input_id, is_job=is_job)
        with self._hold(inbound.conversation_id) as held:
            ownership.check_owner(inbound, held.notes)
            return self._take(held, journal, inbound.seen)

    def run_job(self, job: Job) -> None:
        """Raises if the job should be tried again. A repeat never reruns a committed turn."""
        if job.kind == MESSAGE_JOB:
            with dropping_if_forbidden():
                self._run_message(job)
        elif job.kind == REMINDER_JOB:
            with self._hold(job.conversation_id) as held:
                self._take(held, self._journal(ownership.REST, job, job.id, is_job=True))
        elif job.kind == SEND_JOB:
            with self._hold(job.conversation_id) as held:
                self._finish(held, unfinished_turn(held.lease))
                stored = held.lease.receipt(job.payload["receipt"]) if "receipt" in job.payload else None
                # A job of format 1 holds its replies itself.
                if "replies" in job.payload and held.lease.head.position and not held.was_erased:
                    stored = job.payload
                held.deliver(Delivery.from_json(stored) if stored else None, is_job=True)
        else:
            raise InputError(f"There is no kind of job called '{job.kind}'.")

    def give_up(self, job: Job) -> None:
        """For a job that has used up its tries. The sender of a message is told, even with the store down."""
        if job.kind not in (MESSAGE_JOB, REMINDER_JOB, SEND_JOB):
            return
        route, reply = inbound_of(job).route if job.kind == MESSAGE_JOB else None, None
        with suppress(RejoinderError), self._hold(job.conversation_id) as held:
            held.forget_unsent()
            if unfinished := unfinished_turn(held.lease):
                self._finish(held, unfinished)
            if route is None or (unfinished and unfinished.input_id == job.id):
                return
            # If its turn did run, asking for the message again could book or charge twice.
            has_run = held.lease.receipt(job.id) is not None
            reply = self._say(held, recovery.NOT_SHOWN if has_run else recovery.INTERNAL_ERROR, route)
        if route and (outlet := self.outlets.get(route.channel)):
            reply = reply or reply_of(self._notice(recovery.INTERNAL_ERROR, job.conversation_id, route))
            send_notice(outlet, job.conversation_id, route, reply, f"given-up:{job.id}")

    @contextmanager
    def turn(self, conversation_id: str, output_channel: str | None = None) -> Iterator[Turn]:
        """A turn for a trusted caller to drive, committed when the block ends without an error."""
        journal = self._journal(ownership.REST)
        with self._hold(conversation_id) as held:
            self._finish(held, unfinished_turn(held.lease))
            attempt = self._begin(held, journal, output_channel=output_channel, is_lent=True)
            yield attempt.turn
            attempt.turn.end()
            attempt.loaded.tracker.extend(attempt.turn.events)
            self._commit(attempt)

    def rehearsal(self, conversation_id: str) -> Turn:
        """A turn of a new conversation that is never stored."""
        model = required(self.models.live())
        effects = LiveEffects(model, self._services, self._journal(ownership.REST), None)
        return Turn(model.tracker(conversation_id, []), effects, *self._limits)

    def history(self, conversation_id: str) -> Sequence[ev.Event]:
        check_id(conversation_id)
        return read_events(self.log, conversation_id)

    def replace(self, conversation_id: str, events: Sequence[ev.Event]) -> None:
        """Make these the whole history. Nothing is sent, scheduled or published."""
        with self._hold(conversation_id) as held:
            notes = held.notes_with(unfinished=None, unsent=None)
            held.lease.replace(Commit([event_to_json(event) for event in events], notes, publish=False))

    def _run_message(self, job: Job) -> None:
        queued = inbound_of(job)
        try:
            if not is_too_old(queued) and (inbound := self.outlets.complete(queued, self.log)):
                self.converse(inbound, is_job=True)
        except LostButtonError as lost:
            route, key = lost.inbound.route, f"lost:{job.id}"
            with self._hold(job.conversation_id) as held:
                ownership.check_owner(queued, held.notes)
                self._finish(held, unfinished_turn(held.lease))
                reply = self._say(held, recovery.INTERNAL_ERROR, route, key)
                if outlet := self.outlets.get(route.channel):
                    send_notice(outlet, held.id, route, reply, key)

    def _journal(
        self, route: Route, job: Job | None = None, input_id: str | None = None, *, is_job: bool = False
    ) -> Journal:
        now, key = time.time(), secrets.token_hex(12)
        journal = Journal(route, key, now, now + self.settings.turn_timeout, job, input_id)
        return replace(journal, is_job=is_job, comes_again=input_id is not None)

    @contextmanager
    def _hold(self, conversation_id: str) -> Iterator[HeldConversation]:
        check_id(conversation_id)
        wait = min(self.settings.lease_wait, self.settings.turn_timeout)
        with self.log.hold(conversation_id, wait=wait) as lease:
            held: HeldConversation = HeldConversation(
                conversation_id,
                lease,
                self.log,
                self.outlets,
                lambda to: self._say(held, recovery.NOT_SHOWN, to),
            )
            yield held

    def _take(self, held: HeldConversation, journal: Journal, seen: int | None = None) -> Outcome:
        """Runs an input, carries on with it, or gives the result that it has had."""
        earlier = unfinished_turn(held.lease)
        if earlier and journal.input_id and earlier.input_id == journal.input_id:
            journal = replace(earlier, deadline=journal.deadline, is_job=journal.is_job, comes_again=True)
        else:
            self._finish(held, earlier)
            if journal.input_id and (result := held.lease.receipt(journal.input_id)):
                held.deliver(delivery := Delivery.from_json(result), is_job=journal.is_job)
                return Outcome(delivery.replies)
            if seen is not None and self._has_moved_on(held, seen):
                raise ExpiredChoiceError
        try:
            return self._run(held, journal)
        except ErasedError:
            return Outcome([])
        except UnavailableError:
            with suppress(RejoinderError):
                held.suspend(journal)
            raise

    def _has_moved_on(self, held: HeldConversation, seen: int) -> bool:
        end = held.lease.head.position
        if not end - _MOST_SILENT_EVENTS <= seen <= end:
            return True
        since = self.log.read(held.id, seen, end) if seen < end else []
        return any(event["event"] in ("user", "bot", "agent", "restart") for event in since)

    def _finish(self, held: HeldConversation, journal: Journal | None) -> None:
        """Ends a turn whose process died. Past its own deadline, it calls nothing more and apologises."""
        if journal:
            try:
                self._run(held, journal)
            except (InputError, ErasedError):
                self._run(held, replace(journal, job=None))

    def _run(self, held: HeldConversation, journal: Journal) -> Outcome:
        job = journal.job
        if job and job.kind == MESSAGE_JOB:
            return self._hear(held, journal, inbound_of(job))
        if job:
            return self._remind(held, journal, job)
        attempt = self._begin(held, journal)
        journal.align_with([])
        attempt.turn.failure = Failure(None, "The turn was cut short, and cannot be run again.")
        return self._end(attempt)

    def _hear(self, held: HeldConversation, journal: Journal, inbound: Inbound) -> Outcome:
        notes = held.notes
        if held.was_erased:
            check_not_erased(self.log, inbound, was_queued=journal.is_job)
        attempt = self._begin(held, journal)
        turn = attempt.turn
        ownership.check_imported_owner(inbound, notes, turn.tracker, self.outlets)
        if ownership.is_takeover(inbound, notes):
            turn.record([ev.Restarted()])
        text = numbered_choice(inbound.text, turn.tracker) if inbound.numbered_buttons else inbound.text
        channel = inbound.input_channel or inbound.route.channel
        if turn.hear(
            text, channel=channel, metadata=inbound.metadata, message_id=message_id(inbound.input_id)
        ):
            turn.act_until_listening()
        return self._end(attempt, **ownership.notes_for(inbound))

    def _remind(self, held: HeldConversation, journal: Journal, job: Job) -> Outcome:
        if job.payload["route"]:
            journal.route = Route(**job.payload["route"])
        attempt = self._begin(held, journal, output_channel=None if job.payload["route"] else "latest")
        if (reminder := still_wanted(job, attempt.turn.tracker)) is None:
            self._trackers.keep(attempt.loaded, held.lease.head.revision)
            return Outcome([])
        attempt.turn.trigger(
            reminder.intent, checked_entities(reminder.entities), {FIRED_REMINDER: reminder.name}
        )
        attempt.turn.act_until_listening()
        return self._end(attempt)

    def _begin(
        self,
        held: HeldConversation,
        journal: Journal,
        *,
        output_channel: str | None = None,
        is_lent: bool = False,
    ) -> _Attempt:
        started = time.perf_counter()
        model = required(self.models.for_conversation(held.id, held.notes.get("model")))
        loaded = self._trackers.take(held.id, held.lease, model)
        if output_channel:
            route = ownership.route_to(output_channel, held.notes, loaded.tracker)
            journal.route = route if not is_lent or self.outlets.get(route.channel) else ownership.REST
        effects = LiveEffects(model, self._services, journal, held)
        # A caller may go on reading the tracker after the lease has ended, so it gets its own.
        turn = Turn(loaded.tracker.replayed() if is_lent else loaded.tracker, effects, *self._limits)
        effects.replies = turn.replies
        return _Attempt(held, journal, loaded, effects, turn, started)

    def _end(self, attempt: _Attempt, **noted: object) -> Outcome:
        attempt.turn.end()
        attempt.journal.align_with(attempt.turn.replies)
        attempt.turn.record(map(utterance, attempt.journal.unsaid))
        return self._commit(attempt, noted)

    def _commit(self, attempt: _Attempt, noted: Json | None = None) -> Outcome:
        held, journal, turn = attempt.held, attempt.journal, attempt.turn
        if not turn.events:
            return Outcome([], turn)
        route = journal.route if self.outlets.get(journal.route.channel) else None
        notes = held.notes_with(
            model=turn.model.name, failed_call=attempt.effects.failed_call, erased=held.was_erased or None
        ) | (noted or {})
        commit = Commit(
            [event_to_json(event) for event in turn.events],
            notes,
            [reminder_job(held.id, due, route) for due in turn.reminders],
            snapshot=self._trackers.snapshot_if_due(attempt.loaded, turn.model),
        )
        met_secrets = journal.secrets() if journal.secrets else None
        delivery = held.commit(commit, journal, turn.replies, met_secrets)
        if not met_secrets:
            self._trackers.keep(attempt.loaded, held.lease.head.revision)
        outcome = Outcome(
            turn.replies,
            turn,
            time.perf_counter() - attempt.started,
            attempt.effects.llm_usage,
            met_secrets,
        )
        if self.llms:
            self.llms.count(outcome.llm_usage)
        if self._observer:
            self._observer(outcome)
        held.deliver(delivery, is_job=journal.is_job, is_new=not journal.sent)
        return outcome

    def _say(self, held: HeldConversation, name: str, route: Route, key: str | None = None) -> Json:
        """A notice outside any turn, which is logged before it is sent: with a `key`, only once."""
        notice = self._notice(name, held.id, route)
        if held.lease.head.position and not (key and held.lease.receipt(key)):
            receipt = Receipt(key, {"notice": name}) if key else None
            held.lease.append(Commit([event_to_json(notice)], receipt=receipt))
        return reply_of(notice)

    def _notice(self, name: str, conversation_id: str, route: Route) -> ev.BotUttered:
        try:
            model = required(self.models.live())
        except RejoinderError:
            return utterance({"text": recovery.stock_wording(name)})
        return Turn(model.tracker(conversation_id, []), Effects(model, route.channel)).notice(name)
