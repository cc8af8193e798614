"""Brings over what a stack of format 1 kept in Parameter Store.

The parameters stay where they are, since a deployment that rolls back needs them again.
"""

from typing import get_args

from rejoinder.aws.clients import calling_aws, client, ignoring
from rejoinder.aws.pointer import Pointer, PointerStore
from rejoinder.aws.variables import Scope, store_variables, stored_variables

# The old functions may be using up all the reads that Parameter Store allows.
_ATTEMPTS = 10


def copy_pointer(stack: str, pointers: PointerStore) -> None:
    with calling_aws("Parameter Store"), ignoring("ParameterNotFound"):
        found = client("ssm", attempts=_ATTEMPTS).get_parameter(Name=f"/rejoinder/{stack}/model")
        pointers.update(lambda _: Pointer.from_text(found["Parameter"]["Value"]))


def copy_variables(stack: str) -> None:
    """A variable that this release has pushed already keeps that value."""
    pages = client("ssm", attempts=_ATTEMPTS).get_paginator("get_parameters_by_path")
    for scope in get_args(Scope):
        with calling_aws("Parameter Store"):
            earlier = {
                parameter["Name"].rpartition("/")[2]: parameter["Value"]
                for page in pages.paginate(Path=f"/rejoinder/{stack}/{scope}", WithDecryption=True)
                for parameter in page.get("Parameters", [])
            }
        # Any other was put there by hand, for a credential that names it and still can.
        variables = {name: value for name, value in earlier.items() if name.isidentifier()}
        store_variables(stack, scope, variables | stored_variables(stack, scope))
