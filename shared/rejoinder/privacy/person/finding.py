"""Searches a whole store for a person, and settles whose the unclear matches are."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from rejoinder.errors import InputError
from rejoinder.masking.kinds import recognise
from rejoinder.privacy.person.examining import CHATS, CONVERSATIONS, ROOMS, Examiner, events_of, passing_over
from rejoinder.privacy.person.matches import CHAT_PREFIX, Findings, Gap, Kind, Match, Whose
from rejoinder.privacy.person.places import Places
from rejoinder.privacy.person.subject import Subject
from rejoinder.rooms.room import RESERVED_ID, log_id, room_behind

MOST_MATCHES = 100
# In a small store, a word that most people say stays under that limit.
_MANY = 10
_BATCH = 64
_MOST_LEADS = 10

Progress = Callable[[Iterable[str]], Iterable[str]]


def find(subject: Subject, places: Places, most: int | None = None, progress: Progress = iter) -> Findings:
    """Refuses a value that matches more than `most` records, besides those that are surely the person's."""
    found, counts = Findings(), Counter[str]()
    for part in _parts(subject, places, progress):
        found.include(part)
        counts.update({value for it in part.matches if it.whose is not Whose.THEIRS for value in it.values})
        _refuse_common(subject, counts, most or MOST_MATCHES)
    total = sum(found.searched[it] for it in (CONVERSATIONS, ROOMS, CHATS))
    _refuse_common(subject, counts, most or max(_MANY, total // 2))
    if places.files is None and found.searched[ROOMS]:
        found.gaps.append(Gap("The rooms' files", "were not reached, since the table is no stack's."))
    _add_namesakes(found, places)
    return found


def settle(found: Findings, places: Places, decide: Callable[[Match], Whose]) -> None:
    """Leaves no match unclear."""
    for match in sorted(found.that_are(Whose.UNCLEAR), key=lambda it: it.kind is Kind.CHAT):
        # An earlier answer may have settled it.
        if match.whose is Whose.UNCLEAR:
            match.whose = decide(match)
            if match.whose is Whose.THEIRS:
                _share_verdicts(found)
    _add_namesakes(found, places)


def leads(subject: Subject, places: Places, found: Findings) -> list[str]:
    """Other addresses and numbers that were typed in the person's own conversations, to search for next."""
    typed: dict[str, str] = {}
    for match in found.that_are(Whose.THEIRS):
        if match.kind in (Kind.CONVERSATION, Kind.ROOM):
            with passing_over(match.id, []):
                for event in events_of(places.log, log_id(match.within) if match.within else match.id):
                    message = event.get("message") or event
                    is_theirs = event.get("event") == "user" or message.get("sent_by_human")
                    text = str(message.get("text")) if is_theirs else ""
                    typed |= {it.key: text[it.start : it.end] for it in recognise(text, ("email", "phone"))}
    return [value for value in typed.values() if not any(subject.hits(value))][:_MOST_LEADS]


def _parts(subject: Subject, places: Places, progress: Progress) -> Iterator[Findings]:
    examiner = Examiner(subject, places)
    with ThreadPoolExecutor(places.readers) as pool:
        ids = iter(progress(_conversation_ids(subject, places)))
        while batch := list(islice(ids, _BATCH)):
            yield from (pool.map if places.readers > 1 else map)(examiner.log, batch)
    for store, lists in places.chats.items():
        yield from (examiner.chat(store, key) for key in lists.keys())  # noqa: SIM118


def _conversation_ids(subject: Subject, places: Places) -> Iterator[str]:
    unlisted = dict.fromkeys(it for it in subject.ids if not RESERVED_ID.fullmatch(it))
    for conversation_id in places.log.conversation_ids():
        unlisted.pop(conversation_id, None)
        yield conversation_id
    # No store lists a conversation whose first turn was cut short.
    yield from unlisted


def _refuse_common(subject: Subject, counts: Counter[str], most: int) -> None:
    for value, count in counts.most_common(1):
        if count > most:
            raise InputError(
                f"'{value}' is in more than {most:,} conversations, so it may not be one person's. "
                "Give a fuller value, or raise --max-matches."
            )


def _share_verdicts(found: Findings) -> None:
    """A sender's conversation, room and chat memory go by one id, and are one person's."""
    senders = {it.id for it in found.that_are(Whose.THEIRS) if it.kind is not Kind.CHAT}
    for match in found.matches:
        if (match.id.removeprefix(CHAT_PREFIX) if match.kind is Kind.CHAT else match.id) in senders:
            match.whose = Whose.THEIRS


def _add_namesakes(found: Findings, places: Places) -> None:
    """What goes by the id of one of the person's conversations is theirs too, whatever it holds."""
    _share_verdicts(found)
    known = {(it.kind, it.id, it.within) for it in found.matches}
    senders = {it.id for it in found.that_are(Whose.THEIRS) if it.kind in (Kind.CONVERSATION, Kind.ROOM)}
    beside = []
    for sender in sorted(it for it in senders if not RESERVED_ID.fullmatch(it)):
        with passing_over(sender, []):
            if room := room_behind(places.log, sender):
                beside.append((Kind.ROOM, sender, room.id))
                beside += [(Kind.CONVERSATION, sender, "")] if places.log.head(sender).position else []
    for store, lists in places.chats.items() if senders else ():
        beside += [
            (Kind.CHAT, CHAT_PREFIX + key, store) for key in sorted(senders.intersection(lists.keys()))
        ]
    found.matches += [Match(it[0], it[1], Whose.THEIRS, it[2]) for it in beside if it not in known]
