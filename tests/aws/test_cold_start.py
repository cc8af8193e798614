"""What a function does before its first event."""

import json
import os
import subprocess
import sys

from rejoinder.aws.configuration import Configuration
from tests.aws.helpers import sample

_ACKNOWLEDGE = """
import json, sys, types
from rejoinder.lambdas.webhook import handler
answer = handler(json.load(sys.stdin), types.SimpleNamespace(function_name="webhook"))
print(json.dumps([answer["statusCode"], list(sys.modules)]))
"""
_RUN_A_JOB = """
import json
from rejoinder.errors import UnavailableError
from rejoinder.lambdas import host, webhook
from rejoinder.runtime.inbox import message_job
from rejoinder.runtime.ports import Inbound, Route
try:
    host.current_host().run_job(message_job(Inbound("kim", "hello", Route("shop"))))
except UnavailableError as error:
    print(json.dumps(str(error)))
"""
_OWN_CHANNEL = """
import rejoinder
class Shop(rejoinder.Channel):
    name = "shop"
    verify = read = send = print
"""
_SNAPSHOT = """
import json, random, sys, types
before, after = [], []
sys.modules["snapshot_restore_py"] = types.SimpleNamespace(
    register_before_snapshot=before.append, register_after_restore=after.append
)
from rejoinder.aws.clients import _client
from rejoinder.lambdas import host, webhook
[hook() for hook in before]
held = [bool(_client.cache_info().currsize), "configuration" in vars(host.current_host())]
state, draws = random.getstate(), set()
for copy in range(2):
    random.setstate(state)
    [hook() for hook in after]
    draws.add(random.random())
print(json.dumps(["rejoinder.runtime.assistant" in sys.modules, held, len(draws)]))
"""


def last_line_of(script, stack, folder, event=None, **variables):
    variables |= {
        "AWS_LAMBDA_FUNCTION_NAME": "webhook",
        "AWS_REGION": "us-east-1",
        "STACK_NAME": stack.name,
        "STACK_TABLE": stack.outputs["Table"],
        "STACK_BUCKET": stack.outputs["Bucket"],
        "STACK_JOB_QUEUE_URL": stack.outputs["JobQueue"],
        "STACK_PROJECT_DIR": str(folder),
        "STACK_CONFIG_DIR": str(folder),
        "TMPDIR": str(folder),
    }
    done = subprocess.run(
        [sys.executable, "-c", script],
        input=json.dumps(event),
        env=os.environ | stack.environment | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1]), done.stdout


def test_acknowledging_loads_no_model_and_a_channel_without_its_secret_stops_no_other(stack, tmp_path):
    telegram = {"access_token": "1:a", "secret_token": "right"}
    Configuration(credentials={"telegram": telegram, "slack": {"slack_token": "${UNPUSHED}"}}).write(tmp_path)
    event = sample("webhook") | {"body": json.dumps(sample("messengers/telegram"))}
    event["headers"]["x-telegram-bot-api-secret-token"] = "right"
    event["requestContext"]["http"]["path"] = "/webhooks/telegram/webhook"
    (status, modules), log = last_line_of(_ACKNOWLEDGE, stack, tmp_path, event)
    assert status == 200
    assert not {"botocore.client", "numpy", "pydantic", "yaml", "rejoinder.model.model"} & set(modules)
    assert "'slack' is switched off. It lacks UNPUSHED. Run: rejoinder secrets push" in log


def test_a_message_waits_while_the_projects_own_channel_lacks_its_secret(stack, tmp_path):
    (tmp_path / "own.py").write_text(_OWN_CHANNEL)
    Configuration(credentials={"own.Shop": {"key": "${UNPUSHED}"}}).write(tmp_path)
    assert "'shop' is switched off" in last_line_of(_RUN_A_JOB, stack, tmp_path)[0]


def test_without_messengers_the_model_is_loaded_before_the_first_event(stack, tmp_path):
    Configuration(credentials={"rest": None, "widget": None}).write(tmp_path)
    line, _ = last_line_of("import rejoinder.lambdas.webhook", stack, tmp_path)
    assert line["message"].startswith("Loaded the model")


def test_a_snapshot_holds_the_model_but_no_connection_secret_or_seed(stack, tmp_path):
    Configuration(credentials={"telegram": {}}).write(tmp_path)
    result, log = last_line_of(_SNAPSHOT, stack, tmp_path, AWS_LAMBDA_INITIALIZATION_TYPE="snap-start")
    assert result == [True, [False, False], 2] and "Loaded the model" in log
