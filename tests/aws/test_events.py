"""Each function takes its payload from events/.

With REJOINDER_BUILT set, as `.ci/deploy-check` does, they are the built ones, under Lambda's runtime client.
"""

import base64
import json
import os
from pathlib import Path

import pytest

from rejoinder.project.yaml_io import dump_yaml, read_yaml
from tests.aws.helpers import ADMIN_TOKEN, TINY_PROJECT, sample
from tests.support.server import ROOT

BUILT = os.environ.get("REJOINDER_BUILT")


@pytest.fixture(scope="module")
def functions(request):
    if not BUILT:
        running = request.getfixturevalue("stack")
        yield Functions(running.client, running.outputs)
        return
    from rejoinder.local.stack import LocalStack
    from tests.support.lambda_runtime import RuntimeInstance

    with LocalStack(Path(BUILT, "template.yaml"), start=RuntimeInstance) as built:
        secret = json.dumps({"auth_token": ADMIN_TOKEN})
        client = built.emulator.client
        client("secretsmanager").put_secret_value(SecretId=built.outputs["AdminSecret"], SecretString=secret)
        functions = Functions(client, built.outputs)
        assert (answer := functions.install())["Status"] == "SUCCESS", answer
        yield functions


class Functions:
    def __init__(self, client, outputs):
        self.client, self.outputs = client, outputs

    def invoke(self, name, event=None):
        payload = json.dumps(event or sample(name))
        response = self.client("lambda").invoke(
            FunctionName=f"rejoinder-local-{name.title()}Function", Payload=payload
        )
        answer = json.load(response["Payload"])
        assert "FunctionError" not in response, answer
        return answer

    def body(self, name, event=None):
        answer = self.invoke(name, event)
        assert answer["statusCode"] == 200, answer
        return json.loads(answer["body"])

    def api(self, method, path, body=None):
        event = sample("api") | {"body": json.dumps(body)}
        event["requestContext"]["http"] |= {"method": method, "path": path}
        return self.body("api", event)

    def install(self, **changes):
        s3, where = self.client("s3"), {"Bucket": self.outputs["Bucket"], "Key": "response"}
        self.invoke(
            "install",
            sample("install") | changes | {"ResponseURL": s3.generate_presigned_url("put_object", where)},
        )
        return json.load(s3.get_object(**where)["Body"])

    def train(self, path, text):
        s3, bucket, job_id = self.client("s3"), self.outputs["Bucket"], sample("train")["job_id"]
        request = sample("api") | {"body": base64.b64encode(text.encode()).decode(), "isBase64Encoded": True}
        request["rawQueryString"] = "save_to_default_model_directory=false"
        request["requestContext"]["http"] |= {"method": "POST", "path": path}
        stored = json.dumps({"version": 1, "request": request})
        s3.put_object(Bucket=bucket, Key=f"training/pending/{job_id}", Body=stored)
        self.invoke("train")
        result = s3.get_object(Bucket=bucket, Key=f"training/done/{job_id}")
        assert result["Metadata"]["status"] == "200", result["Body"].read()
        return result


def test_every_function_has_a_payload_and_a_test():
    names = {folder.name for folder in (ROOT / "functions").iterdir()}
    assert names == {path.stem for path in (ROOT / "events").glob("*.json")}
    assert {f"test_{name}" for name in names} <= globals().keys()


def test_install(functions):
    answer = functions.install()
    assert len(answer.pop("Data")["Model"]) == 8
    assert answer == {
        "Status": "SUCCESS",
        "PhysicalResourceId": "model",
        **{key: sample("install")[key] for key in ("StackId", "RequestId", "LogicalResourceId")},
    }


def test_an_upgrade_keeps_the_live_model_its_history_and_the_secrets(functions):
    ssm, secrets, dynamodb = map(functions.client, ("ssm", "secretsmanager", "dynamodb"))
    key = {
        "TableName": functions.outputs["Table"],
        "Key": {"pk": {"S": "stack#model"}, "sk": {"S": "pointer"}},
    }
    before = dynamodb.get_item(**key)["Item"]
    # As release 0.2 left them, with the same built model and one that was rolled back from.
    pointer = json.loads(before["pointer"]["S"]) | {"earlier": ["last.tar.gz", "oldest.tar.gz"]}
    earlier = {"config/OLD_TOKEN": "kept", "config/by-hand": "x", "actions/OLD_KEY": "é\n{}"}
    ssm.put_parameter(Name="/rejoinder/rejoinder-local/model", Value=json.dumps(pointer), Type="String")
    for name, value in earlier.items():
        ssm.put_parameter(Name=f"/rejoinder/rejoinder-local/{name}", Value=value, Type="SecureString")
    dynamodb.delete_item(**key)

    assert functions.install(OldResourceProperties={"Build": "1"})["Status"] == "SUCCESS"

    assert json.loads(dynamodb.get_item(**key)["Item"]["pointer"]["S"]) == pointer
    config, actions = (
        json.loads(
            secrets.get_secret_value(SecretId=f"rejoinder-variables/rejoinder-local/{it}")["SecretString"]
        )
        for it in ("config", "actions")
    )
    assert (config["OLD_TOKEN"], actions["OLD_KEY"]) == ("kept", "é\n{}") and "OLD_KEY" not in config
    # Later deployments leave Parameter Store alone.
    dynamodb.put_item(TableName=key["TableName"], Item=before)
    assert functions.install()["Status"] == "SUCCESS"
    assert dynamodb.get_item(**key)["Item"]["pointer"] == before["pointer"]


