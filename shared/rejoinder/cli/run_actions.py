"""`rejoinder run actions`: the `rasa-sdk` action server, with its own flags."""

import argparse

from rejoinder.project.own_code import import_own


def add_arguments(parser: argparse.ArgumentParser) -> None:
    from rasa_sdk.cli.arguments import add_endpoint_arguments

    add_endpoint_arguments(parser)
    parser.add_argument("--log-file", help="also log to this file")


def run(args: argparse.Namespace) -> int:
    from rasa_sdk.__main__ import main_from_args

    args.actions = args.actions_module or args.actions or "actions"
    import_own(f"{args.actions}:")
    args.logging_config_file = None
    main_from_args(args)
    return 0
