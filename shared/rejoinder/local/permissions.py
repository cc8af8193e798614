"""Refuses each AWS call of this process that a role's statements do not allow.

moto's own check is wrong for DynamoDB. This one knows actions, resources and the partition
keys of DynamoDB, and no other condition.
It imports nothing of this package, so that it can also be run inside a built function.
"""

import sys
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

from botocore import handlers
from botocore.exceptions import ClientError

from rejoinder.aws.direct import DirectClient

Statement = dict[str, Any]

DENIED = "is not authorized to perform"
_SCOPE = "us-east-1:123456789012"
_RENAMED = {
    "bedrock:Converse": "bedrock:InvokeModel",
    "lambda:Invoke": "lambda:InvokeFunction",
    "s3:HeadObject": "s3:GetObject",
    "s3:HeadBucket": "s3:ListBucket",
    "s3:ListObjects": "s3:ListBucket",
    "s3:ListObjectsV2": "s3:ListBucket",
    "s3:ListObjectVersions": "s3:ListBucketVersions",
    "s3:CreateMultipartUpload": "s3:PutObject",
    "s3:UploadPart": "s3:PutObject",
    "s3:CompleteMultipartUpload": "s3:PutObject",
    "s3:CopyObject": "s3:PutObject",
    "sqs:SendMessageBatch": "sqs:SendMessage",
    "sqs:DeleteMessageBatch": "sqs:DeleteMessage",
    "sqs:ChangeMessageVisibilityBatch": "sqs:ChangeMessageVisibility",
}


def allows(
    statements: Sequence[Statement], action: str, resource: str | None, partitions: Sequence[str] = ()
) -> bool:
    """Without a resource, the action alone decides."""
    effects = {
        statement["Effect"]
        for statement in statements
        if any(fnmatchcase(action.lower(), pattern.lower()) for pattern in _listed(statement.get("Action")))
        and (resource is None or any(fnmatchcase(resource, p) for p in _listed(statement.get("Resource"))))
        and all(_covers(statement, partition) for partition in partitions)
    }
    return effects == {"Allow"}


def enforce(function: str, statements: Sequence[Statement], socket_api: str) -> None:
    def check(service: str, operation: str, params: dict[str, Any]) -> None:
        partitions = _partitions(params) if service == "dynamodb" else ()
        for action, resource in _needs(service, operation, params, socket_api):
            if not allows(statements, action, resource, partitions):
                message = f"{function} {DENIED} {action} on {resource or 'anything'}. See template.yaml."
                # The caller may swallow the error, and the refusal must still be seen.
                print(message, file=sys.stderr, flush=True)
                raise ClientError({"Error": {"Code": "AccessDeniedException", "Message": message}}, operation)

    def check_botocore(params: dict[str, Any], model: Any, **_: Any) -> None:
        metadata = model.service_model.metadata
        check(metadata.get("signingName") or metadata["endpointPrefix"], model.name, params)

    def checked_call(client: DirectClient, method: str, /, **params: Any) -> Any:
        check(client.service, method.title().replace("_", ""), params)
        return call(client, method, **params)

    handlers.BUILTIN_HANDLERS.append(("provide-client-params", check_botocore))
    call, DirectClient.call = DirectClient.call, checked_call  # type: ignore[method-assign]


def _covers(statement: Statement, partition: str) -> bool:
    for operator, wanted in (("ForAllValues:StringLike", True), ("ForAllValues:StringNotLike", False)):
        patterns = _listed(statement.get("Condition", {}).get(operator, {}).get("dynamodb:LeadingKeys"))
        if patterns and any(fnmatchcase(partition, pattern) for pattern in patterns) != wanted:
            return False
    return True


def _partitions(request: Any) -> list[str]:
    """The partition keys in a request, which our queries always call `:pk`."""
    if isinstance(request, dict):
        if keys := [
            request[name].get("S", "") for name in ("pk", ":pk") if isinstance(request.get(name), dict)
        ]:
            return keys
        request = list(request.values())
    return [key for part in request for key in _partitions(part)] if isinstance(request, list) else []


def _needs(service: str, operation: str, params: Any, socket_api: str) -> Iterator[tuple[str, str | None]]:
    action = _RENAMED.get(f"{service}:{operation}", f"{service}:{operation}")
    if action == "s3:DeleteObject" and "VersionId" in params:
        action = "s3:DeleteObjectVersion"
    if service == "execute-api":
        yield "execute-api:ManageConnections", _arn(service, f"{socket_api}/POST/@connections/id")
    elif action.startswith("dynamodb:Transact"):
        for step in params["TransactItems"]:
            ((kind, details),) = step.items()
            yield f"dynamodb:{kind}Item", _arn(service, f"table/{details['TableName']}")
    elif action == "s3:DeleteObjects":
        for item in params["Delete"]["Objects"]:
            yield "s3:DeleteObject", f"arn:aws:s3:::{params['Bucket']}/{item['Key']}"
    else:
        yield from ((action, resource) for resource in _resources(service, params) or [None])
    if action in ("scheduler:CreateSchedule", "scheduler:UpdateSchedule"):
        yield "iam:PassRole", params["Target"]["RoleArn"]


def _resources(service: str, params: Any) -> Sequence[str | None]:
    match service, params:
        case "s3", {"Bucket": bucket}:
            return [f"arn:aws:s3:::{bucket}" + (f"/{params['Key']}" if "Key" in params else "")]
        case "dynamodb", {"TableName": table}:
            return [_arn(service, f"table/{table}")]
        case "dynamodb", {"RequestItems": tables}:
            return [_arn(service, f"table/{table}") for table in tables]
        case "sqs", {"QueueUrl": url}:
            return [_arn(service, url.rpartition("/")[2])]
        case "events", _:
            buses = [entry.get("EventBusName") for entry in params.get("Entries", [])] or [params.get("Name")]
            return [_arn(service, f"event-bus/{bus or 'default'}", bus) for bus in buses]
        case "scheduler", {"Name": name}:
            return [_arn(service, f"schedule/{params.get('GroupName', 'default')}/{name}")]
        case ("ssm", {"Name": name}) | ("ssm", {"Path": name}):
            return [_arn(service, f"parameter/{name.lstrip('/')}", name)]
        case "secretsmanager", {"SecretId": name}:
            return [_arn(service, f"secret:{name}-AbCdEf", name)]
        case "lambda", {"FunctionName": name}:
            return [_arn(service, f"function:{name}", name)]
    return []


def _arn(service: str, resource: str, given: str | None = None) -> str:
    return given if given and given.startswith("arn:") else f"arn:aws:{service}:{_SCOPE}:{resource}"


def _listed(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(value or [])
