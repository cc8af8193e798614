"""`rejoinder local`."""

import argparse
import json
import logging
import os
import signal
import socket
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn

from rejoinder.aws.archives import Archives
from rejoinder.aws.clients import client
from rejoinder.aws.configuration import (
    Configuration,
    check_channels,
    read_configuration,
    room_models,
)
from rejoinder.aws.llm_keys import llm_variables
from rejoinder.aws.pointer import Pointer, PointerStore
from rejoinder.aws.template import TEMPLATE, check_format, read_template, shipped_files
from rejoinder.aws.variables import store_variables
from rejoinder.cli.flags import accept_unused, given_or_default, model_name
from rejoinder.cli.server_flags import add_server_arguments, address_of, settings_of
from rejoinder.errors import InputError, MissingExtraError, ModelError, ProjectError
from rejoinder.local.account import NAME
from rejoinder.model.archive import FLOWS, KNOWLEDGE, newest_archive, unpack
from rejoinder.model.model import Model, load_unpacked
from rejoinder.private import private_file
from rejoinder.project.endpoints import Endpoints, llm_endpoints
from rejoinder.project.nodes import suggestion
from rejoinder.project.yaml_io import read_document
from rejoinder.runtime.llms import Llms
from rejoinder.runtime.model_sources import download
from rejoinder.serve.server import Address, listen

if TYPE_CHECKING:
    from rejoinder.local.stack import LocalStack

logger = logging.getLogger(__name__)

# Started ahead of their first event: the first message and the first reminder are then on time.
_WARMED = ("WebhookFunction", "DispatchFunction", "ReminderFunction")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_server_arguments(parser)
    parser.add_argument("--template", type=Path, help="default: the project's template.yaml, or else ours")
    parser.add_argument(
        "--parameter", action="append", default=[], metavar="NAME=VALUE", help="a parameter of the template"
    )
    parser.add_argument("--aws-port", type=int, default=0, help="for the emulated AWS (default: a free one)")
    accept_unused(parser, "--workers", takes_value=True)


def run(args: argparse.Namespace) -> int:
    try:
        import aws_lambda_powertools  # noqa: F401 (only the functions' own processes would miss it)

        from rejoinder.local.stack import LocalStack
    except ModuleNotFoundError as error:
        raise MissingExtraError("`rejoinder local`", "local") from error

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    address = address_of(args)
    check_format(template := _template(args.template))
    parameters = _parameters_from_flags(args) | _given_parameters(args.parameter, template)
    configuration, secrets = _configuration(args)
    with listen(address) as listener, tempfile.TemporaryDirectory(prefix="rejoinder-local-") as folder:
        address = replace(address, port=listener.getsockname()[1])
        archive = _archive(args, Path(folder))
        model = _model_with_llms(archive, Path(folder)) if archive else None
        if parameters["NoLlm"] == "false":
            _check_llms(args, model)
        secrets |= {
            it: os.environ[it] for it in llm_variables(Path.cwd(), configuration) if os.environ.get(it)
        }
        configuration.write(Path(folder))
        stack = LocalStack(
            template,
            parameters=parameters,
            overrides=_overrides(args, Path(folder)),
            url=address.url,
            aws_port=args.aws_port,
        )
        with stack:
            _fill(stack, args, archive, secrets)
            _serve(stack, address, listener)
    return 0


def _template(given: Path | None) -> Path:
    own = TEMPLATE if Path("functions/webhook").is_dir() else None
    return given_or_default(given, own) or shipped_files() / TEMPLATE


def _configuration(args: argparse.Namespace) -> tuple[Configuration, dict[str, str]]:
    configuration, secrets = read_configuration(
        Path.cwd(),
        given_or_default(args.endpoints, "endpoints.yml"),
        given_or_default(args.credentials, "credentials.yml"),
        actions_module=args.actions,
        on_this_machine=True,
    )
    if args.connector:
        configuration.credentials = {args.connector: configuration.credentials.get(args.connector)}
    for name in configuration.required_variables():
        if name not in secrets and name not in os.environ:
            raise ProjectError(f"The environment variable {name} is not set, and the project's files use it.")
    check_channels(configuration, secrets)
    return configuration, secrets


