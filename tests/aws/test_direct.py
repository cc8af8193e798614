"""The calls that a function makes without botocore: the same requests, results and errors as with it."""

import json
import os
import socket
import ssl
import subprocess
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from datetime import datetime

import botocore.session
import pytest
from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.exceptions import ClientError, ConnectionClosedError, EndpointConnectionError, ReadTimeoutError

from rejoinder.aws.clients import client, forget_clients, session
from rejoinder.aws.direct import DirectClient, address_of
from rejoinder.aws.variables import load_variables, store_variables
from tests.support.moto import create_table
from tests.support.server import free_port, stand_in

KEY = {"pk": {"S": 'é\ud800 "x"'}, "sk": {"S": "B"}}


@pytest.fixture(autouse=True)
def in_a_function(aws, monkeypatch):
    for name in [name for name in os.environ if name.upper().endswith("_PROXY")]:
        monkeypatch.delenv(name)
    keys = {"AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing", "AWS_SESSION_TOKEN": "a/b+c="}
    for name, value in (keys | {"AWS_LAMBDA_FUNCTION_NAME": "turns", "AWS_REGION": "us-east-1"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("rejoinder.aws.direct.random.random", lambda: 0)


class UnsentError(Exception):
    pass


@pytest.mark.parametrize(
    ("service", "method", "arguments"),
    [
        ("dynamodb", "put_item", {"TableName": "table", "Item": KEY | {"body": {"B": b"\0\xff"}}}),
        ("dynamodb", "batch_write_item", {"RequestItems": {"table": [{"DeleteRequest": {"Key": KEY}}]}}),
        ("secretsmanager", "get_secret_value", {"SecretId": "a/b"}),
        ("sqs", "send_message", {"QueueUrl": "https://queue.example/1/q", "MessageBody": "é"}),
        ("s3", "get_object", {"Bucket": "bucket", "Key": "models/a b+é~%41//c.tar.gz"}),
        ("lambda", "invoke", {"FunctionName": "arn:aws:lambda:us-east-1:1:function:f:live", "Payload": "{}"}),
    ],
)
def test_a_request_is_botocores_and_has_its_signature(service, method, arguments, aws, monkeypatch):
    class Caught:
        def request(self, verb, path, body, headers):
            raise UnsentError(verb, aws.url + path, body or b"", headers)

    def catch(request, **_):
        raise UnsentError(request)

    monkeypatch.setenv("_X_AMZN_TRACE_ID", "Root=1-a;Parent=b c;Lineage=1:d:0")
    monkeypatch.setattr(DirectClient, "_connected", lambda _, address: Caught())
    with pytest.raises(UnsentError) as raised:
        getattr(client(service), method)(**arguments)
    verb, url, body, headers = raised.value.args
    usual = botocore.session.get_session().create_client(service, "us-east-1")
    usual.meta.events.register("before-send", catch)
    with pytest.raises(UnsentError) as raised:
        getattr(usual, method)(**arguments)
    (theirs,) = raised.value.args

    assert (verb, url, json.loads(body or "{}")) == (
        theirs.method,
        theirs.url,
        json.loads(theirs.body or "{}"),
    )
    for name in ("x-amz-target", "content-type", "x-amz-security-token", "x-amzn-trace-id"):
        expected = theirs.headers.get(name)
        assert headers.get(name) == (expected.decode() if isinstance(expected, bytes) else expected)
    signature, moment = (
        headers.pop("authorization"),
        datetime.strptime(headers["x-amz-date"], "%Y%m%dT%H%M%SZ"),
    )
    monkeypatch.setattr("botocore.auth.get_current_datetime", lambda: moment)
    signer = S3SigV4Auth if service == "s3" else SigV4Auth
    signer(Credentials("testing", "testing", "a/b+c="), service, "us-east-1").add_auth(
        again := AWSRequest(verb, url, headers, body)
    )
    assert signature == again.headers["Authorization"]


def test_addresses_are_the_regional_ones():
    assert address_of("dynamodb", "eu-west-1", None, None) == "https://dynamodb.eu-west-1.amazonaws.com/"
    assert address_of("s3", "eu-west-1", "bucket", None) == "https://bucket.s3.eu-west-1.amazonaws.com"
    assert address_of("s3", "eu-west-1", "a.b", None) == "https://s3.eu-west-1.amazonaws.com/a.b"


def test_bytes_come_back_as_bytes_even_in_a_refusal(aws):
    table, dynamodb = create_table(aws), client("dynamodb")
    item = {"pk": {"S": "é"}, "sk": {"S": "B"}, "B": {"B": b"\0\xff"}, "map": {"M": {"B": {"S": "text"}}}}
    assert isinstance(dynamodb, DirectClient)
    dynamodb.put_item(TableName=table, Item=item)
    assert dynamodb.get_item(TableName=table, Key={"pk": item["pk"], "sk": item["sk"]})["Item"] == item
    with pytest.raises(ClientError) as raised:
        dynamodb.put_item(
            TableName=table,
            Item=item,
            ConditionExpression="attribute_not_exists(pk)",
            ReturnValuesOnConditionCheckFailure="ALL_OLD",
        )
    assert raised.value.response["Error"]["Code"] == "ConditionalCheckFailedException"
    assert raised.value.response["Item"] == item


def test_what_it_does_not_know_goes_to_botocore(aws):
    s3, bucket = client("s3"), f"bucket-{uuid.uuid4().hex}"
    s3.create_bucket(Bucket=bucket)
    s3.put_object(Bucket=bucket, Key="a b", Body=b"content")
    assert s3.get_object(Bucket=bucket, Key="a b")["Body"].read() == b"content"
    assert s3.get_object(Bucket=bucket, Key="a b", Range="bytes=0-2")["Body"].read() == b"con"
    with pytest.raises(ClientError, match="NoSuchKey"):
        s3.get_object(Bucket=bucket, Key="absent")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AWS_REGION", "cn-north-1"),
        ("AWS_REGION", "us-gov-west-1"),
        ("AWS_USE_FIPS_ENDPOINT", "false"),
        ("AWS_ENDPOINT_URL_SQS", "http://localhost:9"),
        ("https_proxy", "http://localhost:9"),
        ("STACK_TRACE_CALLS", "true"),
    ],
)
def test_an_unusual_setting_leaves_every_call_to_botocore(name, value, aws, monkeypatch):
    monkeypatch.setenv(name, value)
    assert not isinstance(client("dynamodb"), DirectClient)


