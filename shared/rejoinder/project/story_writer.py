"""Writes stories and rules as YAML, and turns a conversation into a story."""

from collections.abc import Iterable, Mapping, Sequence

from rejoinder.conversation import names
from rejoinder.conversation.applied import Frame, advance
from rejoinder.conversation.events import (
    ActionExecuted,
    ActiveLoop,
    ConversationPaused,
    ConversationResumed,
    Event,
    Restarted,
    SessionStarted,
    SlotSet,
    UserUttered,
)
from rejoinder.conversation.failures import failure_of
from rejoinder.errors import Source
from rejoinder.jsontext import Json
from rejoinder.project.documents import FORMAT_VERSION
from rejoinder.project.entity_marks import annotate, parse_annotated
from rejoinder.project.stories import (
    ActionStep,
    CheckpointStep,
    LoopStep,
    Rule,
    SlotStep,
    Step,
    Story,
    UserStep,
)
from rejoinder.project.yaml_io import Block, Quoted, dump_yaml

_IMPLIED_ACTIONS = (
    names.ACTION_LISTEN,
    names.ACTION_SESSION_START,
    names.ACTION_UNLIKELY_INTENT,
    names.ACTION_RUN_REJECTIONS,
)


def story_from_events(name: str, events: Iterable[Event]) -> Story:
    """A story cannot take a turn back, so whatever was undone, as by a fallback, is left out."""
    steps: list[Step] = []
    for event in _not_undone(events):
        if isinstance(event, UserUttered):
            steps.append(_user_step(event))
        elif isinstance(event, ActionExecuted) and event.action_name not in _IMPLIED_ACTIONS:
            steps.append(ActionStep(event.action_name, event.action_text))
        elif isinstance(event, SlotSet):
            steps.append(SlotStep(event.key, event.value))
        elif isinstance(event, ActiveLoop):
            steps.append(LoopStep(event.name))
    return Story(name, steps)


def before_a_broken_turn(events: Sequence[Event], max_predictions: int) -> Sequence[Event]:
    """The events before the first turn that no story can tell, or else all of them.

    Such a turn failed and was not taken back, was stopped for looping, or went unanswered during a pause.
    Every later turn was predicted from it, so those cannot be told either.
    """
    turns: list[list[Event]] = []
    for event in _not_undone(events):
        if isinstance(event, UserUttered):
            turns.append([])
        if turns:
            turns[-1].append(event)
    is_paused = False
    for turn in turns:
        if is_paused or _has_failed(turn) or _was_stopped(turn, max_predictions):
            return events[: next(at for at, event in enumerate(events) if event is turn[0])]
        switches = [it for it in turn if isinstance(it, ConversationPaused | ConversationResumed)]
        is_paused = switches[-1:] == [ConversationPaused()]
    return events


def _has_failed(turn: Sequence[Event]) -> bool:
    """A flow apologises by a pattern, whose steps are told like any others."""
    failures = (failure_of(event) for event in turn if "active_flow" not in event.metadata)
    return any(failure and failure.ended_turn for failure in failures)


def _was_stopped(turn: Sequence[Event], max_predictions: int) -> bool:
    """Flows have a far higher limit of their own."""
    actions = [it for it in turn if isinstance(it, ActionExecuted) and it.policy != names.FLOW_POLICY]
    return sum(it.action_name not in names.WAITING_ACTIONS for it in actions) >= max_predictions


def _not_undone(events: Iterable[Event]) -> list[Event]:
    top = Frame()
    for event in events:
        top = top if isinstance(event, SessionStarted | Restarted) else advance(top, event, ())
    return [event for event, _ in top.downwards()][::-1]


def _user_step(message: UserUttered) -> UserStep:
    """A test reads the words again, so they are kept only if they will always mean what they did."""
    if message.use_text_for_featurization:
        return UserStep(None, message.text, message.entities)
    intent = message.intent.get("full_retrieval_intent_name") or message.intent_name
    text = message.text or ""
    is_lasting = not message.is_external and (text.startswith("/") or _can_be_marked(text, message.entities))
    return UserStep(intent, message.text if is_lasting or not intent else None, message.entities)


def _can_be_marked(text: str, entities: Sequence[Json]) -> bool:
    """A time depends on the day on which it is read, and a mark holds no span or amount with a unit."""
    if any(it.get("entity") == "time" or isinstance(it.get("value"), dict | list) for it in entities):
        return False
    return not entities or len(parse_annotated(annotate(text, entities), Source())[1]) == len(entities)


def stories_to_yaml(stories: Sequence[Story | Rule], *, test: bool, appendable: bool = False) -> str:
    """Test stories carry what the user wrote. `appendable` gives the bare list, to continue a file."""
    sections: Mapping[str, list[Json]] = {
        "stories": [_story(story, test) for story in stories if isinstance(story, Story)],
        "rules": [_rule(rule) for rule in stories if isinstance(rule, Rule)],
    }
    if appendable:
        return dump_yaml(sections["stories"])
    return dump_yaml(
        {"version": Quoted(FORMAT_VERSION)} | {key: items for key, items in sections.items() if items}
    )


def block_as_json(block: Story | Rule) -> Json:
    return _rule(block) if isinstance(block, Rule) else _story(block, False)


def _story(story: Story, test: bool) -> Json:
    return {"story": story.name, "steps": _steps(story.steps, test)}


def _rule(rule: Rule) -> Json:
    written: Json = {"rule": rule.name}
    if rule.conversation_start:
        written["conversation_start"] = True
    if rule.conditions:
        written["condition"] = _steps(rule.conditions, False)
    written["steps"] = _steps(rule.steps, False)
    return written if rule.wait_for_user_input else written | {"wait_for_user_input": False}


def _steps(steps: Sequence[Step], test: bool) -> list[Json]:
    return [written for step in steps if (written := step_as_json(step, test=test))]


def step_as_json(step: Step, *, test: bool) -> Json:
    if isinstance(step, UserStep):
        return _user(step, test)
    if isinstance(step, ActionStep):
        return {"action": step.name} if step.name else {"bot": step.text}
    if isinstance(step, SlotStep):
        return {"slot_was_set": [{step.name: step.value} if step.has_value else step.name]}
    if isinstance(step, LoopStep):
        return {"active_loop": step.name}
    if isinstance(step, CheckpointStep):
        slots = [{name: value} for name, value in step.conditions.items()]
        return {"checkpoint": step.name} | ({"slot_was_set": slots} if slots else {})
    return {"or": [written for choice in step.alternatives for written in _steps(choice, test)]}


def _user(step: UserStep, test: bool) -> Json:
    written: Json = {"intent": step.intent} if step.intent else {}
    if step.text and (test or not step.intent):
        written["user"] = Block(annotate(step.text, step.entities))
    elif step.intent and step.entities:
        written["entities"] = [_entity(entity) for entity in step.entities]
    return written


def _entity(entity: Json) -> str | Json:
    name = str(entity.get("entity"))
    labels = {key: entity[key] for key in ("role", "group") if entity.get(key)}
    return {name: entity.get("value")} | labels if labels or entity.get("value", "") != "" else name
