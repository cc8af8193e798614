"""The flags that `run`, `shell` and `local` share."""

import argparse
import logging
import os
from dataclasses import replace
from pathlib import Path

from rejoinder.channels.credentials_file import read_credentials
from rejoinder.cli.flags import accept_unused, add_model, add_no_llm, given_or_default, model_name
from rejoinder.errors import InputError
from rejoinder.http.auth import is_loopback
from rejoinder.private import private_file
from rejoinder.project.endpoints import Endpoint, read_endpoints
from rejoinder.serve.host import Options
from rejoinder.serve.server import Address
from rejoinder.settings import Settings


def add_server_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--endpoints", type=Path, help="default: endpoints.yml")
    parser.add_argument("--credentials", type=Path, help="default: credentials.yml, or else the REST channel")
    parser.add_argument("--connector", help="serve only this channel")
    parser.add_argument("--actions", metavar="MODULE", help="run this package's custom actions in process")
    add_no_llm(parser)
    parser.add_argument("--remote-storage", choices=["aws", "gcs", "azure"], help="where --model is stored")
    parser.add_argument(
        "-i",
        "--interface",
        help="to listen on (default: 0.0.0.0, or 127.0.0.1 if the API or inspector has no token)",
    )
    parser.add_argument("-p", "--port", type=_port, default=5005, help="to listen on (default: 5005)")
    parser.add_argument("--enable-api", action="store_true", help="serve the HTTP API beside the channels")
    parser.add_argument("--inspect", action="store_true", help="serve the inspector at /inspector")
    parser.add_argument("-t", "--auth-token", help="the API and the inspector then need this token")
    parser.add_argument(
        "--private-network",
        action="store_true",
        help="serve the API and the inspector to other machines with no token, since all of them are trusted",
    )
    parser.add_argument("--jwt-secret", default=os.environ.get("JWT_SECRET"), help="or a public key")
    parser.add_argument("--jwt-method", default=os.environ.get("JWT_METHOD"), help="default: HS256")
    parser.add_argument("--cors", nargs="*", metavar="ORIGIN", help='origins allowed to call, or "*"')
    parser.add_argument("--log-file", type=Path, help="also log to this file")
    for name in ("certificate", "keyfile", "ca-file", "password"):
        parser.add_argument(f"--ssl-{name}", help="for HTTPS")
    accept_unused(parser, "--use-syslog")
    for name in ("syslog-address", "syslog-port", "syslog-protocol", "response-timeout", "request-timeout"):
        accept_unused(parser, f"--{name}", takes_value=True)
    accept_unused(parser, "--jwt-private-key", takes_value=True)


def settings_of(args: argparse.Namespace) -> Settings:
    return Settings.load(
        auth_token=args.auth_token or os.environ.get("AUTH_TOKEN"),
        jwt_secret=args.jwt_secret,
        jwt_method=args.jwt_method,
        cors=args.cors,
        inspector=args.inspect or None,
        private_network=args.private_network or None,
        no_llm=args.no_llm,
    )


def address_of(args: argparse.Namespace) -> Address:
    settings = settings_of(args)
    is_guarded = (
        settings.has_credential or settings.private_network or not (args.enable_api or settings.inspector)
    )
    interface = args.interface or ("0.0.0.0" if is_guarded else "127.0.0.1")
    if not (is_guarded or is_loopback(interface)):
        raise InputError(
            f"On {interface}, anyone who reaches the port could read and erase every conversation. Add "
            "--auth-token or --jwt-secret, or listen on this machine alone with -i 127.0.0.1. If only "
            "trusted machines can reach it, as in a closed Docker network, add --private-network."
        )
    return Address(
        interface, args.port, args.ssl_certificate, args.ssl_keyfile, args.ssl_ca_file, args.ssl_password
    )


def options_of(args: argparse.Namespace) -> Options:
    if args.log_file:
        handler = logging.FileHandler(private_file(args.log_file), encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s %(message)s"))
        logging.getLogger().addHandler(handler)
    endpoints = read_endpoints(endpoints_file := given_or_default(args.endpoints, "endpoints.yml"))
    if args.actions:
        given = endpoints.action_endpoint or Endpoint()
        in_process = replace(given, options={**given.options, "actions_module": args.actions})
        endpoints = replace(endpoints, action_endpoint=in_process)
    path = given_or_default(args.credentials, "credentials.yml")
    credentials = read_credentials(path) if path else {"rest": {}}
    if args.connector:
        credentials = {args.connector: credentials.get(args.connector, {})}
    return Options(
        model_name(args),
        settings_of(args),
        endpoints,
        credentials,
        args.remote_storage,
        args.enable_api,
        endpoints_file,
    )


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 65535):
        raise argparse.ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)
