"""`rejoinder conversations list | show | unsure | unanswered`."""

import argparse
import textwrap
from collections import Counter, defaultdict

from rejoinder.cli.store_flags import (
    active_within,
    add_source_arguments,
    histories,
    open_store,
    policy_of,
    printable,
)
from rejoinder.conversation import events as ev
from rejoinder.conversation import names
from rejoinder.conversation.commands import REFUSED, commands_of
from rejoinder.conversation.failures import failure_of
from rejoinder.conversation.searches import search_of
from rejoinder.errors import NotFoundError
from rejoinder.evaluation.explanation import StoredTurn, stored_turns
from rejoinder.evaluation.flow_turns import command_text
from rejoinder.evaluation.made_up import with_made_up_values
from rejoinder.evaluation.replay import meaning
from rejoinder.insights.rows import moment_of
from rejoinder.jsontext import Json
from rejoinder.masking.stand_ins import with_samples
from rejoinder.project.entity_marks import annotate
from rejoinder.project.flows import PATTERN_PREFIX
from rejoinder.project.yaml_io import Block, dump_yaml
from rejoinder.rooms.room import Room, log_id, room_behind
from rejoinder.runtime.trackers import read_events
from rejoinder.storage.log import Log


def add_arguments(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(required=True, metavar="{list,show,unsure,unanswered}")
    listing = verbs.add_parser("list", help="List every conversation, the most recent first.")
    listing.set_defaults(verb=_list)
    add_source_arguments(listing)
    showing = verbs.add_parser("show", help="Show one conversation, turn by turn.")
    showing.set_defaults(verb=_show)
    showing.add_argument("id")
    add_source_arguments(showing, many=False)
    unsure = verbs.add_parser(
        "unsure", help="Print the messages that fell back or were unsure, as training data."
    )
    unsure.set_defaults(verb=_unsure)
    unsure.add_argument(
        "--below", type=float, default=0.7, help="the confidence that counts as sure (default: 0.7)"
    )
    add_source_arguments(unsure)
    unanswered = verbs.add_parser("unanswered", help="List the questions that the documents did not answer.")
    unanswered.set_defaults(verb=_unanswered)
    add_source_arguments(unanswered)


def _list(args: argparse.Namespace) -> None:
    with open_store(args) as (log, *_):
        found = sorted(active_within(log, args.days), key=lambda activity: -activity.last_time)
    print(f"{'Last active (UTC)':<19}  {'Events':>7}  Id")
    for conversation_id, events, timestamp in found[: args.limit]:
        print(f"{_moment(timestamp)}  {events:>7}  {printable(conversation_id)}")


def _show(args: argparse.Namespace) -> None:
    with open_store(args) as (log, *_):
        room = room_behind(log, args.id)
        events = read_events(log, args.id) if not (room and args.id == log_id(room.id)) else []
        lines = [(event.timestamp, line) for event in events if (line := _line(event))]
        lines += _lines_of_room(log, room) if room else []
    if not (events or room):
        raise NotFoundError(
            "There is no conversation with that id. `rejoinder conversations list` shows them."
        )
    for timestamp, line in lines:
        print(f"{_moment(timestamp)}  {printable(line)}")


def _lines_of_room(log: Log, room: Room) -> list[tuple[float, str]]:
    people = {one.id: one.name for one in room.participants}
    messages = ((event["timestamp"], event.get("message") or {}) for event in log.read(log_id(room.id)))
    return [
        (at, f"{people.get(it.get('sender_id', ''), 'room')}: {it['text']}")
        for at, it in messages
        if it.get("text")
    ]


def _line(event: ev.Event) -> str | None:
    if search := search_of(event):
        outcome = "answered" if search.get("answered") else "not answered"
        return f"      search: {outcome}   [{_nearest(search) or 'no passage'}]"
    match event:
        case ev.UserUttered():
            intent, entities = meaning(event)
            commands = [command_text(it) for it in commands_of(event)]
            commands += [f"refused: {command_text(it)}" for it in commands_of(event, REFUSED)]
            guess = [f"{intent} {event.intent.get('confidence') or 1:.0%}"] if intent or not commands else []
            understanding = ", ".join([*guess, *entities, *commands])
            return f"user: {event.text}   [{understanding}]"
        case ev.BotUttered() | ev.AgentUttered():
            cause = f"   [{failure.cause}]" if (failure := failure_of(event)) else ""
            return f"{event.type_name}:  {event.text or '(no text)'}{cause}"
        case ev.ActionExecuted(action_name="action_listen") | ev.DefinePrevUserUtteredFeaturization():
            return None
        case ev.DialogueStackUpdated() | ev.ActionExecuted(action_name=names.ACTION_RUN_REJECTIONS):
            return None
        case _ if flow := getattr(event, "flow_id", None):
            return None if flow.startswith(PATTERN_PREFIX) else f"      {event.type_name} {flow}"
        case ev.SlotSet():
            return f"      slot {event.key} = {event.value!r}"
    return f"      {event.type_name} {event.as_dict().get('name') or ''}".rstrip()


def _unanswered(args: argparse.Namespace) -> None:
    times: Counter[str] = Counter()
    nearest = {}
    with open_store(args) as store:
        for sender, stored in histories(store.log, args):
            # Whoever mends the documents pastes these into them.
            events = with_made_up_values(sender, stored, policy_of(store, sender)).events
            for search in filter(None, map(search_of, events)):
                if not search.get("answered"):
                    earlier = f" (after: {search['context']})" if search.get("context") else ""
                    question = " ".join(f"{search['question']}{earlier}".lower().split()).rstrip("?!. ")
                    times[question] += 1
                    nearest[question] = _nearest(search)
    print("Times  Question   [the nearest passage]" if times else "No question has gone unanswered.")
    for question, count in times.most_common():
        print(printable(f"{count:>5}  {question}   [{nearest[question] or 'none'}]"))


def _nearest(search: Json) -> str:
    first: Json = next(iter(search["passages"]), {})
    return ", ".join(
        str(it) for it in (first.get("source"), first.get("question") or first.get("heading")) if it
    )


def _unsure(args: argparse.Namespace) -> None:
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    with open_store(args) as store:
        for sender, stored in histories(store.log, args):
            events, emptied, _ = with_made_up_values(sender, stored, policy_of(store, sender))
            for turn in stored_turns(events):
                if turn.position not in emptied and _was_unsure(turn, args.below):
                    groups[_best_guess(turn.message)][with_samples(_as_example(turn.message))] += 1
    print("# By the model's best guess, the most frequent first. Correct the groups before you paste them.")
    print('version: "3.1"\nnlu:' + ("" if groups else " []"))
    for guess, examples in sorted(groups.items(), key=lambda group: -group[1].total()):
        lines = Block("".join(f"- {example}\n" for example, _ in examples.most_common()))
        print(f"  # Times said: {examples.total()}")
        print(textwrap.indent(dump_yaml([{"intent": guess, "examples": lines}]), "  "), end="")


def _was_unsure(turn: StoredTurn, below: float) -> bool:
    message = turn.message
    if message.is_external or not (message.text or "").strip() or str(message.text).startswith("/"):
        return False
    commands = commands_of(message)
    if commands and (message.intent_name is None or "llm_usage" in message.parse_data):
        # No intent decided this turn.
        return any(it.get("command") in ("cannot handle", "clarify") for it in commands)
    fell_back = message.intent_name == names.INTENT_FALLBACK or names.ACTION_DEFAULT_FALLBACK in turn.actions
    return fell_back or (message.intent.get("confidence") or 0) < below


def _best_guess(message: ev.UserUttered) -> str:
    guesses = [
        meaning(message)[0],
        *(intent.get("name") for intent in message.parse_data.get("intent_ranking") or ()),
    ]
    return next((name for name in guesses if name and name != names.INTENT_FALLBACK), "out_of_scope")


def _as_example(message: ev.UserUttered) -> str:
    """Only a trained extractor's entities are marked, since the others need no examples."""
    learned: list[Json] = [
        entity for entity in message.entities if "confidence_entity" in entity and "end" in entity
    ]
    text = "".join(letter if letter.isprintable() else " " for letter in message.text or "")
    return annotate(text, learned).strip()


def _moment(timestamp: float) -> str:
    return f"{moment_of(timestamp):%Y-%m-%d %H:%M:%S}"
