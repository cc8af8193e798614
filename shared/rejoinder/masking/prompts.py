"""Placeholders that stand for sensitive values in a prompt, and are swapped back in the model's answer."""

import re

from rejoinder.masking.kinds import as_a_whole
from rejoinder.masking.policy import Rule
from rejoinder.masking.texts import TextMasker

_ADVICE = "A text such as {} stands for a withheld value. Treat it as that value, and copy it exactly.\n\n"


class Placeholders:
    """Pass `cover` to the masker. One value has one placeholder throughout a turn."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._counts: dict[str, int] = {}

    def cover(self, rule: Rule, value: str) -> str:
        if value not in self._names:
            # The slot may be only a guess, whereas a value's form is sure.
            found = as_a_whole(value)
            stem = re.sub(r"\W", "_", (found.kind if found else rule.name).upper())
            self._counts[stem] = self._counts.get(stem, 0) + 1
            self._names[value] = f"{stem}_{self._counts[stem]}"
        return f"[{self._names[value]}]"

    def hide(self, prompt: str, masker: TextMasker) -> str:
        masked = prompt
        for message, rule in masker.answers.items():
            # Only as the end of a line, since an answer may be a word that the instructions also have.
            line = r"\s+".join(map(re.escape, message.split()))
            said = re.compile(rf"(?:(?<=: )|(?<=\"\"\")|(?<=>)|^){line}(?=\"*$|<|\"\"\")", re.MULTILINE)
            if said.search(masked):
                masked = said.sub(self.cover(rule, " ".join(message.split())), masked)
        masked = masker.text(masked)
        return prompt if masked == prompt else _ADVICE.format("[LABEL_1]") + masked

    def restore(self, answer: str) -> str | None:
        """None if the model made up a placeholder. It may drop one's brackets, or change its case."""
        if not self._names:
            return answer
        values = {name: value for value, name in self._names.items()}
        name = rf"(?:{'|'.join(self._counts)})_\d+"
        pattern = re.compile(rf"\[({name})\]|\b({name})\b", re.IGNORECASE)
        if any(it[1] and it[1].upper() not in values for it in pattern.finditer(answer)):
            return None
        # In lower case and without brackets, it may be the name of a slot.
        return pattern.sub(lambda it: values.get(it[1].upper() if it[1] else it[2], it[0]), answer)
