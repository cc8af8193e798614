"""A user who follows one of the scripts that `benchmarks/public/scripts.py` makes.

Asked which task is meant, the user names it. Asked again for a value, the user says it bare, once. Both
count as repeating. The user confirms without seeing the values, so the assistant's first reading counts.
"""

import json
import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any

from benchmarks.public import fetched

Json = dict[str, Any]
# Sends a line of the script, and gives the texts of the replies.
Send = Callable[[Json], list[str]]

RIGHT, WRONG_VALUE, LOST = "right", "wrong value", "lost"
_SMALL_WORDS = re.compile(r"\b(a|an|the|at|on|in|of|to|for|from|about|around)\b")


@cache
def _users() -> Json:
    return json.loads((fetched("scripted-users") / "users.json").read_text("utf-8"))


def scripts() -> list[Json]:
    return _users()["scripts"]


def is_same(value: object, wordings: list[str]) -> bool:
    """Capitals, punctuation, articles and prepositions do not count, and 2.0 is 2."""

    def words(text: str) -> list[str]:
        return re.findall(r"\w+", _SMALL_WORDS.sub("", text.casefold().removesuffix(".0")))

    return words(str(value)) in map(words, wordings)


class User:
    def __init__(self, send: Send) -> None:
        self._send, self._replies = send, list[str]()
        self.has_repeated = False

    def run(self, errand: Json) -> str:
        """How it ended. A user who cancels has ended right if the assistant then asks nothing more."""
        said, times_asked = {}, Counter[str]()
        interruption = errand.get("interrupts_at")
        line = errand["opening"]
        while line:
            said |= line["values"]
            self._replies = self._send(line)
            if (slot := self._asked()) and slot == interruption:
                interruption = None
                if outcome := self._interrupt(errand):
                    return outcome
                slot = self._asked()
            if (values := self._final_values(errand["flow"])) is not None:
                return RIGHT if all(map(is_same, values, errand["wanted"].values())) else WRONG_VALUE
            times_asked[slot] += 1
            line = self._answer(errand, slot, said, times_asked)
        return LOST

    def _answer(self, errand: Json, slot: str, said: Json, times_asked: Counter[str]) -> Json | None:
        if any(text.startswith("Which do you mean") for text in self._replies) and not times_asked["task"]:
            times_asked["task"], self.has_repeated = 1, True
            return {"text": errand["flow"].replace("_", " "), "values": {}, "starts": errand["flow"]}
        if slot == f"{errand['flow']}_confirmed":
            lines = [*filter(None, [errand.get("correction")]), errand["agreement"]]
            if times_asked[slot] <= len(lines):
                return lines[times_asked[slot] - 1]
            said = said | {slot: ["yes"]}
        elif slot in errand["answers"] and slot not in said:
            return errand["answers"][slot]
        if slot not in said or times_asked[f"{slot} again"]:
            return None
        times_asked[f"{slot} again"], self.has_repeated = 1, True
        return {"text": said[slot][0], "values": {} if slot.endswith("_confirmed") else {slot: said[slot]}}

    def _interrupt(self, errand: Json) -> str | None:
        """The outcome, if the interruption settles it."""
        if other := errand.get("digression"):
            if (outcome := self.run(other)) != RIGHT:
                return outcome
            if not self._asked():
                # The assistant may ask whether to go back to the first task.
                self._replies = self._send({"text": "yes", "values": {}})
            return None
        self._replies = self._send({"text": errand[errand["kind"]], "values": {}})
        if errand["kind"] == "cancellation":
            return LOST if self._asked() or self._final_values(errand["flow"]) is not None else RIGHT
        return None

    def _asked(self) -> str:
        slots = [slot for text in self._replies if (slot := _users()["questions"].get(text))]
        return slots[-1] if slots else ""

    def _final_values(self, flow: str) -> list[str] | None:
        return next((text.split("\t")[1:] for text in self._replies if text.startswith(f"{flow}\t")), None)
