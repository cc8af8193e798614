"""Secret values, which become environment variables when a function starts.

Each scope's are one JSON object in Secrets Manager, which answers 10,000 reads a second. The secret is found
by its name and is no part of the stack, so that it can be pushed before the first deployment.
"""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal

from rejoinder.aws.clients import calling_aws, client, ignoring
from rejoinder.errors import ConflictError, InputError, UnavailableError

# Who may read them: the functions that run turns, or the custom actions.
Scope = Literal["config", "actions"]

_FORMAT = 1
# No variable can have this name.
_FORMAT_KEY = "rejoinder-format"
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_MAX_BYTES = 65_536
_ATTEMPTS = 5


def store_variables(stack: str, scope: Scope, values: Mapping[str, str]) -> None:
    """Adds to those that are stored, and replaces any of the same name."""
    for name, value in values.items():
        if not _NAME.fullmatch(name):
            raise InputError(f"'{name}' cannot name a variable. Use letters, digits and underscores.")
        if not value or "\0" in value:
            raise InputError(f"The value of {name} must be text, and not empty.")
    secret = secret_name(stack, scope)
    for _ in range(_ATTEMPTS):
        stored, version = _read(secret) if values else ({}, None)
        # A secret keeps only so many versions a day, so pushing the same values again makes none.
        if values.items() <= stored.items():
            return
        text = json.dumps({_FORMAT_KEY: str(_FORMAT), **stored, **values})
        if len(text) > _MAX_BYTES:
            raise InputError(f"{secret} would have {len(text):,} bytes, and a secret holds {_MAX_BYTES:,}.")
        if _replace(secret, version, text):
            return
    raise ConflictError(f"{secret} keeps being changed by someone else. Try again.")


def stored_variables(stack: str, scope: Scope) -> dict[str, str]:
    return _read(secret_name(stack, scope))[0]


def load_variables(stack: str, scope: Scope) -> None:
    os.environ.update(stored_variables(stack, scope))


def secret_name(stack: str, scope: Scope) -> str:
    # Not under `rejoinder/STACK/`, all of which the functions that run turns may read.
    return f"rejoinder-variables/{stack}/{scope}"


def _read(secret: str) -> tuple[dict[str, str], str | None]:
    """With the id of that version."""
    # The second is the answer for a secret that has been deleted, and can still be restored.
    with calling_aws("Secrets Manager"), ignoring("ResourceNotFoundException", "InvalidRequestException"):
        found = client("secretsmanager").get_secret_value(SecretId=secret, VersionStage="AWSCURRENT")
        return _parsed(secret, found.get("SecretString", "")), found["VersionId"]
    return {}, None


def _parsed(secret: str, text: str) -> dict[str, str]:
    """The secret may have been edited by hand."""
    with suppress(ValueError, TypeError, AttributeError):
        values = json.loads(text)
        if int(values.pop(_FORMAT_KEY, _FORMAT)) > _FORMAT:
            raise UnavailableError(f"{secret} was written by a newer rejoinder. Upgrade this one.")
        if all(map(_NAME.fullmatch, values)):
            return {name: it if isinstance(it, str) else json.dumps(it) for name, it in values.items()}
    raise UnavailableError(f"The secret {secret} must be a JSON object of variables' names and their values.")


def _replace(secret: str, version: str | None, text: str) -> bool:
    """False if `version` is no longer the current one."""
    secrets = client("secretsmanager")
    with calling_aws("Secrets Manager"):
        if version is None:
            with ignoring("ResourceExistsException"):
                secrets.create_secret(Name=secret, SecretString=text)
                return True
            return False
        # Only moving a label is conditional, so the new version is stored aside and then made current.
        new = secrets.put_secret_value(SecretId=secret, SecretString=text, VersionStages=["PUSHED"])
        with ignoring("InvalidParameterException"):
            secrets.update_secret_version_stage(
                SecretId=secret,
                VersionStage="AWSCURRENT",
                RemoveFromVersionId=version,
                MoveToVersionId=new["VersionId"],
            )
            return True
    return False
