"""What a conversation's notes keep for masking, so that no turn has to read the history for it."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate

from rejoinder.jsontext import Json
from rejoinder.masking.events import EventMasker
from rejoinder.masking.learning import table
from rejoinder.masking.policy import Policy, Rule
from rejoinder.masking.texts import Cover, Known

# It holds `values`, which is a `Known`, and `due` and `rules` for masking what is stored.
NOTE = "privacy"
FORMAT = 1

_CHARACTERS_FOR_A_RULE = 2000


def note_in(notes: Json) -> Json:
    return table(notes.get(NOTE))


def known_in(notes: Json) -> Known:
    return table(note_in(notes).get("values"))


def latest(known: Known) -> Known:
    """Each rule's newest value, and as many before it as fit."""
    kept = {}
    for key, values in known.items():
        lengths = accumulate(len(value) for value in reversed(values))
        kept[key] = values[-max(1, sum(length <= _CHARACTERS_FOR_A_RULE for length in lengths)) :]
    return kept


def policy_for(policy: Policy | None, notes: Iterable[Json]) -> Policy | None:
    """Without the project's files, a command still masks what the server knew to be sensitive."""
    noted = [it for it in notes if NOTE in it]
    if policy or not noted:
        return policy
    slots = {key: Rule(key) for it in noted for key in known_in(it) if not key.startswith("@")}
    return replace(Policy.of_usual_kinds(), slots=slots)


def masker_for(
    policy: Policy, conversation_id: str, notes: Iterable[Json], cover: Cover = Rule.cover
) -> EventMasker:
    """`notes` are those of every log that the person's words are in: a room has several."""
    masker = EventMasker(policy, cover=cover)
    for known in map(known_in, notes):
        masker.add_known(known)
    add_id(masker, conversation_id)
    return masker


def add_id(masker: EventMasker, conversation_id: str) -> None:
    """A messenger's metadata repeats the phone number that is a person's id."""
    if rule := masker.policy.kind_of_id(conversation_id):
        masker.add(rule, [conversation_id.rpartition(":")[2]])
