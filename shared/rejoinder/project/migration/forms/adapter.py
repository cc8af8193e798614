"""Writes the module through which flows reach the forms' validators and questions."""

import json
import os
import re
from importlib.resources import files
from pathlib import Path

from rejoinder.project.files import read_text
from rejoinder.project.migration.forms.action_code import ActionClass, ActionCode

_MODULE = "form_validators"
_IMPORTS_END = "\nFORMS = []"
_FORGETTING = """

class {}(Action):
    def name(self):
        return {}

    def run(self, dispatcher, tracker, domain):
        return [SlotSet({}, None)]
"""


def memory_slot(form: str) -> str:
    """It holds what the validator has accepted so far."""
    return f"{form}_validated"


class Adapter:
    """The module's text, as it grows. A later conversion adds to the module that an earlier one wrote."""

    def __init__(self, code: ActionCode) -> None:
        self._code = code
        self._folder = code.place if code.place.is_dir() else code.place.parent
        self.file = self._folder / f"{_MODULE}.py"
        while self.file.exists() and _IMPORTS_END not in read_text(self.file):
            self.file = self.file.with_stem(f"{self.file.stem}_for_flows")
        template = files(__package__).joinpath("adapter.py.txt")
        self._first_text = read_text(self.file) if self.file.exists() else template.read_text("utf-8")
        self._text = self._first_text

    def validates(self, slot: str) -> bool:
        return f"slot = {_quoted(slot)}" in self._text

    def add_form(self, form: str, validator: ActionClass, flows: list[str], slots: list[str]) -> None:
        arguments = [_quoted(form), f"{self._imported(validator)}()"]
        arguments += [f"flows={_quoted(flows)}", f"slots={_quoted(slots)}"]
        self._text += "\n\nFORMS.append(\n    Form(\n" + "".join(f"        {it},\n" for it in arguments)
        self._text += "    )\n)\n"
        for slot in slots:
            if not self.validates(slot):
                name = self._class_name("Validate", slot)
                self._text += f"\n\nclass {name}(SlotValidator, Action):\n    slot = {_quoted(slot)}\n"

    def add_question(self, slot: str, asking: ActionClass) -> None:
        """A flow knows such an action only by the slot's name."""
        base = self._imported(asking)
        self._text += f"\n\nclass {self._class_name('Ask', slot)}({base}):\n    def name(self):\n"
        self._text += f"        return {_quoted(f'action_ask_{slot}')}\n"

    def add_forgetting(self, action: str, slot: str) -> None:
        if _quoted(action) not in self._text:
            self._text += _FORGETTING.format(
                self._class_name("Forget", "flow"), _quoted(action), _quoted(slot)
            )

    def texts(self) -> dict[Path, str]:
        if self._text == self._first_text:
            return {}
        texts, place = {self.file: self._text}, self._code.place
        if place.is_file() and not self.file.exists():
            # Every module of a package is loaded, but a single module must bring the other in.
            line = f"{'from . ' if self._folder.name else ''}import {self.file.stem}  # noqa: E402, F401"
            texts[place] = f"{read_text(place).rstrip()}\n\n\n# For the flows.\n{line}\n"
        return texts

    def _imported(self, found: ActionClass) -> str:
        parts = Path(os.path.relpath(found.file.with_suffix(""), self._folder)).parts
        dots = "." * (bool(self._folder.name) + parts.count(".."))
        module = dots + ".".join(part for part in parts if part not in ("..", "__init__"))
        name = found.node.name
        if (line := f"from {module} import {name}\n") not in self._text:
            if re.search(rf"(import|class|as) {name}\b", self._text):
                name = self._class_name("Own", name)
                line = f"{line.rstrip()} as {name}\n"
            self._text = self._text.replace(_IMPORTS_END, f"{line}{_IMPORTS_END}", 1)
        return name

    def _class_name(self, verb: str, subject: str) -> str:
        name = verb + "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", subject))
        while self._code.has_class(name) or re.search(rf"\b{name}\b", self._text):
            name += "Slot"
        return name


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
