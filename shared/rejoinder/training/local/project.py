"""What the local command generator learns from one project: its flows' texts, and what each slot holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from rejoinder.encoder import Floats, unit
from rejoinder.flows.local.profiles import NAMED, SlotProfile
from rejoinder.flows.local.words import Words
from rejoinder.flows.payloads import slots_in
from rejoinder.jsontext import Json
from rejoinder.nlu.features import Featurizer
from rejoinder.project.flows import Flow, Step, with_called
from rejoinder.project.loading import Project
from rejoinder.project.nlu_data import Example

_KINDS_HELD = {"amount": "money", "name": "person"}
# More examples of one flow would cost a turn time, and add little.
_MOST_EXAMPLES = 40
_MOST_KNOWN = 5000


def index_flows(project: Project, words: Words, featurize: Featurizer) -> tuple[Json, Floats]:
    flows = [flow for flow in project.flows.values() if not flow.is_pattern and flow.guard != "false"]
    flows += [it for it in project.flows.values() if it.guard == "false" and not _is_only_a_part(it, project)]
    rows: list[Floats] = []
    starts, owners, topics = [], defaultdict(list), defaultdict(list)
    for number, flow in enumerate(flows):
        starts.append(len(rows))
        own = [flow.readable_name(), *flow.translated_names.values(), flow.description]
        asked = " ".join(it.description for it in flow.steps_of("collect"))
        wishes = [f"{words.requesting} {flow.description}", f"{flow.description}. {asked}"]
        described = [featurize(text).sentence_vectors[0] for text in (*own[:-1], *wishes, own[-1])]
        said = [featurize(_without_values(it)).sentence_vectors[0] for it in _examples_of(flow, project)]
        # A single example matches on its wording, so it counts for less than all of them together.
        rows += [*described[1:], unit(np.sum(described, axis=0)), *(0.8 * vector for vector in said)]
        rows += [unit(np.mean(said, axis=0) + described[-1])] if said else []
        for stem in words.stems(" ".join([_spaced(flow.id), *own])):
            owners[stem].append(number)
        for stem in words.stems(flow.readable_name()):
            topics[stem].append(flow.id)
    informing = [it.id for it in flows if words.informing.search(_opening(it))]
    state = {"ids": [flow.id for flow in flows], "starts": starts, "informing": informing}
    stems = {stem: numbers for stem, numbers in owners.items() if len(numbers) <= 3}
    examples = {
        words.bare(it.text).casefold(): flow.id
        for flow in flows
        for it in project.nlu.examples
        if it.intent == flow.id
    }
    return state | {"stems": stems, "topics": topics, "examples": examples}, np.array(rows, np.float32)


def profile_slots(project: Project, words: Words) -> dict[str, list[Json]]:
    """By flow. Under the empty id are the slots whose own validation may ask for them."""
    known, profiles = _known_values(project), {}
    for flow in project.flows.values():
        steps: dict[str, Step] = {}
        for step in (step for it in with_called(flow, project.flows) for step in it.steps_of("collect")):
            steps.setdefault(step.name, step)
        slots = [_profile(step, flow, project, words) for step in steps.values()]
        shared = Counter(stem for slot in slots for stem in slot.cues)
        topic = words.stems(_spaced(flow.id))
        profiles[flow.id] = [
            replace(
                slot,
                cues=[stem for stem in slot.cues if shared[stem] == 1 and stem not in topic],
                label_stems=[stem for stem in slot.label_stems if shared[stem] == 1] or slot.label_stems[-1:],
                known=known.get(slot.name, []),
            )
            for slot in slots
        ]
    validated = (
        name for name in project.domain.slots_by_name if project.domain.slot_settings(name).get("validation")
    )
    nobody = Flow("", {})
    profiles[""] = [
        _profile(Step("", "collect", it, utter=f"utter_ask_{it}"), nobody, project, words) for it in validated
    ]
    return {flow_id: list(map(asdict, slots)) for flow_id, slots in profiles.items()}


def _profile(step: Step, flow: Flow, project: Project, words: Words) -> SlotProfile:
    settings = project.domain.slot_settings(step.name)
    variations = project.domain.responses.get(step.utter, ())
    question = re.sub(r"\{[^{}]*\}+", "", str(variations[0].get("text", ""))) if variations else ""
    # A question often opens with news or ends with advice, which is about something else.
    question = next(reversed(re.findall(r"[^.!?]*\?", question)), question)
    label = _spaced(step.name.removeprefix(f"{flow.id}_"))
    texts = [label, step.description.partition(". ")[0], question]
    choices = _choices(step.name, settings, variations, words)
    kind = _kind(settings, texts, choices, words)
    roles = (_roles(text, words, is_prose=text is not label) for text in texts)
    is_a_label = kind in ("text", *NAMED) and any(map(words.labelling.search, texts[:2]))
    if is_a_label and kind == "text" and words.stems(" ".join(texts[:2])) & words.stems(_spaced(flow.id)):
        # The name of the very thing that the flow is about.
        kind = "title"
    is_confirmation = kind == "bool" and (step.ask_before_filling or bool(words.confirming.search(label)))
    last = label.rpartition(" ")[2]
    return SlotProfile(
        step.name,
        kind,
        label,
        role=next((found[0] for found in roles if len(found) == 1), None),
        preposition=last if words.small.fullmatch(last) and words.roles["from"].fullmatch(last) else None,
        date_format=_date_format(step.description) if kind == "date" and "holds" not in settings else None,
        cues=sorted(words.stems(" ".join(texts[: 1 if kind == "bool" else 3]))),
        label_stems=[stem for word in label.split() for stem in words.stems(word)],
        unit=words.unit_of(texts) if kind in ("number", "duration") else None,
        choices=choices,
        is_float=settings.get("type") == "float" and "holds" not in settings,
        is_confirmation=is_confirmation,
        is_a_label=is_a_label,
        is_accompanying=kind == "person" and any(map(words.accompanying.search, texts)),
    )


def _roles(text: str, words: Words, *, is_prose: bool) -> list[str]:
    text = words.without_asking(text)
    if is_prose:
        text = words.infinitive.sub("", text)
    return [role for role, pattern in words.roles.items() if pattern.search(text)]


def _date_format(description: str) -> str | None:
    if not (found := re.search(r"\b(DD|MM|YYYY)[/.-](DD|MM)[/.-](DD|YYYY)\b", description, re.IGNORECASE)):
        return None
    return found[0].upper().replace("DD", "%d").replace("MM", "%m").replace("YYYY", "%Y")


def _kind(settings: Json, texts: Sequence[str], choices: list[tuple[object, list[str]]], words: Words) -> str:
    if held := settings.get("holds"):
        return _KINDS_HELD.get(held, str(held))
    if choices:
        return (
            "bool"
            if [words.bare_yes_or_no(str(value)) for value, _ in choices] == [True, False]
            else "choice"
        )
    found = [next((kind for kind, it in words.kinds.items() if it.search(text)), None) for text in texts]
    if settings.get("type") == "float":
        return "money" if next(filter(None, found), None) == "money" else "number"
    first = next(filter(None, found), "text")
    return "city" if first == "place" and "city" in found else first


def _choices(
    slot: str, settings: Json, variations: Sequence[Json], words: Words
) -> list[tuple[object, list[str]]]:
    values = [True, False] if settings.get("type") == "bool" else settings.get("values") or []
    values = sorted(values, key=lambda value: words.bare_yes_or_no(str(value)) is False)
    titles = defaultdict(list)
    for button in (button for variation in variations for button in variation.get("buttons", ())):
        if value := (slots_in(str(button.get("payload"))) or {}).get(slot):
            meaningful = (
                word for word in str(button.get("title")).split() if not words.small.fullmatch(word)
            )
            titles[value.casefold()].append(" ".join(meaningful))
    return [(value, [_spaced(str(value)), *titles[str(value).casefold()]]) for value in values]


def _known_values(project: Project) -> dict[str, list[str]]:
    """An entity or a lookup speaks for the slot of its name, and for those that map it."""
    seen: defaultdict[str, list[str]] = defaultdict(
        list, {name: list(it) for name, it in project.nlu.lookups.items()}
    )
    for example in project.nlu.examples:
        for marked in example.entities:
            seen[marked.entity].append(example.text[marked.start : marked.end])
    known = {}
    for slot in project.domain.slots:
        entities = {slot.name, *(mapping["entity"] for mapping in slot.mappings if mapping.get("entity"))}
        known[slot.name] = sorted({it.casefold() for entity in entities for it in seen[entity]})[:_MOST_KNOWN]
    return known


def _examples_of(flow: Flow, project: Project) -> list[Example]:
    """Those of an intent that triggers the flow, or has its id."""
    examples = [it for it in project.nlu.examples if it.intent == flow.id or it.intent in flow.triggers]
    return examples[:: len(examples) // _MOST_EXAMPLES + 1]


def _without_values(example: Example) -> str:
    text = example.text
    for marked in sorted(example.entities, key=lambda marked: -marked.start):
        text = text[: marked.start] + text[marked.end :]
    return text.encode(errors="replace").decode()


def _is_only_a_part(flow: Flow, project: Project) -> bool:
    steps = (step for other in project.flows.values() for step in other.steps.values())
    return flow.is_pattern or any(step.kind in ("call", "link") and step.name == flow.id for step in steps)


def _opening(flow: Flow) -> str:
    return " ".join([_spaced(flow.id), flow.name, *flow.description.split()[:5]])


def _spaced(name: str) -> str:
    return re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()
