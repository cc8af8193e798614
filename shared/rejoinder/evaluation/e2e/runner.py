"""Plays test cases against a model. Each is a new conversation, which exists only in memory."""

import secrets
import time
from collections.abc import Iterator, Sequence
from functools import partial

from rejoinder.conversation import events as ev
from rejoinder.conversation.events import Event
from rejoinder.conversation.failures import failure_of
from rejoinder.conversation.names import WAITING_ACTIONS
from rejoinder.conversation.state import Slot
from rejoinder.conversation.tracker import Tracker
from rejoinder.errors import ModelError, RejoinderError
from rejoinder.evaluation.e2e.checking import verdicts
from rejoinder.evaluation.e2e.effects import CHANNEL, StubbedEffects, is_validator
from rejoinder.evaluation.e2e.judge import Judge
from rejoinder.evaluation.e2e.matching import says
from rejoinder.evaluation.e2e.names import unknown_slot, warn_of_unused_stubs
from rejoinder.evaluation.e2e.results import Result, Verdict
from rejoinder.flows import frames
from rejoinder.model.model import Model
from rejoinder.project.e2e.cases import CLOCK_SLOT, Case, Exchange, FlowCheck, JudgedCheck, MessageCheck
from rejoinder.project.endpoints import Endpoints
from rejoinder.runtime.actions.server import open_action_server
from rejoinder.runtime.live import Services
from rejoinder.runtime.llms import Llms
from rejoinder.runtime.nlg import open_nlg
from rejoinder.runtime.recovery import INTERNAL_ERROR
from rejoinder.runtime.retrievers import Retrievers
from rejoinder.runtime.turn import Turn
from rejoinder.settings import Settings


def run_cases(
    cases: Sequence[Case], model: Model, endpoints: Endpoints, settings: Settings
) -> Iterator[Result]:
    """Of the endpoints, the stores of conversations and the broker are not used."""
    if not model.can_answer:
        raise ModelError(f"{model.name} only understands messages. Train the whole with `rejoinder train`.")
    warn_of_unused_stubs(cases, model)
    llms = Llms(endpoints, settings, lambda: None)
    llms.check(model)
    (retrievers := Retrievers(endpoints, settings, lambda: None)).of(model)
    # Before any turn, so that a fault in a judge's settings does not end a long run halfway.
    judges = [_judge_of(case, llms) for case in cases]
    # Tests that stub everything must run where the actions' own libraries are not installed.
    runs_actions = any(case.stubs is None for case in cases) or any(
        map(is_validator, model.domain.user_actions)
    )
    actions = open_action_server(endpoints.action_endpoint, settings) if runs_actions else None
    services = Services(
        settings,
        actions,
        open_nlg(endpoints.nlg, settings),
        llms,
        retrievers=retrievers,
        privacy=endpoints.privacy,
    )
    for case, judge in zip(cases, judges, strict=True):
        result, started = Result(case), time.perf_counter()
        for verdict in _play(result, model, services, judge):
            result.verdicts.append(verdict)
            if verdict.outcome == "failed":
                break
        result.seconds = time.perf_counter() - started
        yield result


def _judge_of(case: Case, llms: Llms) -> Judge | None:
    is_needed = any(isinstance(check, JudgedCheck) for it in case.exchanges for check in it.checks)
    return Judge(case.judge, llms.client) if is_needed and case.judge and llms.client else None


def _play(result: Result, model: Model, services: Services, judge: Judge | None) -> Iterator[Verdict]:
    case = result.case
    for slot in case.slots:
        if unknown := unknown_slot(slot.name, model):
            yield Verdict("failed", slot.source, note=f"This fixture cannot be set. {unknown}")
    # An action server may keep things by conversation, so no two runs share one.
    tracker = model.tracker(f"e2e-{secrets.token_hex(8)}", [])
    if case.clock is not None:
        tracker.slots = {CLOCK_SLOT: Slot(CLOCK_SLOT), **model.domain.slots_by_name}
    for exchange in case.exchanges:
        events, fault = _turn(case, exchange, tracker, model, services)
        result.turns.append((exchange, events))
        if fault:
            yield Verdict("failed", exchange.source, note=f"The turn failed: {fault}")
        yield from verdicts(exchange, events, model, judge)


def _turn(
    case: Case, exchange: Exchange, tracker: Tracker, model: Model, services: Services
) -> tuple[list[Event], str | None]:
    """Its events, and what went wrong in it that the test does not expect."""
    messages = [check for check in exchange.checks if isinstance(check, MessageCheck)]
    # A forbidden wording comes first: if the assistant can say it, the test must show that.
    sought = [partial(says, check) for check in sorted(messages, key=lambda check: not check.is_negative)]
    results = None if case.stubs is None else {action: stub.result for action, stub in case.stubs.items()}
    in_order = {action: [stub.result for stub in each] for action, each in exchange.stubs.items()}
    effects = StubbedEffects(model, services, results, case.clock, sought, in_order)
    turn = Turn(tracker, effects, services.settings.max_predictions, services.settings.max_flow_predictions)
    try:
        if exchange.text is None:
            # As on a channel, the session starts with the first message's metadata.
            turn.start_session_if_due(case.exchanges[:2][-1].metadata)
            turn.end()
            turn.record(ev.SlotSet(slot.name, slot.value) for slot in case.slots)
        else:
            if turn.hear(exchange.text, channel=CHANNEL, metadata=exchange.metadata):
                turn.act_until_listening()
            turn.end()
    except RejoinderError as error:
        return turn.events, str(error)
    causes = [failure.cause for failure in map(failure_of, turn.events) if failure]
    if causes and (effects.unstubbed or not _expects_failure(exchange)):
        return turn.events, " ".join(causes)
    if turn.message and not causes and not _is_waiting(tracker):
        return turn.events, "The assistant kept acting, and was stopped. A rule or story may be looping."
    return turn.events, None


def _expects_failure(exchange: Exchange) -> bool:
    return any(
        (isinstance(check, MessageCheck) and check.response == INTERNAL_ERROR and not check.is_negative)
        or (isinstance(check, FlowCheck) and check.needs_all and frames.INTERNAL_ERROR in check.flow_ids)
        for check in exchange.checks
    )


def _is_waiting(tracker: Tracker) -> bool:
    return tracker.is_paused() or tracker.latest_action_name in WAITING_ACTIONS
