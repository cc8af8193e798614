"""How a command finds a deployed stack: `--stack`, or else `samconfig.toml`."""

import argparse
import os
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from rejoinder.errors import InputError, NotFoundError, ProjectError

_SAM_CONFIG = Path("samconfig.toml")


@dataclass(frozen=True, slots=True)
class Stack:
    name: str
    outputs: dict[str, str]
    parameters: dict[str, str] = field(default_factory=dict)

    @property
    def is_upgraded(self) -> bool:
        """Whether its pointer and variables have left Parameter Store."""
        return "Format" in self.outputs


def add_stack_arguments(
    parser: argparse._ActionsContainer,
    among: argparse._ActionsContainer | None = None,
    *,
    optional: bool = False,
) -> None:
    """`optional` is for a command that works without a stack. --stack excludes the flags of `among`."""
    purpose = "a deployed stack to use" if optional else "the stack's name (default: from samconfig.toml)"
    (among or parser).add_argument("--stack", help=purpose)
    parser.add_argument("--config-env", default="default", help="the section of samconfig.toml, such as prod")
    add_account_arguments(parser, "samconfig.toml or your AWS settings")


def add_account_arguments(parser: argparse._ActionsContainer, default: str = "your AWS settings") -> None:
    parser.add_argument("--region", help=f"the AWS region (default: from {default})")
    parser.add_argument("--profile", help="the AWS profile")


def use_account(args: argparse.Namespace, configured: dict[str, str]) -> None:
    """Points this process's AWS clients at the region and profile that the flags name, or else these."""
    for variable, key in (("AWS_DEFAULT_REGION", "region"), ("AWS_PROFILE", "profile")):
        if value := getattr(args, key) or configured.get(key):
            os.environ[variable] = value


def stack_name(args: argparse.Namespace) -> str:
    """Also points this process's AWS clients at the stack's region and profile."""
    use_account(args, configured := _sam_parameters(args.config_env))
    if not (name := args.stack or configured.get("stack_name")):
        raise InputError(
            f"Name the stack with --stack, or run this beside a samconfig.toml that has [{args.config_env}]."
        )
    return str(name)


def named_stack(args: argparse.Namespace) -> Stack | None:
    use_account(args, {})
    return find_stack(args) if args.stack or args.config_env != "default" else None


def find_stack(args: argparse.Namespace) -> Stack:
    return described_stack(stack_name(args))


def described_stack(name: str) -> Stack:
    from rejoinder.aws.clients import calling_aws, client, ignoring

    with calling_aws("CloudFormation"), ignoring("ValidationError"):
        (described,) = client("cloudformation").describe_stacks(StackName=name)["Stacks"]
        outputs = {output["OutputKey"]: output["OutputValue"] for output in described.get("Outputs", [])}
        if "Bucket" not in outputs:
            raise NotFoundError(f"The stack '{name}' is not rejoinder's, or is still being created.")
        parameters = {it["ParameterKey"]: it["ParameterValue"] for it in described.get("Parameters", [])}
        return Stack(described["StackName"], outputs, parameters)
    raise NotFoundError(f"There is no stack '{name}' in this account and region. Create it with: sam deploy")


def _sam_parameters(environment: str) -> dict[str, str]:
    if not _SAM_CONFIG.is_file():
        return {}
    try:
        section = tomllib.loads(_SAM_CONFIG.read_text("utf-8-sig")).get(environment, {})
    except ValueError as error:
        raise ProjectError(f"{_SAM_CONFIG} is not valid TOML: {error}") from error
    return {
        key: value
        for command in ("global", "deploy")
        for key, value in section.get(command, {}).get("parameters", {}).items()
    }
