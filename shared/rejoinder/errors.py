"""Faults that the user can mend. The command line and the routes show them without a traceback."""

import os
import shlex
import sys
from dataclasses import dataclass
from importlib.util import find_spec


@dataclass(frozen=True, slots=True)
class Source:
    """A place in a project's files."""

    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class RejoinderError(Exception):
    """The message says what is wrong and how to mend it."""


class ProjectError(RejoinderError, ValueError):
    """A project file cannot be used."""

    def __init__(self, message: str, source: Source | None = None) -> None:
        super().__init__(f"{source}: {message}" if source and source.file else message)
        self.source = source


class DomainError(ProjectError):
    """A domain cannot be used."""


class InputError(RejoinderError, ValueError):
    """A request, event or argument is malformed."""


class TooLargeError(InputError):
    """Input is past a stated limit."""


class ModelError(RejoinderError):
    """A model archive is missing, damaged or of another kind."""


class NewerModelError(ModelError):
    """A part of a model is in a format that this release does not know."""

    def __init__(self) -> None:
        super().__init__("This model was trained by a newer rejoinder. Upgrade, or train it again.")


class ConflictError(RejoinderError):
    """Things do not stand as the call supposes, as when another operator has the room."""


class ExpiredChoiceError(ConflictError):
    """A button was pressed after the conversation had moved on, so it would answer another question."""

    def __init__(self) -> None:
        super().__init__("More has been said since that choice was offered, so it was not taken.")


class NoModelError(ConflictError):
    """The work needs a model, and none is loaded."""


class NotFoundError(RejoinderError):
    """The conversation or other thing that was named does not exist."""


class ForbiddenError(RejoinderError):
    """The caller may not do this."""


class UnavailableError(RejoinderError):
    """A store or other service did not answer. Trying again may work."""

    # Seconds, when the service said how long to wait.
    retry_after: float | None = None


class BusyError(UnavailableError):
    """Another turn held the conversation for longer than the caller can wait."""


class NotStartedError(UnavailableError):
    """A service had no capacity for a call, and began nothing. Repeating the call is safe."""


class WriteConflictError(RejoinderError):
    """Someone else wrote to the conversation first, and nothing of this write was stored."""


class BacklogError(BusyError):
    """Too many turns are waiting already."""


class ActionRejectedError(RejoinderError):
    """The action declined to run, so the policies should choose another."""


class ActionFailedError(RejoinderError):
    """An action gave no usable result, which ends the turn."""


class LlmError(RejoinderError):
    """A language model gave no usable answer."""


class FlowError(RejoinderError):
    """A flow cannot go on, which ends the turn."""


class ResultIgnoredError(ActionFailedError):
    """An action ran and answered, but with one of two mistakes that Rasa passes over, and so we do too.

    They are an unknown type of event, and an NLG message with a part of the wrong type. Inside another
    action, such as a form, they end the turn like any failure.
    """

    def __init__(self, action: str, message: str) -> None:
        super().__init__(message)
        self.action = action


class MissingExtraError(RejoinderError):
    """An optional dependency is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f"{feature} needs the '{extra}' extra. {_how_to_install(extra)}")


def _how_to_install(extra: str) -> str:
    if "AWS_EXECUTION_ENV" in os.environ and "LAMBDA_TASK_ROOT" in os.environ:
        return "Add its packages to layers/project/requirements.txt, then run: sam build && sam deploy"
    # Named with this very Python, an installer keeps the rejoinder that is there, wherever it came from.
    wanted, python = f'"rejoinder[{extra}]"', shlex.quote(sys.executable)
    if find_spec("pip"):
        return f"Install it with: {python} -m pip install {wanted}"
    return f"Install it with: uv pip install {wanted} --python {python}"
