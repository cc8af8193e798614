"""The models that a function keeps, and loading the live one while the function starts."""

import importlib
import logging
import os
import random
import sys
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from rejoinder.aws.clients import forget_clients
from rejoinder.errors import RejoinderError
from rejoinder.lambdas.environment import Handler, stack

if TYPE_CHECKING:
    from rejoinder.aws.models import S3Models

logger = logging.getLogger(__name__)

_SWITCH_SECONDS = 0.001
_FOR_TURNS = ("rejoinder.runtime.assistant", "rejoinder.storage.dynamo.log")


@cache
def stack_models(*, nlu: bool = True, dialogue: bool = True) -> "S3Models":
    from rejoinder.aws.archives import Archives
    from rejoinder.aws.models import S3Models
    from rejoinder.aws.pointer import PointerStore

    return S3Models(Archives(stack("BUCKET")), PointerStore(stack("TABLE")), nlu=nlu, dialogue=dialogue)


def warm_up(
    models: Callable[[], "S3Models"],
    make_handler: Callable[[], Handler],
    *,
    only_if_nobody_waits: bool = False,
    turns: bool = True,
) -> Handler:
    """Loads the live model beside `make_handler`, which is the place for a function's slow imports.

    It reads no secret and builds no other part, so a snapshot holds neither.
    """
    kind = os.environ.get("AWS_LAMBDA_INITIALIZATION_TYPE", "on-demand")
    if only_if_nobody_waits and kind == "on-demand":
        return make_handler()

    @cache
    def handler() -> Handler:
        for name in _FOR_TURNS if turns else ():
            importlib.import_module(name)
        return make_handler()

    usual_interval = sys.getswitchinterval()
    # The download needs the interpreter for a moment between reads, and would wait 5 ms each time.
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        models().live(meanwhile=handler)
    except RejoinderError as error:
        # Only with the handler is there a log in the stack's format.
        handler()
        logger.warning("The model will be loaded later. %s", error)
    sys.setswitchinterval(usual_interval)
    if kind == "snap-start":
        hooks = importlib.import_module("snapshot_restore_py")
        hooks.register_before_snapshot(forget_clients)
        hooks.register_after_restore(random.seed)
        hooks.register_after_restore(models().expire)
    return handler()