def test_keys_among_a_users_variables_do_not_replace_the_roles(monkeypatch):
    store_variables(stack := uuid.uuid4().hex, "actions", {"AWS_ACCESS_KEY_ID": "theirs"})
    forget_clients()
    load_variables(stack, "actions")
    with stand_in(lambda request: (200, {}, {})) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        client("dynamodb").get_item()
    assert os.environ["AWS_ACCESS_KEY_ID"] == "theirs"
    assert "Credential=testing/" in server.requests[0].headers["authorization"]
    assert session().get_credentials().access_key == "testing"


def test_a_server_is_trusted_only_with_a_certificate_from_a_known_authority(monkeypatch, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    made = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=x"
    made += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *made.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    monkeypatch.delenv("AWS_CA_BUNDLE", raising=False)
    with scripted(monkeypatch, [], [answer(200, '{"a": 1}')] * 2, tls=context):
        with pytest.raises(EndpointConnectionError):
            client("dynamodb", attempts=1).get_item()
        monkeypatch.setenv("AWS_CA_BUNDLE", str(certificate))
        assert [client("dynamodb", attempts=1).get_item() for _ in range(2)] == [{"a": 1}] * 2


def answer(status, body, length=None):
    return f"HTTP/1.1 {status} X\r\nContent-Length: {length or len(body)}\r\n\r\n{body}".encode()


@contextmanager
def scripted(monkeypatch, *connections, tls=None):
    """Gives each connection its answers, one to a request, and hangs up. None stands for silence."""
    hung_up = threading.Semaphore(0)

    def accepted():
        plain = listener.accept()[0]
        return tls.wrap_socket(plain, server_side=True) if tls else plain

    def serve():
        for answers in connections:
            with suppress(ssl.SSLError), accepted() as connection, connection.makefile("rb") as lines:
                for given in answers:
                    head = b"".join(iter(lines.readline, b"\r\n")).lower()
                    lines.read(int(head.partition(b"content-length:")[2].partition(b"\r")[0] or 0))
                    connection.sendall(given) if given is not None else lines.read()
            hung_up.release()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv(
            "AWS_ENDPOINT_URL", f"http{'s' * bool(tls)}://127.0.0.1:{listener.getsockname()[1]}"
        )
        (server := threading.Thread(target=serve, daemon=True)).start()
        yield hung_up
        server.join()


def test_throttling_faults_and_lost_answers_are_tried_again_but_only_so_often(monkeypatch):
    throttled = answer(400, '{"__type": "com.amazonaws.dynamodb#ProvisionedThroughputExceededException"}')
    refused, broken = answer(400, '{"__type": "a#ValidationException"}'), answer(502, "<html>")
    with scripted(monkeypatch, [throttled, b""], [answer(200, '{"a": 1}'), refused, *[broken] * 3]):
        assert client("dynamodb").get_item() == {"a": 1}
        for code in ("ValidationException", "502"):
            with pytest.raises(ClientError, match=code):
                client("dynamodb").get_item()


def test_an_invoke_is_never_repeated_and_says_whether_it_could_have_arrived(monkeypatch):
    def invoke(timeout=60):
        return client("lambda", attempts=1, timeout=timeout).invoke(FunctionName="f", Payload="{}")

    with scripted(monkeypatch, [b""], [None]):
        with pytest.raises(ConnectionClosedError):
            invoke()
        with pytest.raises(ReadTimeoutError):
            invoke(0.1)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(EndpointConnectionError):
        invoke()


def test_a_connection_that_was_closed_or_long_idle_is_not_used_again(monkeypatch):
    def invoke():
        return client("lambda", attempts=1).invoke(FunctionName="f", Payload="{}")["Payload"].read()

    with scripted(monkeypatch, [answer(200, "1")], [answer(200, "2")], [answer(200, "3")]) as hung_up:
        assert invoke() == b"1"
        hung_up.acquire()
        assert invoke() == b"2"
        # As when a gateway has dropped it without a word.
        monkeypatch.setattr("rejoinder.aws.direct._has_ended", lambda connection: False)
        monkeypatch.setattr(time, "time", lambda later=time.time() + 60: later)  # noqa: B008
        assert invoke() == b"3"


def test_a_download_that_is_cut_short_is_an_error(monkeypatch):
    with scripted(monkeypatch, [answer(200, "half", length=8)]):
        body = client("s3").get_object(Bucket="bucket", Key="key")["Body"]
        with pytest.raises(ConnectionClosedError):
            while body.read(3):
                pass
