"""Logs, metrics and traces, the same in every function."""

import gc
import hashlib
import logging
import os
from typing import TYPE_CHECKING, Any

from aws_lambda_powertools import Logger, Metrics

from rejoinder.jsontext import Json
from rejoinder.lambdas.environment import Handler

if TYPE_CHECKING:
    from rejoinder.runtime.assistant import Outcome

_WARM_GC_THRESHOLD = 10_000

# Named as our package, so that it formats what every module logs.
logger = Logger(service="rejoinder")
logging.getLogger("rejoinder").propagate = False
logging.getLogger().handlers = [logger.registered_handler]
# Without dimensions, each name is billed as one metric.
metrics = Metrics(namespace=f"rejoinder/{os.environ.get('STACK_NAME', '')}")


def observed(handler: Handler) -> Handler:
    cold = True

    def observing(event: Json, context: Any) -> Any:
        nonlocal cold
        logger.clear_state()
        logger.append_keys(function=context.function_name, correlation_id=_inherited_id(event, context))
        if cold:
            metrics.add_metric("ColdStarts", "Count", 1)
        try:
            return handler(event, context)
        finally:
            if cold:
                gc.freeze()
                gc.set_threshold(_WARM_GC_THRESHOLD)
            cold = False
            if metrics.metric_set:
                metrics.flush_metrics()

    if os.environ.get("STACK_TRACE_CALLS") != "true":
        return observing
    from aws_lambda_powertools import Tracer

    # Responses and errors may hold people's words.
    tracer = Tracer(service="rejoinder", patch_modules=["botocore"])
    traced: Handler = tracer.capture_lambda_handler(observing, capture_response=False, capture_error=False)
    return traced


def correlation_id() -> str | None:
    return logger.get_correlation_id()


def note_conversation(conversation_id: str) -> None:
    """An id may be a phone number, so the log has only its digest."""
    logger.append_keys(conversation=hashlib.sha256(conversation_id.encode(errors="replace")).hexdigest()[:16])


def record_turn(outcome: "Outcome") -> None:
    if (turn := outcome.turn) is None:
        return
    milliseconds = round(outcome.seconds * 1000, 1)
    metrics.add_metric("Turns", "Count", 1)
    metrics.add_metric("TurnLatency", "Milliseconds", milliseconds)
    metrics.add_metric("Fallbacks", "Count", int(turn.fell_back))
    metrics.add_metric("ActionFailures", "Count", len(turn.failures))
    for usage in outcome.llm_usage:
        metrics.add_metric("LlmLatency", "Milliseconds", round(usage["seconds"] * 1000))
        metrics.add_metric("LlmFailures", "Count", usage.get("failed", 0))
        metrics.add_metric("LlmPromptTokens", "Count", usage.get("prompt_tokens", 0))
        metrics.add_metric("LlmCompletionTokens", "Count", usage.get("completion_tokens", 0))
    is_local = turn.message is not None and "understood_locally" in turn.message.parse_data
    if turn.model.flows:
        metrics.add_metric("LocalTurns", "Count", int(is_local))
    for search in turn.searches:
        metrics.add_metric("UnansweredQuestions", "Count", int(not search["answered"]))
    note_conversation(turn.tracker.sender_id)
    actions = [step.prediction.action for step in turn.steps]
    logger.info(
        "Turn",
        extra={"model": turn.model.name, "actions": actions, "milliseconds": milliseconds, "local": is_local},
    )


def _inherited_id(event: Json, context: Any) -> str:
    (record, *_) = event.get("Records") or [{}]
    return str(
        event.get("correlation_id")
        or event.get("requestContext", {}).get("requestId")
        or record.get("messageAttributes", {}).get("correlation_id", {}).get("stringValue")
        or context.aws_request_id
    )
