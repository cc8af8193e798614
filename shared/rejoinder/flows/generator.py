"""Asks a language model what a message means. Its answer is only a proposal."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from rejoinder.errors import LlmError
from rejoinder.flows.commands import Command
from rejoinder.flows.llm_answers import read_commands
from rejoinder.flows.prompt import prompt_variables
from rejoinder.flows.scene import Scene
from rejoinder.flows.templates import render
from rejoinder.jsontext import Json
from rejoinder.llm.texts import one_line, shortened, without_thinking

# `Effects.ask_model`: from a component's `llm` settings and a prompt to `text` and `usage`, or None.
Ask = Callable[[Json, str], Json | None]
Destination = Literal["calm", "sticky", "non_sticky"]

# The letters are Rasa's, which a project's own template relies on.
_DESTINATIONS: dict[str, Destination] = {"A": "calm", "B": "non_sticky", "C": "sticky"}
_LETTER = re.compile(
    r"\A\W*(?:([ABC])(?! [a-z])|([abc])\W*\Z)(?!\w)|(?i:assistant|answer)(?: is)?\W+([ABC])(?!\w)"
)


@dataclass(frozen=True)
class Proposal:
    commands: list[Command]
    # For the message's parse data, such as `llm_usage` and `flows_in_prompt`.
    notes: Json = field(default_factory=dict)


def propose(text: str, scene: Scene, ask: Ask, now: float) -> Proposal | None:
    """The language model's commands for a message.

    None if language models are off. The settings are `scene.trained.generator`, whose `llm` is set.

    The message is not yet in `scene.tracker`. An `LlmError` is for the caller to handle.
    """
    settings = scene.trained.generator
    assert settings
    variables = prompt_variables(text, scene, settings, now)
    if (answer := ask(settings["llm"], render(settings["prompt"] or _stock("commands"), variables))) is None:
        return None
    # There is nothing to clear in a slot that is being asked for.
    wordy = [variables["current_slot"]] if variables["current_slot_type"] not in ("bool", "float") else []
    return Proposal(
        read_commands(answer["text"], is_cut_short=answer.get("cut_short", False), wordy=wordy),
        {
            "llm_usage": answer["usage"],
            "flows_in_prompt": [it["name"] for it in variables["available_flows"]],
        },
    )


def choose_destination(text: str, router: Json, ask: Ask) -> tuple[Destination, Json] | None:
    """`LLMBasedRouter`'s choice, and the call's `usage`. None if language models are off."""
    described = router["descriptions"]
    variables = {
        "user_message": shortened(one_line(text)),
        "calm_entry_sticky": described.get("calm", "does the tasks that the others do not"),
        "nlu_entry_non_sticky": described.get("non_sticky", "answers small talk"),
        "nlu_entry_sticky": described.get("sticky", "does everything else"),
    }
    if (answer := ask(router["llm"], render(router["prompt"] or _stock("router"), variables))) is None:
        return None
    if not (found := _LETTER.search(without_thinking(answer["text"]))):
        raise LlmError("The router's language model answered with none of the letters A, B and C.")
    return _DESTINATIONS[next(filter(None, found.groups())).upper()], answer["usage"]


@cache
def _stock(name: str) -> str:
    return (Path(__file__).with_name("prompts") / f"{name}.jinja2").read_text("utf-8")
