"""How a flow asks each of a form's questions, and what keeps a form from becoming one."""

from collections.abc import Iterator
from dataclasses import dataclass

from rejoinder.conversation.names import REQUESTED_SLOT
from rejoinder.errors import Source
from rejoinder.jsontext import Json
from rejoinder.project.domain import Domain
from rejoinder.project.migration.forms.action_code import ActionCode
from rejoinder.project.migration.forms.adapter import Adapter, memory_slot
from rejoinder.project.nodes import located

# In place of a response's name, where an action asks and a response has the usual name too.
_NO_RESPONSE = "asked_by_its_action"
_CHOOSING_METHODS = ("required_slots", "next_requested_slot")
_STEERING = (REQUESTED_SLOT, "REQUESTED_SLOT")
_FORM_STATE = (*_STEERING, "active_loop", "active_loop_name", "active_form")


@dataclass(frozen=True)
class Questions:
    """The questions of one form."""

    form: str
    domain: Domain
    code: ActionCode

    @property
    def slots(self) -> list[str]:
        return list(self.domain.required_slots_for_form(self.form))

    @property
    def source(self) -> Source:
        return self.domain.sources.get(("forms", self.form), Source())

    @property
    def validator(self) -> str | None:
        return name if (name := f"validate_{self.form}") in self.domain.user_actions else None

    @property
    def actions(self) -> list[str]:
        """All that the form itself runs."""
        return list(filter(None, [self.validator, *map(self.asker, self.slots)]))

    @property
    def extracted(self) -> list[str]:
        """The slots that the validator fills from the message."""
        methods = {slot: f"extract_{slot.replace('-', '_')}" for slot in self.slots}
        return [
            slot for slot in methods if self.validator and self.code.method_of(self.validator, methods[slot])
        ]

    @property
    def asked_by_own_action(self) -> list[str]:
        return [slot for slot in self.slots if self.asker(slot) == f"action_ask_{self.form}_{slot}"]

    def asker(self, slot: str) -> str | None:
        names = (f"{kind}_ask_{it}" for it in (f"{self.form}_{slot}", slot) for kind in ("action", "utter"))
        return next(
            (it for it in names if it in self.domain.user_actions or it in self.domain.responses), None
        )

    def step(self, slot: str) -> Json:
        asker, usual = self.asker(slot) or "", f"utter_ask_{slot}"
        if asker.startswith("action_"):
            return {"collect": slot} | ({"utter": _NO_RESPONSE} if usual in self.domain.responses else {})
        return {"collect": slot} | ({"utter": asker} if asker not in ("", usual) else {})

    def chooses_its_slots(self) -> Source | None:
        found = (self.code.method_of(self.validator, it) for it in _CHOOSING_METHODS if self.validator)
        return next(filter(None, found), None)

    def obstacles(self, adapter: Adapter, *, is_named: bool) -> Iterator[tuple[Source, str]]:
        actions, slots = self.domain.user_actions, self.domain.slots_by_name
        if self.form in actions or not self.slots:
            yield self.source, "Its questions are in its code. List them under 'required_slots'."
        if self.validator and not self.code.class_of(self.validator):
            cause = f"No class among the actions is named '{self.validator}'. Put its code in actions/."
            yield self.source, cause
        if self.validator and memory_slot(self.form) in slots:
            yield self.source, f"The flow needs the name '{memory_slot(self.form)}'. Rename that slot."
        if (source := self.chooses_its_slots()) and not is_named:
            advice = f"Convert it with '--form {self.form}', and write those choices as branches."
            yield source, f"Its code chooses what to ask. {advice}"
        for slot in self.slots:
            if slot not in slots:
                yield self.source, f"The slot '{slot}' is not in the domain. Add it."
            elif (name := f"validate_{slot}") in actions and not adapter.validates(slot):
                yield self.source, f"A flow would run the action '{name}' to check '{slot}'. Rename it."
            elif obstacle := self._obstacle_to_asking(slot):
                yield self.source, obstacle

    def _obstacle_to_asking(self, slot: str) -> str | None:
        asker, shared = self.asker(slot), f"action_ask_{slot}"
        if asker is None and self.domain.slots_by_name[slot].initial_value is None:
            return f"Nothing asks for '{slot}'. Add the response 'utter_ask_{slot}'."
        if asker and asker.startswith("utter_") and asker not in self.domain.responses:
            return f"The response '{asker}' is not in the domain. Add it."
        if asker != shared and shared in self.domain.user_actions:
            return f"A flow would ask both with '{asker}' and with '{shared}'. Keep one."
        is_shared = sum(slot in form.required_slots for form in self.domain.forms.values()) > 1
        has_others = is_shared or any(
            it.endswith(f"_{slot}") and "_ask_" in it for it in self.domain.responses
        )
        if asker and slot in self.asked_by_own_action and (has_others or not self.code.class_of(asker)):
            return f"A flow cannot ask with '{asker}'. Let one action, '{shared}', ask in every form."
        return None

    def notes(self, actions: list[str]) -> Iterator[str]:
        """On what the flow does differently. `actions` are those before and after the form."""
        if source := self.chooses_its_slots():
            advice = "The flow asks what the domain listed. Add branches for what this method chose."
            yield located(source, f"A flow does not let code choose its questions. {advice}")
        elif self.validator and (source := self.code.mention_in(self.validator, _STEERING)):
            advice = "If this code sets it, to choose a question or to stop, add a branch to the flow."
            yield located(
                source, f"A flow lets a validator read '{REQUESTED_SLOT}', but not set it. {advice}"
            )
        for action in dict.fromkeys([*self.actions, *actions]):
            if action != self.validator and (source := self.code.mention_in(action, _FORM_STATE)):
                advice = "Read tracker.stack instead."
                yield located(source, f"In a flow, {action} finds no active form or requested slot. {advice}")
            if source := self.code.mention_in(action, ["FollowupAction"]):
                advice = "The follow-up runs, but no rule goes on from it. Write what follows as steps."
                yield located(source, f"{action} chooses the next action, and is now in a flow. {advice}")
        for slot in (self.domain.slots_by_name[name] for name in self.slots):
            kinds = {mapping["type"] for mapping in slot.mappings}
            is_free = "from_text" in kinds or (self.validator and "from_entity" in kinds)
            if is_free and slot.type in ("bool", "float", "categorical"):
                yield located(
                    self.domain.sources.get(("slots", slot.name)),
                    f"A flow converts '{slot.name}' to its type, {slot.type}, and refuses what does not fit, "
                    "before any validator sees it. To pass every answer on as it is, use 'type: any'.",
                )
