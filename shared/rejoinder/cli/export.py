"""`rejoinder export`: publish stored events to the event broker again, under the same ids."""

import argparse
import logging
import math
import uuid
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from rejoinder.cli.stack_flags import add_stack_arguments, named_stack
from rejoinder.cli.store_flags import named_policy, open_existing
from rejoinder.delivery.brokers.configure import broker_from_endpoint
from rejoinder.delivery.messages import Broker, Selection, stored_batches
from rejoinder.errors import InputError, NotFoundError, ProjectError, UnavailableError
from rejoinder.masking.policy import Policy
from rejoinder.privacy.publishing import for_export
from rejoinder.project.endpoints import Endpoint, read_endpoints
from rejoinder.project.files import usual_file
from rejoinder.runtime.ports import ConversationLog

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--endpoints", type=Path, help="names the store and the broker (default: endpoints.yml)"
    )
    parser.add_argument("--table", help="read this DynamoDB table of a deployed stack instead")
    add_stack_arguments(parser, optional=True)
    parser.add_argument("--bus", help="publish to this EventBridge bus instead")
    parser.add_argument(
        "--minimum-timestamp", type=float, default=-math.inf, help="only events from this Unix time on"
    )
    parser.add_argument(
        "--maximum-timestamp", type=float, default=math.inf, help="only events before this Unix time"
    )
    parser.add_argument(
        "--offset-timestamps-by-seconds", type=int, default=0, help="shift the published timestamps"
    )
    parser.add_argument("--conversation-ids", help="only these conversations, separated by commas")


def run(args: argparse.Namespace) -> int:
    selection = Selection(args.minimum_timestamp, args.maximum_timestamp, args.offset_timestamps_by_seconds)
    if not selection.minimum <= selection.maximum:
        raise InputError("--maximum-timestamp must not be earlier than --minimum-timestamp.")
    outputs = stack.outputs if (stack := named_stack(args)) else {}
    endpoints = args.endpoints or usual_file("endpoints") or Path("endpoints.yml")
    policy = named_policy(args)
    broker = _broker(endpoints, args.bus or (None if args.endpoints else outputs.get("Bus")), policy)
    if hasattr(broker, "headers"):
        # By this header, RabbitMQ consumers written for Rasa tell an export from live events.
        broker.headers = {"rasa-export-process-id": uuid.uuid4().hex}
    with closing(broker), closing(open_existing(args.endpoints, outputs.get("Table") or args.table)) as log:
        conversation_ids = _conversation_ids(log, args.conversation_ids)
        count = _publish(log, conversation_ids, selection, broker, policy)
    print(f"Published {count:,} events of {len(conversation_ids):,} conversations.")
    return 0


def _broker(endpoints: Path, bus: str | None, policy: Policy | None) -> Broker:
    entry = (
        Endpoint(type="eventbridge", options={"bus": bus}) if bus else read_endpoints(endpoints).event_broker
    )
    if (broker := broker_from_endpoint(entry, is_masked=policy is not None)) is None:
        raise ProjectError(f"{endpoints} has no 'event_broker', so there is nowhere to export to.")
    return broker


def _conversation_ids(log: ConversationLog, listed: str | None) -> list[str]:
    if not listed:
        if not (stored := list(log.conversation_ids())):
            raise NotFoundError("The tracker store holds no conversations. Check 'tracker_store'.")
        return stored
    # An id may begin with a space, but more often the space just follows a comma.
    asked = [name if log.head(name).position else name.strip() for name in listed.split(",") if name]
    found = {name: bool(log.head(name).position) for name in asked if name}
    if not any(found.values()):
        raise NotFoundError("The tracker store holds none of those conversations.")
    if missing := [name for name in found if not found[name]]:
        logger.warning("The tracker store does not hold: %s", ", ".join(missing))
    return [name for name in found if found[name]]


def _publish(
    log: ConversationLog,
    conversation_ids: list[str],
    selection: Selection,
    broker: Broker,
    policy: Policy | None,
) -> int:
    count = 0
    try:
        for conversation_id in tqdm(conversation_ids, unit=" conversations", disable=None):
            masked = for_export(log, conversation_id, policy)
            for batch in stored_batches(log, conversation_id, selection, masked):
                broker.publish([batch])
                count += len(batch.messages)
    except UnavailableError as error:
        raise UnavailableError(
            f"{error}\nThe export stopped after {count:,} events. Run it again: repeats keep their ids."
        ) from error
    return count
