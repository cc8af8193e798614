"""`rejoinder replay`."""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rejoinder import jsontext
from rejoinder.cli.flags import add_model, model_name
from rejoinder.cli.store_flags import add_source_arguments, histories, open_store, policy_of, printable
from rejoinder.conversation.commands import commands_of
from rejoinder.conversation.events import event_to_json
from rejoinder.errors import ModelError
from rejoinder.evaluation.explanation import StoredTurn
from rejoinder.evaluation.flow_turns import command_text
from rejoinder.evaluation.replay import meaning, replay
from rejoinder.jsontext import Json
from rejoinder.masking.events import EventMasker
from rejoinder.model.model import load_model
from rejoinder.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_source_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object for each changed turn")
    parser.add_argument(
        "--fail-on-changes", action="store_true", help="exit with 1 if any answer would change"
    )


def run(args: argparse.Namespace) -> int:
    model, counts = load_model(Path(model_name(args))), Counter[str]()
    if not model.can_answer:
        raise ModelError(f"{model.name} has no dialogue part, so it cannot answer.")
    max_predictions = Settings.load().max_predictions
    with open_store(args) as store:
        for conversation_id, events in histories(store.log, args):
            counts["conversations"] += 1
            policy = policy_of(store, conversation_id)
            masker = policy and EventMasker(policy).learn(map(event_to_json, events))
            for stored, new in replay(conversation_id, events, model, max_predictions):
                was, now = (_outline(turn, model.flows is not None) for turn in (stored, new))
                counts["turns"] += 1
                if was != now:
                    is_same_answer = (stored.actions, stored.texts) == (new.actions, new.texts)
                    counts["readings" if is_same_answer else "answers"] += 1
                    change = {
                        "sender_id": conversation_id,
                        "position": stored.position,
                        "text": stored.message.text,
                    }
                    change |= {"was": was, "now": now}
                    change = _masked(change, masker) if masker else change
                    print(jsontext.dumps(change) if args.json else "\n".join(map(printable, _lines(change))))
    if not args.json:
        print(
            f"{counts['answers']} of {counts['turns']} turns in {counts['conversations']} conversations "
            f"would be answered differently. {counts['readings']} more would be understood differently, "
            "with the same answer."
        )
    return int(args.fail_on_changes and counts["answers"] > 0)


def _masked(change: Json, masker: EventMasker) -> Json:
    said = {
        side: {
            part: it if part in ("intent", "actions") else masker.value(it)
            for part, it in change[side].items()
        }
        for side in ("was", "now")
    }
    sender = masker.policy.public_id(change["sender_id"])
    return change | said | {"sender_id": sender, "text": masker.value(change["text"])}


def _outline(turn: StoredTurn, has_flows: bool) -> Json:
    intent, entities = meaning(turn.message)
    commands = {"commands": list(map(command_text, commands_of(turn.message)))} if has_flows else {}
    return {
        "intent": [intent],
        "entities": entities,
        **commands,
        "actions": turn.actions,
        "replies": turn.texts,
    }


def _lines(change: Json) -> Iterator[str]:
    yield f"{change['sender_id']}, event {change['position']}: {change['text']}"
    for part, was in change["was"].items():
        if was != (now := change["now"][part]):
            yield f"  {part:<9}was  {' | '.join(map(str, was)) or '(none)'}"
            yield f"  {'':<9}now  {' | '.join(map(str, now)) or '(none)'}"
    yield ""