def test_webhook(functions):
    assert functions.body("webhook")[0]["text"].startswith("Hello")


def test_parse(functions):
    assert functions.body("parse")["intent"]["name"] == "greet"


def test_predict(functions):
    assert (
        max(functions.body("predict")["scores"], key=lambda score: score["score"])["action"] == "utter_greet"
    )


def test_api(functions):
    assert functions.body("api")["model_file"].endswith(".tar.gz")


def test_actions(functions):
    answer = functions.invoke("actions")
    assert (answer["status"], answer["body"]["events"][0]["event"]) == (200, "cancel_reminder")


def test_worker(functions):
    assert functions.invoke("worker") == {"batchItemFailures": []}
    events = functions.api("GET", "/conversations/5218740963/tracker")["events"]
    assert any(event.get("name") == "utter_greet" for event in events)


def test_reminder(functions):
    reminder = {"event": "reminder", "timestamp": 1767261600.5, "intent": "reminder_due"}
    reminder |= {
        "date_time": "2026-01-01T10:01:00+00:00",
        "name": "customer_reminder",
        "kill_on_user_msg": False,
    }
    functions.api("POST", "/conversations/sam/tracker/events", reminder)
    assert functions.invoke("reminder") == {"batchItemFailures": []}
    events = functions.api("GET", "/conversations/sam/tracker")["events"]
    assert any(event.get("name") == "utter_reminder" for event in events)


def test_relay(functions):
    sqs, events, bus = functions.client("sqs"), functions.client("events"), functions.outputs["Bus"]
    url = sqs.create_queue(QueueName="relayed")["QueueUrl"]
    events.put_rule(Name="kim", EventBusName=bus, EventPattern='{"detail": {"conversation_id": ["kim"]}}')
    events.put_targets(
        Rule="kim",
        EventBusName=bus,
        Targets=[{"Id": "1", "Arn": "arn:aws:sqs:us-east-1:123456789012:relayed"}],
    )
    assert functions.invoke("relay") == {"batchItemFailures": []}
    assert "customer_reminder" in sqs.receive_message(QueueUrl=url)["Messages"][0]["Body"]


def test_dispatch(functions):
    scheduler, group = functions.client("scheduler"), functions.outputs["ScheduleGroup"]
    before = len(scheduler.list_schedules(GroupName=group)["Schedules"])
    assert functions.invoke("dispatch") == {"batchItemFailures": []}
    assert len(scheduler.list_schedules(GroupName=group)["Schedules"]) == before + 1


def test_train(functions):
    assert functions.train("/model/train", TINY_PROJECT)["Body"].read(2) == b"\x1f\x8b"
    assert json.load(functions.train("/model/test/intents", TINY_PROJECT)["Body"])["intent_evaluation"]


@pytest.mark.skipif(not BUILT, reason="it checks that the pruned training layer is whole")
def test_train_with_the_default_pipeline(functions):
    example = ROOT / "examples/bike_shop"
    parts = [read_yaml(path) for path in [example / "domain.yml", *sorted(example.glob("data/*.yml"))]]
    whole = {"language": "en"}
    for key, value in (item for part in parts for item in part.items()):
        earlier = whole.get(key)
        whole[key] = (
            earlier + value
            if isinstance(earlier, list)
            else earlier | value
            if isinstance(earlier, dict)
            else value
        )
    assert functions.train("/model/train", dump_yaml(whole))["ContentLength"] > 10_000_000


def test_socket(functions):
    assert functions.invoke("socket") == {"statusCode": 200}
    key = {"pk": {"S": f"socket#{sample('socket')['requestContext']['connectionId']}"}, "sk": {"S": "socket"}}
    assert functions.client("dynamodb").get_item(TableName=functions.outputs["Table"], Key=key)["Item"]
