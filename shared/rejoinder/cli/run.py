"""`rejoinder run`."""

import argparse
import os
from dataclasses import replace

from rejoinder.cli.flags import at_least
from rejoinder.cli.server_flags import add_server_arguments, address_of, options_of
from rejoinder.serve.server import serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_server_arguments(parser)
    parser.add_argument(
        "--workers",
        type=at_least(1),
        default=os.environ.get("SANIC_WORKERS") or None,
        help="processes that take turns (default: one, and under load up to one a core)",
    )


def run(args: argparse.Namespace) -> None:
    # Requests already run side by side, and numpy's own threads would only spin between them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    serve(replace(options_of(args), workers=args.workers), address_of(args))
