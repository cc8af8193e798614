"""Names in a test that the model does not have. With a misspelt one, a negative check could never fail."""

import logging
from collections.abc import Collection, Iterator, Sequence

from rejoinder.conversation.names import ACTION_ASK_AFFIRMATION, NOTICES
from rejoinder.evaluation.flow_turns import flows_of
from rejoinder.model.model import Model
from rejoinder.project.e2e.cases import (
    CLOCK_SLOT,
    ActionCheck,
    Case,
    Check,
    ClarificationCheck,
    FlowCheck,
    JudgedCheck,
    MessageCheck,
    SlotCheck,
)
from rejoinder.project.nodes import located, suggestion

logger = logging.getLogger(__name__)


def warn_of_unused_stubs(cases: Sequence[Case], model: Model) -> None:
    stubs = {stub.source: action for case in cases for action, stub in (case.stubs or {}).items()}
    of_turns = (it for case in cases for exchange in case.exchanges for it in exchange.stubs.items())
    stubs |= {each[0].source: action for action, each in of_turns}
    for source, action in stubs.items():
        if unknown := _unknown("custom action", action, model.domain.user_actions):
            logger.warning(located(source, f"This stub is never used. {unknown}"))


def unknown_slot(name: str, model: Model) -> str | None:
    return _unknown("slot", name, [*model.domain.slots_by_name, CLOCK_SLOT])


def unknown_name(check: Check, model: Model) -> str | None:
    return next(filter(None, _faults(check, model)), None)


def _faults(check: Check, model: Model) -> Iterator[str | None]:
    domain, flows = model.domain, flows_of(model)
    match check:
        case MessageCheck(response=str(name)) | JudgedCheck(response=str(name)):
            # An NLG server words responses that the domain lists only as actions.
            listed = [action for action in domain.user_actions if action.startswith("utter_")]
            retrieval = [response.partition("/")[0] for response in domain.responses]
            known = {*domain.responses, *listed, *retrieval, *NOTICES, ACTION_ASK_AFFIRMATION}
            yield _unknown("response", name, known)
        case SlotCheck():
            yield from (unknown_slot(slot.name, model) for slot in check.slots)
        case ActionCheck():
            yield _unknown("action", check.action, domain.action_names_or_texts)
        case FlowCheck():
            yield from (_unknown("flow", flow_id, flows) for flow_id in check.flow_ids)
            if check.step_id and (flow := flows.get(check.flow_ids[0])):
                yield _unknown(f"step in '{flow.id}' called", check.step_id, flow.steps)
        case ClarificationCheck(by_id=True):
            yield from (_unknown("flow", flow_id, flows) for flow_id in check.options)


def _unknown(what: str, name: str, known: Collection[str]) -> str | None:
    return None if name in known else f"The model has no {what} '{name}'.{suggestion(name, sorted(known))}"
