"""The flags and messages with which `store restore` and `store copy` leave out what has been erased."""

import argparse
import logging
from collections.abc import Iterable, Iterator

from rejoinder.jsontext import dumps
from rejoinder.privacy.backup.left_out import Exceptions, LeftOut, Reason

logger = logging.getLogger(__name__)

_ADVICE = {
    Reason.ERASED: "Those erased since were left out. If that was a mistake, add --bring-back ID.",
    Reason.EXPIRED: "Those pruned or past retention were left out. To have them, add --with-expired.",
}


def add_left_out_arguments(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--no-other-erasures",
        action="store_true",
        help="go on without the original store: it erased nobody that the target does not know of",
    )
    parser.add_argument(
        "--bring-back", action="append", default=[], metavar="ID", help="someone who was erased by mistake"
    )
    parser.add_argument(
        "--with-expired", action="store_true", help="also those that were pruned, or are past retention"
    )


def exceptions_in(args: argparse.Namespace) -> Exceptions:
    return Exceptions(frozenset(args.bring_back), args.with_expired)


def pass_on_record(left_out: LeftOut) -> None:
    for conversation_id in left_out.pass_on_record():
        logger.warning(
            "%s holds someone who was erased in the other store. Erase them here too.",
            dumps(conversation_id),
        )


def describe_left_out(outcomes: Iterable[object]) -> Iterator[str]:
    found = set(outcomes)
    return (advice for reason, advice in _ADVICE.items() if reason in found)
