"""`action_trigger_search`: an answer from the documents, or the admission that they hold none."""

import logging

from rejoinder.conversation import names
from rejoinder.conversation.events import Event
from rejoinder.conversation.failures import Failure
from rejoinder.conversation.tracker import Tracker
from rejoinder.errors import FlowError, LlmError
from rejoinder.jsontext import Json
from rejoinder.knowledge import replies
from rejoinder.knowledge.documents import Documents, passages_of
from rejoinder.runtime.actions.builtin import Context, notice
from rejoinder.runtime.replies import utterance

logger = logging.getLogger(__name__)


def search_documents(documents: Documents, tracker: Tracker, context: Context) -> list[Event]:
    found = context.effects.search(tracker)
    reply = _reply(found, documents, tracker, context) if found["passages"] else {}
    record = {key: value for key, value in found.items() if key != "quotation"}
    context.notes[names.SEARCH] = record | {"answered": "text" in reply}
    if "text" in reply:
        return [utterance(reply | {"utter_source": names.SEARCH_POLICY})]
    # What the language model used, or how it failed.
    context.notes.update(reply)
    return _no_answer(tracker, context)


def _reply(found: Json, documents: Documents, tracker: Tracker, context: Context) -> Json:
    """It has `text` if there is an answer."""
    settings, passages, notes = documents.settings, passages_of(found), Json()
    if settings["llm"]:
        from rejoinder.flows.templates import render

        try:
            variables = replies.prompt_variables(passages, tracker, settings, context.effects.began)
            prompt = render(settings["prompt"] or replies.stock_prompt(), variables)
            if answer := context.effects.ask_model(settings["llm"], prompt):
                notes["llm_usage"] = answer["usage"]
                text = replies.worded(answer, found["question"], passages, settings, documents.words)
                return notes | ({"text": text} if text else {})
        except (LlmError, FlowError) as error:
            logger.error("%s The documents are quoted instead.", error)
            notes |= Failure(names.ACTION_TRIGGER_SEARCH, str(error), ended_turn=False).as_metadata()
    if found["quotation"] is None:
        return notes
    return notes | {"text": replies.quoted(found["quotation"], passages[0], settings, documents.words)}


def _no_answer(tracker: Tracker, context: Context) -> list[Event]:
    flows = context.effects.model.flows
    if flows and flows.has_the_turn(tracker):
        from rejoinder.runtime.actions.flows import run_flow_action

        return run_flow_action(names.ACTION_TRIGGER_SEARCH, tracker, context)
    responses = context.domain.responses
    has_only_default = names.NO_ANSWER not in responses and names.UTTER_DEFAULT in responses
    return [notice(names.UTTER_DEFAULT if has_only_default else names.NO_ANSWER, tracker, context, None)]