def _archive(args: argparse.Namespace, scratch: Path) -> Path | None:
    if args.remote_storage:
        return download(args.remote_storage, model_name(args), scratch)
    try:
        archive = newest_archive(Path(model_name(args)))
    except ModelError as error:
        if not args.enable_api:
            raise
        logger.warning("%s The API is served without one.", error)
        return None
    return archive


def _model_with_llms(archive: Path, scratch: Path) -> Model | None:
    """Refuses an archive that cannot be read. Only one with flows or documents can name a language model."""
    with tempfile.TemporaryDirectory(dir=scratch) as unpacked:
        manifest = unpack(archive, Path(unpacked))
        if manifest.fingerprints.keys().isdisjoint((FLOWS, KNOWLEDGE)):
            return None
        return load_unpacked(Path(unpacked), manifest, archive.name, nlu=False, dialogue=True)


def _check_llms(args: argparse.Namespace, model: Model | None) -> None:
    """A deployed function can only refuse each turn. Here the start is refused, as by `run`."""
    path = given_or_default(args.endpoints, "endpoints.yml")
    sections = llm_endpoints(read_document(path)) if path else Endpoints()
    Llms(sections, replace(settings_of(args), no_llm=False), lambda: None).check(model)


def _given_parameters(texts: list[str], template: Path) -> dict[str, str]:
    declared, given = read_template(template).get("Parameters", {}), {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--parameter takes NAME=VALUE, which '{text}' is not.")
        if name not in declared:
            raise InputError(f"The template has no parameter '{name}'.{suggestion(name, declared)}")
        if (allowed := declared[name].get("AllowedValues")) and value not in map(str, allowed):
            raise InputError(f"The parameter {name} takes one of: {', '.join(map(str, allowed))}.")
        given[name] = value
    return given


def _parameters_from_flags(args: argparse.Namespace) -> dict[str, str]:
    settings = settings_of(args)
    return {
        "CorsOrigins": ",".join(settings.cors),
        "Inspector": str(settings.inspector).lower(),
        "NoLlm": str(settings.no_llm).lower(),
        "LogLevel": logging.getLevelName(args.loglevel),
    }


def _overrides(args: argparse.Namespace, configuration: Path) -> dict[str, str]:
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return {name: value for name, value in os.environ.items() if name.startswith("REJOINDER_")} | {
        "STACK_PROJECT_DIR": str(Path.cwd()),
        "STACK_CONFIG_DIR": str(configuration),
        "STACK_ENABLE_API": str(args.enable_api).lower(),
        "XDG_CACHE_HOME": str(cache),
        "REJOINDER_LOG_FILE": str(private_file(args.log_file).resolve()) if args.log_file else "",
    }


def _fill(
    stack: "LocalStack", args: argparse.Namespace, archive: Path | None, secrets: dict[str, str]
) -> None:
    """What a deployment and `rejoinder secrets push` would put in the stack."""
    settings = settings_of(args)
    admin = {
        name: getattr(settings, name)
        for name in ("auth_token", "jwt_secret", "jwt_method", "private_network")
    }
    client("secretsmanager").put_secret_value(
        SecretId=stack.outputs["AdminSecret"], SecretString=json.dumps(admin | {"open": True})
    )
    store_variables(NAME, "config", secrets)
    push = Archives(stack.outputs["Bucket"]).push
    beside = {name: push(newest_archive(path)) for name, path in room_models(Path.cwd()).items()}
    pointer = Pointer(push(archive) if archive else None, beside=beside)
    PointerStore(stack.outputs["Table"]).update(lambda _: pointer)
    for name, launch in stack.functions.launches.items():
        if launch.function.logical_id in _WARMED:
            stack.functions.warm(name)


def _serve(stack: "LocalStack", address: Address, listener: socket.socket) -> None:
    from rejoinder.local.socket_gateway import MAX_MESSAGE_BYTES

    config = address.config_for(
        stack,
        interface="asgi3",
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_ping_interval=None,
        timeout_keep_alive=600,
        timeout_graceful_shutdown=1,
    )
    print(f"The stack {NAME} is up. Its gateway is on {address.url}")
    print(f"Its AWS is moto: AWS_ENDPOINT_URL={stack.emulator.url}", flush=True)
    uvicorn.Server(config).run([listener])
