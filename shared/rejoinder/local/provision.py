"""Creates on moto each kind of resource that the functions use, and names the rest as AWS would."""

import json
import secrets
from collections.abc import Callable
from typing import Any

from rejoinder.jsontext import Json
from rejoinder.local.account import ACCOUNT, REGION
from rejoinder.local.resources import Creator


class Provisioner:
    def __init__(self, stack: str, client: Callable[[str], Any]) -> None:
        self._stack = stack
        self._client = client

    def creators(self) -> dict[str, Creator]:
        return {
            "AWS::DynamoDB::Table": self._table,
            "AWS::S3::Bucket": self._bucket,
            "AWS::SQS::Queue": self._queue,
            "AWS::Events::EventBus": self._bus,
            "AWS::Scheduler::ScheduleGroup": self._schedule_group,
            "AWS::SecretsManager::Secret": self._secret,
            "AWS::SSM::Parameter": self._parameter,
            "AWS::IAM::Role": self._role,
            "AWS::Lambda::Function": self._function,
            "AWS::Lambda::Alias": self._alias,
        }

    def _name(self, logical_id: str) -> str:
        return f"{self._stack}-{logical_id}"

    def _table(self, logical_id: str, properties: Json) -> Json:
        dynamodb, name = self._client("dynamodb"), properties.get("TableName", self._name(logical_id))
        shape = ("AttributeDefinitions", "KeySchema", "BillingMode", "GlobalSecondaryIndexes")
        arguments = {key: properties[key] for key in shape if key in properties}
        if stream := properties.get("StreamSpecification"):
            arguments["StreamSpecification"] = stream | {"StreamEnabled": True}
        table = dynamodb.create_table(TableName=name, **arguments)["TableDescription"]
        if expiry := properties.get("TimeToLiveSpecification"):
            dynamodb.update_time_to_live(TableName=name, TimeToLiveSpecification=expiry)
        streamed = {"StreamArn": table["LatestStreamArn"]} if stream else {}
        return {"Ref": name, "Arn": table["TableArn"]} | streamed

    def _bucket(self, logical_id: str, properties: Json) -> Json:
        s3, name = self._client("s3"), properties.get("BucketName", self._name(logical_id).lower())
        s3.create_bucket(Bucket=name)
        if versioning := properties.get("VersioningConfiguration"):
            s3.put_bucket_versioning(Bucket=name, VersioningConfiguration=versioning)
        return {"Ref": name, "Arn": f"arn:aws:s3:::{name}"}

    def _queue(self, logical_id: str, properties: Json) -> Json:
        made_up = self._name(logical_id) + (".fifo" if properties.get("FifoQueue") else "")
        name = properties.get("QueueName", made_up)
        attributes = {
            key: value if isinstance(value, str) else json.dumps(value)
            for key, value in properties.items()
            if key not in ("QueueName", "Tags")
        }
        url = self._client("sqs").create_queue(QueueName=name, Attributes=attributes)["QueueUrl"]
        return {"Ref": url, "QueueUrl": url, "QueueName": name, "Arn": _arn("sqs", name)}

    def _bus(self, logical_id: str, properties: Json) -> Json:
        name = properties["Name"]
        return {
            "Ref": name,
            "Name": name,
            "Arn": self._client("events").create_event_bus(Name=name)["EventBusArn"],
        }

    def _schedule_group(self, logical_id: str, properties: Json) -> Json:
        name = properties.get("Name", self._name(logical_id))
        return {
            "Ref": name,
            "Arn": self._client("scheduler").create_schedule_group(Name=name)["ScheduleGroupArn"],
        }

    def _secret(self, logical_id: str, properties: Json) -> Json:
        text = properties.get("SecretString", secrets.token_hex(24))
        if key := (generated := properties.get("GenerateSecretString", {})).get("GenerateStringKey"):
            text = json.dumps(json.loads(generated["SecretStringTemplate"]) | {key: text})
        name = properties.get("Name", self._name(logical_id))
        arn = self._client("secretsmanager").create_secret(Name=name, SecretString=text)["ARN"]
        return {"Ref": arn, "Id": arn}

    def _parameter(self, logical_id: str, properties: Json) -> Json:
        name, value = properties.get("Name", self._name(logical_id)), str(properties["Value"])
        self._client("ssm").put_parameter(Name=name, Value=value, Type=properties["Type"])
        return {"Ref": name, "Value": value}

    def _role(self, logical_id: str, properties: Json) -> Json:
        name = self._name(logical_id)
        return {"Ref": name, "Arn": f"arn:aws:iam::{ACCOUNT}:role/{name}"}

    def _function(self, logical_id: str, properties: Json) -> Json:
        name = properties.get("FunctionName", self._name(logical_id))
        return {"Ref": name, "Arn": _arn("lambda", f"function:{name}")}

    def _alias(self, logical_id: str, properties: Json) -> Json:
        arn = _arn("lambda", f"function:{properties['FunctionName']}:{properties['Name']}")
        return {"Ref": arn, "AliasArn": arn}


def _arn(service: str, resource: str) -> str:
    return f"arn:aws:{service}:{REGION}:{ACCOUNT}:{resource}"
