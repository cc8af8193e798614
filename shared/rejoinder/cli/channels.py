"""`rejoinder channels`: print each channel's webhook URL, and register it."""

import argparse
from pathlib import Path

from rejoinder.channels.channel import Channel
from rejoinder.channels.credentials_file import read_credentials
from rejoinder.channels.registry import Channels, load_channels
from rejoinder.cli.stack_flags import add_stack_arguments, named_stack
from rejoinder.errors import InputError, NotFoundError, RejoinderError
from rejoinder.project.files import usual_file
from rejoinder.urls import web_host

_LOCAL = "http://localhost:5005"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="CHANNEL", help="only these keys of the credentials file")
    parser.add_argument("--credentials", type=Path, help="default: credentials.yml")
    parser.add_argument(
        "--url", help=f"the bot's public address (default: that of --stack, each webhook_url, or {_LOCAL})"
    )
    parser.add_argument(
        "--register", action="store_true", help="give each URL to its vendor, in place of the one it has"
    )
    add_stack_arguments(parser, optional=True)


def run(args: argparse.Namespace) -> int:
    args.credentials = args.credentials or usual_file("credentials") or Path("credentials.yml")
    if args.url and not web_host(args.url):
        raise InputError("--url must start with https:// or http://.")
    deployed = stack.outputs if (stack := named_stack(args)) else {}
    channels = _load(args.credentials, args.names)
    if not channels.names:
        print(f"{args.credentials} names no channels.")
    width, failed = max(map(len, channels.names), default=0), False
    for name in channels.names:
        # Only the site has sockets at their usual paths. Webhooks go straight to the gateway.
        site = deployed.get("SiteUrl") if name in ("socketio", "widget") else None
        url, outcome = _url(channels, name, args.url or site or deployed.get("ApiUrl")), ""
        if name == "socketio" and deployed.get("SocketUrl") and not (args.url or site):
            url = deployed["SocketUrl"]
            outcome = "WebSockets only: see docs/reference/channels/socketio.md for the client's options"
        if name in channels.messengers:
            url = channels.messengers[name].url_for_vendor(url)
        if args.register and name in channels.messengers:
            try:
                outcome = _register(channels.messengers[name], url)
            except RejoinderError as error:
                outcome, failed = f"not registered: {error}", True
        print(f"{name:<{width}}  {url}  {outcome}".rstrip())
    return int(failed)


def _load(path: Path, names: list[str]) -> Channels:
    credentials = read_credentials(path)
    if unknown := [name for name in names if name not in credentials]:
        raise NotFoundError(f"{path} has no channel '{unknown[0]}'. It has: {', '.join(credentials)}.")
    return load_channels({name: credentials[name] for name in names or credentials})


def _url(channels: Channels, name: str, public: str | None) -> str:
    settings = channels.settings(name)
    if not public and settings.get("webhook_url"):
        return str(settings["webhook_url"])
    base = (public or _LOCAL).rstrip("/")
    if name == "socketio":
        return f"{base}/{str(settings.get('socketio_path') or 'socket.io').strip('/')}/"
    return base if name == "widget" else f"{base}/webhooks/{name}/webhook"


def _register(channel: Channel, url: str) -> str:
    if url.startswith(_LOCAL):
        raise InputError("no vendor can reach localhost. Pass the bot's public address as --url.")
    return "registered" if channel.register(url) else "enter this in the vendor's console"
