"""A task as the YAML of a flow."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from rejoinder.conversation.names import REQUESTED_SLOT
from rejoinder.jsontext import Json
from rejoinder.project.domain import takes_intent
from rejoinder.project.flows import END
from rejoinder.project.migration.forms.adapter import memory_slot
from rejoinder.project.migration.forms.detours import is_among
from rejoinder.project.migration.forms.follow_ups import LAST_ACTION_SLOT
from rejoinder.project.migration.forms.questions import Questions
from rejoinder.project.migration.forms.tasks import Fork, Task, Tree
from rejoinder.project.migration.forms.ways import Fill, Run


def written_flow(
    task: Task,
    forms: Mapping[str, Questions],
    persisted: Sequence[str],
    mappings: Mapping[str, list[Json]],
    followed_up: Collection[str],
) -> Json:
    """`followed_up` are the actions whose answer has a rule of its own."""
    slots = dict.fromkeys(slot for form in task.forms for slot in forms[form].slots)
    detail = f"Asks for: {_words(', '.join(slots))}."
    flow: Json = {"description": f"{_words(task.intents[0]).capitalize()}. {detail}"}
    guards = [task.guard] if task.guard else []
    if questions := _free_text_questions(task, mappings):
        # A form took any words as the answer to these, even words that sound like another task.
        guards = [*(f"({it})" for it in guards), f"not ({is_among('context.collect', questions)})"]
    flow |= {"if": " and ".join(guards)} if guards else {}
    flow["nlu_trigger"] = [{"intent": intent} for intent in task.intents]
    # A form did not end by offering more help.
    flow["run_pattern_completed"] = False
    steps = _Steps(forms, followed_up).of(task.tree)
    if followed_up:
        steps, persisted = [{"set_slots": [{LAST_ACTION_SLOT: None}]}, *steps], [*persisted, LAST_ACTION_SLOT]
        if "set_slots" in steps[1]:
            steps[0]["set_slots"] += steps.pop(1)["set_slots"]
    return flow | ({"persisted_slots": list(persisted)} if persisted else {}) | {"steps": steps}


def _words(name: str) -> str:
    return name.replace("_", " ").replace("-", " ")


def _free_text_questions(task: Task, mappings: Mapping[str, list[Json]]) -> list[str]:
    """Those of other flows that take a message with this flow's intents as their answer."""
    return [
        slot
        for slot, own in mappings.items()
        if any(
            condition.get("active_flow") not in (None, task.id) and condition.get(REQUESTED_SLOT) == slot
            for mapping in own
            if mapping["type"] == "from_text"
            and any(takes_intent(mapping, intent) for intent in task.intents)
            for condition in mapping.get("conditions") or ()
        )
    ]


class _Steps:
    def __init__(self, forms: Mapping[str, Questions], followed_up: Collection[str]) -> None:
        self._forms, self._followed_up, self._ids = forms, followed_up, Counter[str]()

    def of(self, tree: Tree, *, is_nested: bool = False) -> list[Json]:
        steps: list[Json] = []
        # The `else` of a form's last question, while it waits for the step that it leads to.
        loose: Json | None = None
        for part in tree:
            if isinstance(part, Fork):
                steps += [] if steps and not loose else [{"noop": True}]
                branches = [{"if": condition, "then": self._branch(it)} for condition, it in part.branches]
                steps[-1]["next"] = [*branches, {"else": self._branch(part.otherwise or ())}]
                first, following = len(steps) - 1, None
            else:
                new, following = (
                    ([{"action": part.action}], None) if isinstance(part, Run) else self._form(part)
                )
                first, steps = len(steps), [*steps, *new]
            if loose:
                loose["else"] = self._id("answered")
                steps[first] = {"id": loose["else"]} | steps[first]
            loose = following
        if isinstance(last := tree[-1], Run) and last.action in self._followed_up:
            steps.append({"set_slots": [{LAST_ACTION_SLOT: last.action}]})
        if is_nested:
            steps[-1].setdefault("next", END)
        return steps

    def _branch(self, tree: Tree) -> list[Json] | str:
        return self.of(tree, is_nested=True) if tree else END

    def _form(self, part: Fill) -> tuple[list[Json], Json | None]:
        form = self._forms[part.form]
        steps = [form.step(slot) for slot in form.slots]
        if not form.validator:
            return steps, None
        loose = None
        if len(steps) > 1:
            # A validator may empty an earlier answer, which a form would then ask for again.
            steps[0], loose = {"id": self._id("questions")} | steps[0], {"else": END}
            is_open = " or ".join(f"slots.{slot} is null" for slot in form.slots[:-1])
            steps[-1]["next"] = [{"if": is_open, "then": steps[0]["id"]}, loose]
        return [{"set_slots": [{memory_slot(part.form): None}]}, *steps], loose

    def _id(self, name: str) -> str:
        self._ids[name] += 1
        return name if self._ids[name] == 1 else f"{name}_{self._ids[name]}"
