"""`rejoinder doctor`."""

import argparse
import json
import os
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from rejoinder import jsontext
from rejoinder.aws.clients import calling_aws, client
from rejoinder.cli.stack_flags import Stack, add_stack_arguments, named_stack
from rejoinder.errors import InputError, UnavailableError
from rejoinder.project.endpoints import Endpoint
from rejoinder.runtime.endpoint import MAX_REPLY_BYTES, EndpointClient

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_DEAD_QUEUES = {
    "JobDeadQueue": "Users' messages got no answer. Mend the cause, then redrive it in the SQS console.",
    "TimerDeadQueue": "Reminders or replies failed. Mend the cause, then redrive it in the SQS console.",
    "RelayDeadQueue": "Commits did not leave the stream. Publish them again with: rejoinder export",
}


class Finding(NamedTuple):
    # `ok`, `note` or `FIX`.
    verdict: str
    name: str
    detail: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--url", help="a server (default: http://localhost:5005, unless a stack is named)")
    parser.add_argument(
        "-t", "--auth-token", default=os.environ.get("REJOINDER_AUTH_TOKEN"), help="the admin token"
    )
    parser.add_argument("--jwt", help="an admin's JWT, in place of the token")
    add_stack_arguments(parser, optional=True)


def run(args: argparse.Namespace) -> int:
    if stack := named_stack(args):
        findings = _stack_findings(stack, args)
    else:
        findings = _server_findings(args.url or "http://localhost:5005", args.auth_token, args.jwt)
    faults = 0
    for verdict, name, detail in findings:
        print(f"{verdict:<5} {name}: {detail}", flush=True)
        faults += verdict == "FIX"
    return int(faults > 0)


def _server_findings(url: str, token: str | None, jwt: str | None) -> Iterator[Finding]:
    try:
        status, version = _get(url, "/version")
        if status != 200 or not isinstance(version, dict) or "rejoinder_version" not in version:
            yield Finding("FIX", "server", f"{url} answers, but is not rejoinder. Check --url.")
            return
        yield Finding("ok", "server", f"rejoinder {version['rejoinder_version']} answers at {url}.")
        if urlsplit(url).hostname not in _THIS_MACHINE and _get(url, "/status")[0] in (200, 409):
            yield Finding(
                "FIX", "access", "Anyone can use the API. Give the server --auth-token or --jwt-secret."
            )
        status, checks = _get(url, "/status/checks", jwt or token)
        if status == 401 and token:
            # A server that also takes JWTs reads every bearer as one.
            status, checks = _get(url, "/status/checks", token, scheme="Token")
    except UnavailableError as error:
        yield Finding(
            "FIX", "server", f"{error} Start it with `rejoinder run`, or name it with --url or --stack."
        )
        return
    if status == 200:
        yield from (
            Finding("ok" if check["ok"] else "FIX", check["name"], check["detail"]) for check in checks
        )
    elif status == 404:
        yield Finding("note", "checks", "The model, store and actions can be checked only with --enable-api.")
    elif status in (401, 403):
        yield Finding("FIX", "checks", "The server wants the admin credential. Give --auth-token or --jwt.")
    else:
        reason = checks.get("message") if isinstance(checks, dict) else "Its log says why."
        yield Finding("FIX", "checks", f"The server answered {status}. {reason}")


def _get(url: str, path: str, credential: str | None = None, *, scheme: str = "Bearer") -> tuple[int, Any]:
    server = EndpointClient(Endpoint(url=url.rstrip("/") + path), timeout=40)
    response = server.request(
        "GET",
        None,
        {"Authorization": f"{scheme} {credential.encode().decode('latin-1')}"} if credential else {},
    )
    try:
        with server.http.reading():
            return response.status, jsontext.loads(response.read(MAX_REPLY_BYTES))
    except InputError:
        return response.status, None


def _stack_findings(stack: Stack, args: argparse.Namespace) -> Iterator[Finding]:
    # `rejoinder local` has no alarms or backups, and so no real topic.
    is_emulated = not stack.outputs["Alarms"].startswith("arn:")
    for check in (_dead_letters,) if is_emulated else (_dead_letters, _alarms, _backups):
        try:
            with calling_aws("AWS"):
                yield from check(stack)
        except UnavailableError as error:
            yield Finding("note", check.__name__.strip("_").replace("_", " "), f"Not checked. {error}")
    token = args.auth_token
    if not (token or args.jwt):
        with calling_aws("The admin secret"):
            secret = client("secretsmanager").get_secret_value(SecretId=stack.outputs["AdminSecret"])
        token = json.loads(secret["SecretString"]).get("auth_token")
    yield from _server_findings(args.url or stack.outputs["ApiUrl"], token, args.jwt)


def _dead_letters(stack: Stack) -> Iterator[Finding]:
    for queue, advice in _DEAD_QUEUES.items():
        found = client("sqs").get_queue_attributes(
            QueueUrl=stack.outputs[queue], AttributeNames=["ApproximateNumberOfMessages"]
        )
        count = int(found["Attributes"]["ApproximateNumberOfMessages"])
        yield (
            Finding("FIX", queue, f"It holds {count}. {advice}")
            if count
            else Finding("ok", queue, "It is empty.")
        )


def _alarms(stack: Stack) -> Iterator[Finding]:
    topic = stack.outputs["Alarms"]
    pages = client("cloudwatch").get_paginator("describe_alarms").paginate(StateValue="ALARM")
    ringing = [
        alarm for page in pages for alarm in page["MetricAlarms"] if topic in alarm.get("AlarmActions", ())
    ]
    for alarm in ringing:
        yield Finding("FIX", alarm["AlarmName"], alarm.get("AlarmDescription") or alarm["StateReason"])
    if not ringing:
        yield Finding("ok", "alarms", "None is ringing.")
    if not client("sns").list_subscriptions_by_topic(TopicArn=topic)["Subscriptions"]:
        yield Finding("note", "alarms", f"Nobody would hear one. Subscribe to {topic}.")


def _backups(stack: Stack) -> Iterator[Finding]:
    table, bucket = stack.outputs["Table"], stack.outputs["Bucket"]
    backups = client("dynamodb").describe_continuous_backups(TableName=table)
    recovery = backups["ContinuousBackupsDescription"].get("PointInTimeRecoveryDescription", {})
    if recovery.get("PointInTimeRecoveryStatus") == "ENABLED":
        earliest = recovery.get("EarliestRestorableDateTime")
        reach = f", back to {earliest:%Y-%m-%d}" if earliest else ""
        yield Finding("ok", "backups", f"Point-in-time recovery is on{reach}.")
    else:
        yield Finding(
            "FIX",
            "backups",
            "Point-in-time recovery is off for the table. Switch it on with: aws dynamodb "
            f"update-continuous-backups --table-name {table} "
            "--point-in-time-recovery-specification PointInTimeRecoveryEnabled=true",
        )
    if client("s3").get_bucket_versioning(Bucket=bucket).get("Status") == "Enabled":
        yield Finding("ok", "backups", "The bucket keeps old versions of its files.")
    else:
        yield Finding(
            "FIX",
            "backups",
            "Versioning is off for the bucket. Switch it on with: aws s3api put-bucket-versioning "
            f"--bucket {bucket} --versioning-configuration Status=Enabled",
        )
