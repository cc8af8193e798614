"""`rejoinder secrets`."""

import argparse
import os
from contextlib import suppress

from rejoinder.aws.build.artifacts import project_configuration
from rejoinder.aws.llm_keys import llm_variables
from rejoinder.aws.template import UPGRADE_STEP, current_project
from rejoinder.aws.variables import store_variables
from rejoinder.cli.stack_flags import add_stack_arguments, described_stack, stack_name
from rejoinder.errors import InputError, RejoinderError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    push = parser.add_subparsers(required=True).add_parser(
        "push", description="Upload the secrets and ${VARIABLES} of credentials.yml and endpoints.yml."
    )
    add_stack_arguments(push)
    push.add_argument(
        "--actions",
        nargs="+",
        default=[],
        metavar="NAME",
        help="also upload these variables of your environment, for the custom actions alone",
    )


def run(args: argparse.Namespace) -> int:
    configuration, secrets = project_configuration(current_project())
    wanted = [name for name in configuration.required_variables() if name not in secrets]
    if unset := [name for name in [*wanted, *args.actions] if not os.environ.get(name)]:
        raise InputError(f"Nothing was uploaded, since your environment lacks {', '.join(unset)}.")
    stack = stack_name(args)
    for_llms = [name for name in llm_variables(current_project(), configuration) if name not in secrets]
    values = secrets | {name: os.environ[name] for name in [*wanted, *for_llms] if os.environ.get(name)}
    store_variables(stack, "config", values)
    store_variables(stack, "actions", {name: os.environ[name] for name in args.actions})
    if names := [*values, *args.actions]:
        print(f"Uploaded for {stack}: {', '.join(names)}. {_when_they_apply(stack)}")
    else:
        print("The project has no secrets to upload.")
    if left_out := [name for name in for_llms if name not in values]:
        print(
            f"Not in your environment, and so not uploaded: {', '.join(left_out)}. If a language model needs "
            "one, set it and push again, or deploy with the parameter NoLlm=true."
        )
    return 0


def _when_they_apply(stack: str) -> str:
    # Secrets may be pushed before there is a stack, or by someone who may not look at it.
    with suppress(RejoinderError):
        if not described_stack(stack).is_upgraded:
            return f"The stack is of an earlier rejoinder, and takes them up once upgraded. {UPGRADE_STEP}"
    return "Functions take them up within five minutes."
