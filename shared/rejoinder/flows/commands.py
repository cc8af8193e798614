"""What a message asks for. Buttons, intents and language models all come down to these."""

from dataclasses import KW_ONLY, asdict, dataclass, field, fields
from enum import StrEnum
from typing import Any, ClassVar

from rejoinder.errors import InputError
from rejoinder.jsontext import Json


class Origin(StrEnum):
    """Where a command came from, which decides what it may do."""

    LLM = "llm"
    # The local command generator, whose commands are trusted no more than a language model's.
    LOCAL = "local"
    NLU = "nlu"
    # A payload that was typed, or sent by a button that is no longer on offer.
    PAYLOAD = "payload"
    BUTTON = "button"
    # The authenticated API, or a reminder.
    API = "api"
    ENGINE = "engine"

    @property
    def is_a_guess(self) -> bool:
        return self in (Origin.LLM, Origin.LOCAL)

    @property
    def is_trusted(self) -> bool:
        return self in (Origin.BUTTON, Origin.API)


@dataclass(frozen=True)
class Command:
    command: ClassVar[str]

    _: KW_ONLY
    origin: Origin = Origin.LLM

    def as_json(self) -> Json:
        return {"command": self.command, **asdict(self), "origin": self.origin.value}


@dataclass(frozen=True)
class StartFlow(Command):
    command = "start flow"

    flow: str


@dataclass(frozen=True)
class SetSlot(Command):
    command = "set slot"

    name: str
    value: Any = None


@dataclass(frozen=True)
class CorrectSlot(SetSlot):
    """Never proposed: it is what a `SetSlot` becomes when it changes an earlier answer."""

    command = "correct slot"


@dataclass(frozen=True)
class Route(SetSlot):
    """A router's choice between flows and stories."""

    command = "route"


@dataclass(frozen=True)
class CancelFlow(Command):
    command = "cancel flow"


@dataclass(frozen=True)
class Clarify(Command):
    command = "clarify"

    options: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SkipQuestion(Command):
    command = "skip question"


@dataclass(frozen=True)
class ChitChat(Command):
    command = "chitchat"


@dataclass(frozen=True)
class Search(Command):
    command = "knowledge"

    # The words to search for, if they are only a part of the message.
    question: str = ""

    def as_json(self) -> Json:
        return {key: value for key, value in super().as_json().items() if value}


@dataclass(frozen=True)
class HumanHandoff(Command):
    command = "human handoff"


@dataclass(frozen=True)
class Repeat(Command):
    command = "repeat"


@dataclass(frozen=True)
class CannotHandle(Command):
    command = "cannot handle"

    reason: str = "cannot_handle_default"
    # What the user may choose between.
    options: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Error(Command):
    command = "error"

    error_type: str = "rasa_internal_error_default"
    info: Json = field(default_factory=dict)


@dataclass(frozen=True)
class CodeChange(Command):
    command = "handle code change"


@dataclass(frozen=True)
class StartSession(Command):
    command = "session start"


@dataclass(frozen=True)
class Restart(Command):
    command = "restart"


@dataclass(frozen=True)
class Silence(Command):
    command = "user silence"


@dataclass(frozen=True)
class Noop(Command):
    """The message was understood, and asks for what is happening already."""

    command = "noop"


_CLASSES = {cls.command: cls for cls in (*Command.__subclasses__(), *SetSlot.__subclasses__())}
_TYPES = {"options": list, "info": dict, "value": object}


def commands_from_json(documents: Any) -> list[Command]:
    """One that names no origin was given through the API."""
    if not isinstance(documents, list):
        raise InputError("'commands' must be a list.")
    return [_command(document) for document in documents]


def _command(document: Any) -> Command:
    name = document.get("command") if isinstance(document, dict) else None
    if not isinstance(name, str) or (cls := _CLASSES.get(name)) is None:
        raise InputError(f"Each command must be an object whose 'command' is one of: {', '.join(_CLASSES)}.")
    given = {it.name: document[it.name] for it in fields(cls) if it.name in document}
    fits = all(isinstance(value, _TYPES.get(key, str)) for key, value in given.items())
    try:
        if fits and all(isinstance(option, str) for option in given.get("options", ())):
            return cls(**given | {"origin": Origin(given.get("origin", Origin.API))})
    except (TypeError, ValueError):
        pass
    wanted = ", ".join(it.name for it in fields(cls))
    raise InputError(f"A '{name}' command has a missing or malformed field. Its fields are: {wanted}.")
