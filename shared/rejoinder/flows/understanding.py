"""From a message to checked commands: who gets it, and which of buttons, intents and a model speak for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast, get_args

from rejoinder.conversation import events as ev
from rejoinder.conversation.commands import COMMANDS, DESTINATION, REFUSED
from rejoinder.conversation.names import INTENT_FALLBACK, ROUTE_SLOT
from rejoinder.errors import LlmError
from rejoinder.flows import commands as cm
from rejoinder.flows import generator
from rejoinder.flows.checking import CheckedCommands, check_commands
from rejoinder.flows.commands import Command, Origin, commands_from_json
from rejoinder.flows.corrections import unless_repeated
from rejoinder.flows.draft import Draft
from rejoinder.flows.frames import CONTINUE
from rejoinder.flows.generator import Ask, Destination
from rejoinder.flows.intents import commands_of_intent
from rejoinder.flows.payloads import offered_buttons, slots_in
from rejoinder.flows.repair import changed_tasks, drop_changed_flows
from rejoinder.jsontext import Json

if TYPE_CHECKING:
    from rejoinder.flows.local.generator import LocalGenerator
    from rejoinder.flows.local.heard import Guess

# In a message's parse data, when the local generator gave its commands.
LOCAL = "understood_locally"

_TOO_LONG, _EMPTY = "rasa_internal_error_user_input_too_long", "rasa_internal_error_user_input_empty"
_BEGINNINGS = (cm.StartFlow, cm.Restart, cm.StartSession)


@dataclass
class Understanding:
    """What a message asks for."""

    commands: list[Command]
    # To be added to the message's parse data.
    notes: Json
    # Why the language model gave no answer.
    failure: str | None = None

    @property
    def is_an_error(self) -> bool:
        return any(isinstance(command, cm.Error) for command in self.commands)


class CommandReader:
    """Reads one message, which is not yet in the tracker.

    Commands that the parse data holds already stand in for the language model. That is how the API gives
    its own, and how a stored turn is replayed.
    """

    def __init__(
        self, message: ev.UserUttered, scene: Draft, ask: Ask, now: float, *, is_trusted: bool
    ) -> None:
        self._message, self._scene, self._ask, self._now = message, scene, ask, now
        scene.message, scene.now = message, now
        self._text, self._is_trusted = message.text or "", is_trusted or message.is_external
        stored = (message.parse_data.get(key) or [] for key in (COMMANDS, REFUSED))
        self._given = [command for documents in stored for command in commands_from_json(documents)]
        self._notes: Json = {}
        self._failure: str | None = None

    def read(self) -> Understanding:
        has_changed = bool(changed_tasks(self._scene))
        if has_lost_place := has_changed and not drop_changed_flows(self._scene):
            self._scene.dismiss(self._scene.waiting_patterns)
        direct = self._without_a_model()
        routing, is_for_flows = self._route(direct)
        verdict = self._verdict(direct) if is_for_flows else CheckedCommands()
        accepted = [unless_repeated(command, self._scene) for command in verdict.accepted]
        if has_lost_place:
            # The message may answer a question that is gone, so it counts only if it makes a fresh start.
            is_fresh = any(isinstance(command, _BEGINNINGS) for command in accepted)
            accepted = [it for it in accepted if is_fresh and isinstance(it, (*_BEGINNINGS, cm.SetSlot))]
        if has_changed:
            # What is not understood may have been meant for the flow that has stopped.
            kept = [it for it in accepted if not isinstance(it, cm.CannotHandle)]
            accepted = [cm.CodeChange(origin=Origin.ENGINE), *kept]
        elif self._is_left_to_stories(accepted):
            accepted = []
        commands = [*routing, *accepted]
        refused = [command.as_json() | {"because": reason} for command, reason in verdict.refused]
        notes = {COMMANDS: [command.as_json() for command in commands], REFUSED: refused}
        return Understanding(commands, self._notes | notes, self._failure)

    @property
    def _is_payload(self) -> bool:
        is_intent = self._text.startswith("/") and self._text[1:].lstrip().startswith(
            self._message.intent_name or "/"
        )
        return is_intent or self._message.is_external or slots_in(self._text) is not None

    def _without_a_model(self) -> list[Command]:
        if given := [command for command in self._given if command.origin is Origin.API]:
            return given
        if self._is_payload:
            return self._of_payload()
        return (
            commands_of_intent(self._message, self._scene, Origin.NLU) if self._scene.trained.uses_nlu else []
        )

    def _of_payload(self) -> list[Command]:
        offered = [button["payload"].strip() for button in offered_buttons(self._scene.tracker)]
        typed = Origin.API if self._is_trusted else Origin.PAYLOAD
        if (slots := slots_in(self._text)) is None:
            origin = Origin.BUTTON if self._text in offered else typed
            return commands_of_intent(self._message, self._scene, origin)
        pairs = [pair for payload in offered for pair in (slots_in(payload) or {}).items()]
        return [cm.SetSlot(*pair, origin=Origin.BUTTON if pair in pairs else typed) for pair in slots.items()]

    def _verdict(self, direct: Sequence[Command]) -> CheckedCommands:
        scene = self._scene
        if self._is_payload or any(command.origin is Origin.API for command in direct):
            return self._without_early_answers(direct)
        if not self._text:
            return check_commands([cm.Error(_EMPTY, origin=Origin.ENGINE)], scene)
        alone = check_commands(direct, scene)
        is_settled = self._is_settled(alone.accepted) and (scene.trained.generator or {}).get(
            "minimize_num_calls"
        )
        if is_settled or (proposed := self._of_generator()) is None:
            pressed = self._of_button_title()
            return check_commands(pressed, scene) if pressed else alone
        # Where the two disagree, intents and entities win.
        filled = {it.name for it in alone.accepted if isinstance(it, cm.SetSlot)}
        has_started = any(isinstance(it, cm.StartFlow) for it in alone.accepted)
        agreeing = [
            command
            for command in proposed
            if not (isinstance(command, cm.SetSlot) and command.name in filled)
            and not (isinstance(command, cm.StartFlow) and has_started)
        ]
        return check_commands([*direct, *agreeing], scene)

    def _without_early_answers(self, direct: Sequence[Command]) -> CheckedCommands:
        """An old button does not say which wording it stood under, so it confirms no more than an entity."""
        scene = self._scene
        verdict = check_commands(direct, scene)
        typed = [it for it in verdict.accepted if isinstance(it, cm.SetSlot) and it.origin is Origin.PAYLOAD]
        as_entities = check_commands([replace(it, origin=Origin.NLU) for it in typed], scene)
        early = {it.name: reason for it, reason in as_entities.refused if isinstance(it, cm.SetSlot)}
        if not early:
            return verdict
        rest = [it for it in direct if not (isinstance(it, cm.SetSlot) and it.name in early)]
        if not rest and scene.topmost(CONTINUE) and (task := scene.task) and task.open_question in early:
            # It does show that the user wants to go back, where the question is put again.
            rest = [cm.StartFlow(task.flow_id, origin=Origin.ENGINE)]
        verdict = check_commands(rest, scene)
        verdict.refused += [(it, early[it.name]) for it in typed if it.name in early]
        return verdict

    def _is_settled(self, commands: Sequence[Command]) -> bool:
        question = self._scene.question
        return any(
            isinstance(it, _BEGINNINGS)
            or (isinstance(it, cm.SetSlot) and question is not None and it.name == question.slot)
            for it in commands
        )

    def _of_generator(self) -> list[Command] | None:
        """The language model's commands, unless it is off, has failed or is not needed."""
        local, settings = self._scene.trained.local, self._scene.trained.generator or {}
        if local is None:
            return self._of_model()
        guess = self._guess(local) if settings["only_when_unsure"] else None
        if guess is None or not guess.is_sure:
            proposed = self._of_model()
            if proposed is not None and not any(isinstance(command, cm.Error) for command in proposed):
                return proposed
        guess = self._guess(local) if guess is None else guess
        self._notes[LOCAL] = {"is_sure": guess.is_sure}
        return guess.commands

    def _guess(self, local: "LocalGenerator") -> "Guess":
        from rejoinder.flows.local.heard import Guess

        if pressed := self._of_button_title():
            return Guess(pressed, is_sure=True)
        guess = local.guess(self._text, self._scene)
        return replace(guess, commands=[replace(command, origin=Origin.LOCAL) for command in guess.commands])

    def _of_model(self) -> list[Command] | None:
        """None if there is none to ask."""
        if recorded := [it for it in self._given if it.origin is Origin.LLM or isinstance(it, cm.Error)]:
            return recorded
        settings = self._scene.trained.generator
        if not (settings and settings["llm"]):
            return None
        limit = settings["max_characters"]
        if 0 < limit < len(self._text):
            return [cm.Error(_TOO_LONG, {"max_characters": limit}, origin=Origin.ENGINE)]
        try:
            proposal = generator.propose(self._text, self._scene, self._ask, self._now)
        except LlmError as error:
            self._failure = str(error)
            return [cm.Error(origin=Origin.ENGINE)]
        if proposal is None:
            return None
        self._notes |= proposal.notes
        return [replace(command, origin=Origin.LLM) for command in proposal.commands]

    def _of_button_title(self) -> list[Command]:
        """With no model to ask, typing a button's title presses it, if it sets slots."""
        for button in offered_buttons(self._scene.tracker):
            if str(button.get("title")).strip().casefold() == self._text.casefold().rstrip(".!"):
                slots = slots_in(button["payload"].strip()) or {}
                return [cm.SetSlot(name, value, origin=Origin.BUTTON) for name, value in slots.items()]
        return []

    def _route(self, direct: Sequence[Command]) -> tuple[list[Command], bool]:
        """The command that keeps a router's choice, and whether flows get this message."""
        scene, trained = self._scene, self._scene.trained
        if not trained.has_stories:
            return [], True
        if trained.router is None:
            return [], bool(scene.frames) or scene.tracker.active_loop is None
        if (chosen := scene.slots[ROUTE_SLOT]) is not None:
            return [], bool(chosen)
        if scene.frames or any(isinstance(it, cm.Restart | cm.StartSession | cm.Silence) for it in direct):
            return [], True
        destination = self._notes[DESTINATION] = self._destination(trained.router, direct)
        if destination == "non_sticky":
            return [], False
        return [cm.Route(ROUTE_SLOT, destination == "calm", origin=Origin.ENGINE)], destination == "calm"

    def _destination(self, router: Json, direct: Sequence[Command]) -> Destination:
        if router["llm"] and not self._is_payload:
            if (recorded := self._message.parse_data.get(DESTINATION)) in get_args(Destination):
                return cast(Destination, recorded)
            try:
                if choice := generator.choose_destination(self._text, router, self._ask):
                    self._notes["router_usage"] = choice[1]
                    return choice[0]
            except LlmError as error:
                self._failure = str(error)
        listed: dict[str | None, Destination] = router["intents"]
        is_claimed = slots_in(self._text) or any(isinstance(command, cm.StartFlow) for command in direct)
        # A guess that nobody chose must not hold the rest of the session.
        is_guess = router["llm"] or self._message.intent_name in (None, INTENT_FALLBACK)
        return listed.get(self._message.intent_name) or (
            "calm" if is_claimed else "non_sticky" if is_guess else "sticky"
        )

    def _is_left_to_stories(self, accepted: Sequence[Command]) -> bool:
        """With no router, stories get what no flow wants."""
        trained = self._scene.trained
        if not trained.has_stories or trained.router or self._scene.frames or slots_in(self._text):
            return False
        return all(isinstance(command, cm.CannotHandle | cm.SetSlot) for command in accepted)
