"""A template's stack on this machine: moto, the real handlers, and what AWS does between them."""

import os
import re
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self

import boto3
from starlette.types import Receive, Scope, Send

from rejoinder.aws.template import read_template
from rejoinder.delivery.runner import Repeater
from rejoinder.jsontext import Json
from rejoinder.local.account import NAME, REGION
from rejoinder.local.definitions import Function, read_functions, statements_by_role
from rejoinder.local.emulator import Emulator
from rejoinder.local.functions import Functions, Instance
from rejoinder.local.http_gateway import HttpGateway
from rejoinder.local.instance import Launch, ProcessInstance
from rejoinder.local.provision import Provisioner
from rejoinder.local.resources import Resources, expand
from rejoinder.local.services import Services
from rejoinder.local.socket_gateway import SocketGateway, socket_stage
from rejoinder.local.triggers import RETRY_SECONDS, Schedules, mapping_poll

_GATEWAY_THREADS = 256


@dataclass(eq=False)
class LocalStack:
    """An ASGI application once entered. From then on, this process's own AWS calls go to moto too.

    `overrides` replace the functions' environment variables, and `url` is where the stack will be served.
    """

    template: Path
    parameters: Mapping[str, str] = field(default_factory=dict)
    overrides: Mapping[str, str] = field(default_factory=dict)
    url: str = ""
    aws_port: int = 0
    start: Callable[[Launch], Instance] = ProcessInstance

    def __enter__(self) -> Self:
        self.emulator = Emulator(self.aws_port)
        with ExitStack() as exits:
            exits.enter_context(self.emulator)
            for name in [name for name in os.environ if name.startswith(("AWS_", "STACK_"))]:
                del os.environ[name]
            # Nothing of the user's own AWS settings may lead a call elsewhere.
            unread = {"AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}
            os.environ.update(self.emulator.environment | unread)
            self._scratch = Path(exits.enter_context(tempfile.TemporaryDirectory(prefix="rejoinder-local-")))
            self._assemble(expand(read_template(self.template)), exits)
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._http if scope["type"] == "http" else self._sockets)(scope, receive, send)

    def _assemble(self, template: Json, exits: ExitStack) -> None:
        session: Any = boto3.Session()
        client = cache(session.client)
        resources = Resources(template, NAME, Provisioner(NAME, client).creators(), self.parameters)
        resources.create_all()
        self.outputs = {
            name: re.sub(r"^(http|ws)s://[^/]+\.execute-api\.[^/]+", self._local_address, value)
            for name, value in resources.outputs().items()
        }
        api, stage = socket_stage(resources)
        launches = [self._launch(function, api, stage) for function in read_functions(resources)]
        self.functions = Functions(launches, self.start)
        threads = ThreadPoolExecutor(_GATEWAY_THREADS)
        exits.callback(threads.shutdown, wait=False, cancel_futures=True)
        exits.callback(self.functions.stop)
        self._http = HttpGateway(resources, self.functions, threads)
        self._sockets = SocketGateway(resources, self.functions, threads)
        self.emulator.put_in_front(
            lambda moto: Services(moto, NAME, self.outputs, self.functions, self._sockets)
        )
        mappings = resources.of_type("AWS::Lambda::EventSourceMapping").values()
        polls = [mapping_poll(m, self.functions, client) for m in mappings if m.get("Enabled", True)]
        polls.append(Schedules(self.functions, statements_by_role(resources), client("sqs")))
        for poll in polls:
            trigger = Repeater("A trigger", poll, RETRY_SECONDS)
            trigger.start()
            exits.callback(trigger.stop, 0)

    def _local_address(self, gateway: re.Match[str]) -> str:
        return gateway[1] + self.url.removeprefix("http")

    def _launch(self, function: Function, api: str, stage: str) -> Launch:
        code = self.template.resolve().parent / function.code
        gateway = f"https://{api}.execute-api.{REGION}.amazonaws.com"
        declared = {
            name: value.replace(gateway, self.emulator.url) for name, value in function.environment.items()
        }
        (temporary := self._scratch / function.name).mkdir()
        runtime = {
            "AWS_LAMBDA_FUNCTION_NAME": function.name,
            "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": str(function.memory),
            "AWS_LAMBDA_INITIALIZATION_TYPE": "on-demand",
            "LAMBDA_TASK_ROOT": str(code),
            "TMPDIR": str(temporary),
        }
        # A path is replaced only where the template gives it, so that leaving it out fails here too.
        overrides = {
            name: value
            for name, value in self.overrides.items()
            if name in declared or not name.startswith("STACK_")
        }
        return Launch(function, dict(os.environ) | declared | runtime | overrides, code, f"{api}/{stage}")
