"""Reading `credentials.yml`, resolving its secrets, and `rejoinder channels`."""

import json
import sys
from pathlib import Path

import boto3
import pytest
from moto import mock_aws

from rejoinder.channels.credentials_file import read_credentials
from rejoinder.channels.registry import BUILT_IN, load_channels
from rejoinder.cli.main import main
from rejoinder.errors import ProjectError
from tests.channels.vendors.base import SECRET, TOKEN
from tests.channels.vendors.meta import ACCOUNT_ID

PUBLIC = "https://shop.example.com"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("mine", None)


def test_rasas_scaffold_loads():
    channels = load_channels({"rest": None, "socketio": {"session_persistence": True}, "rasa": {"url": "x"}})
    assert channels.names == ["rest", "socketio"]
    assert channels.get("rest") is None and "slack" not in channels


@pytest.mark.parametrize(
    ("credentials", "message"),
    [
        ({"Telegramm": {}}, "Did you mean 'telegram'"),
        ({"slack": "xoxb-1"}, "on its own indented line"),
        ({"slack": {"slack_token": ["a"]}}, "'slack_token' must be text"),
        ({"slack": {"slack_token": "a", "authenticate": "maybe"}}, "must be true or false"),
        ({"telegram": {"access_token": "a", "secret_token": "a b"}}, "letters, digits"),
        ({"hangouts": {"project_id": 1}}, "add 'service_account'"),
        ({"hangouts": {"project_id": 1, "service_account": "key.json"}}, "the key file's JSON"),
        ({"callback": None}, "add 'url'"),
        ({"callback": {"url": "localhost:5034"}}, "starts with https:// or http://"),
        ({"nowhere.Channel": {}}, "cannot be imported"),
    ],
)
def test_a_mistake_is_named(credentials, message):
    with pytest.raises(ProjectError, match=message):
        load_channels(credentials)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("from rasa.core.channels.channel import InputChannel", "Subclass rejoinder.Channel instead"),
        ("class Mine:\n def blueprint(self): ...", "Subclass rejoinder.Channel instead"),
        ("class Mine: ...", "must be a subclass"),
        ("from rejoinder import Channel\nclass Mine(Channel): ...", "must define read, send, verify"),
        ("from rejoinder import Channel\nclass Mine(Channel): read = send = verify = print", "needs a name"),
    ],
)
def test_a_users_class_is_told_what_it_lacks(project, source, message):
    (project / "mine.py").write_text(source)
    with pytest.raises(ProjectError, match=message):
        load_channels({"mine.Mine": {}})


def load(text):
    Path("credentials.yml").write_text(text)
    return load_channels(read_credentials(Path("credentials.yml")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rest:\nsocketio:\n  jwt_secret: hunter2", r":3: .*'jwt_secret'\. Did you mean 'jwt_key'"),
        ("widget:\n  allowed_origin: [hunter2]", r":2: .*Did you mean 'allowed_origins'"),
        ("callback:\n  url: http://localhost\n  Token: hunter2", r":3: .*Did you mean 'token'"),
        ("facebook:\n  page_access_token: hunter2", r":2: .*Did you mean 'page-access-token'"),
        ("slack:\n  slack_tokn: ssm:/hunter2", r":2: .*Did you mean 'slack_token'"),
        ("slack: {slack_token:hunter2}", r":1: .*Did you mean 'slack_token'"),
        ("slack:\n  slack_token:hunter2", r":\d: .*a space after the colon"),
        ("slack:\n  - slack_token: hunter2", r":\d: .*no dash"),
        ("rest:\n  token: hunter2", r":2: .*It takes none"),
        ("rest:\nsocket_io:", r":2: .*Did you mean 'socketio'"),
        ("socketio:\njwt_key: hunter2", r":2: .*'jwt_key'"),
        ("rasa:\n  url: hunter2\n  widget:", r":3: 'widget' is indented under 'rasa'"),
        ("socketio:\n  jwt_key: ${BLANK}", r":2: .*'jwt_key' is empty"),
        ("widget:\n  allowed_origins: ${BLANK}", r":2: .*'allowed_origins' is empty"),
        ("socketio:\n  session_persistence: hunter2", r":2: .*true or false"),
        *((f"{name}:\n  colour: hunter2", ":2: .*no setting 'colour'") for name in BUILT_IN),
    ],
)
def test_a_mistake_in_the_file_has_its_line_and_no_value(project, monkeypatch, text, message):
    monkeypatch.setenv("BLANK", "")
    with pytest.raises(ProjectError, match=f"credentials.yml{message}") as raised:
        load(text)
    assert "hunter2" not in str(raised.value)


def test_leftovers_are_harmless_and_values_keep_their_meaning(project):
    channels = load(
        "rest:\nrasa:\n  url: ${NEVER_SET}\nsocketio:\n  session_persistence: 'false'\n  jwt_key:\n"
        "slack:\n  slack_token: 0123\n  slack_signing_secret: 12e4\n  errors_ignore_retry: [http_timeout]"
    )
    assert channels.names == ["rest", "socketio", "slack"]
    assert channels.settings("socketio")["session_persistence"] is False
    slack = channels.messengers["slack"].credentials
    assert (slack.text("slack_token"), slack.text("slack_signing_secret")) == ("0123", "12e4")


OWN_CLASS = """
from rejoinder import Channel
class Mine(Channel):
    name, read, send, verify = "mine", print, print, print
    def __init__(self, credentials):
        super().__init__(credentials)
        self.allowed = credentials.text("allowed_users")
class Listed(Mine):
    credential_keys = ("allowed_users",)
"""


def test_a_users_class_takes_any_key_but_a_misspelt_one_unless_it_lists_them(project):
    (project / "mine.py").write_text(OWN_CLASS)
    assert load("mine.Mine:\n  read_later: 1").names == ["mine"]
    with pytest.raises(ProjectError, match=r"yml:2: .*Did you mean 'allowed_users'"):
        load("mine.Mine:\n  allowed_user: alex")
    with pytest.raises(ProjectError, match=r"yml:2: .*no setting 'read_later'"):
        load("mine.Listed:\n  read_later: 1")


@pytest.fixture
def secret_stores(monkeypatch):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-west-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.delenv("AWS_ENDPOINT_URL", raising=False)
    with mock_aws():
        boto3.client("ssm").put_parameter(Name="/shop/signing", Value=SECRET, Type="SecureString")
        boto3.client("secretsmanager").create_secret(Name="shop", SecretString=json.dumps({"slack": TOKEN}))
        yield


def test_secrets_come_from_ssm_and_secrets_manager(secret_stores, desk):
    at = desk("slack", slack_signing_secret="ssm:/shop/signing", slack_token="secretsmanager:shop#slack")
    assert [shown.text for shown in at.show({"text": "Hi"})] == ["Hi"]


@pytest.mark.parametrize(
    "reference", ["ssm:/shop/other", "secretsmanager:other", "secretsmanager:shop#other"]
)
def test_a_missing_secret_is_named(secret_stores, desk, reference):
    with pytest.raises(ProjectError, match=reference.partition("#")[0]) as raised:
        desk("slack", slack_token=reference)
    assert TOKEN not in str(raised.value)


@pytest.fixture
def channels_command(project, vendors, capsys):
    credentials = {"rest": None} | {name: vendor.credentials() for name, vendor in vendors.items()}
    (project / "credentials.yml").write_text(json.dumps(credentials))

    def run(*arguments):
        status = main(["channels", *arguments])
        return status, {
            line.split()[0]: line.split(maxsplit=2)[1:] for line in capsys.readouterr().out.splitlines()
        }

    return run


def test_the_command_prints_each_url_and_calls_nobody(channels_command, vendors):
    expected = {name: [f"{PUBLIC}/webhooks/{name}/webhook"] for name in ("rest", *vendors)}
    expected["twilio"][0] += "#rc=3&rp=all"
    assert channels_command("--url", f"{PUBLIC}/") == (0, expected)
    assert not any(vendor.calls for vendor in vendors.values())


def test_the_command_registers_where_it_can_and_may_be_repeated(channels_command, vendors):
    channels_command("--url", "https://old.example.com", "--register")
    status, lines = channels_command("--url", PUBLIC, "--register")
    registered = {name for name, line in lines.items() if line[1:] == ["registered"]}
    assert (status, registered) == (0, {"telegram", "facebook", "whatsapp", "twilio", "webexteams"})
    assert vendors["telegram"].calls[-1].json["secret_token"] == SECRET
    assert vendors["twilio"].calls[-1].form["SmsUrl"] == lines["twilio"][0]
    assert f"/{ACCOUNT_ID}/subscribed_apps" in [call.path for call in vendors["whatsapp"].calls]
    hooks = [
        (hook["resource"], hook["targetUrl"], hook["secret"])
        for hook in vendors["webexteams"].webhooks.values()
    ]
    assert hooks == [
        (resource, lines["webexteams"][0], SECRET) for resource in ("messages", "attachmentActions")
    ]


def test_whatsapp_is_not_called_registered_without_its_business_account(channels_command, project, vendors):
    entry = vendors["whatsapp"].credentials() | {"business_account_id": None}
    (project / "credentials.yml").write_text(json.dumps({"whatsapp": entry}))
    status, lines = channels_command("--url", PUBLIC, "--register")
    assert status == 1 and "business_account_id" in lines["whatsapp"][1]


def test_one_failed_registration_does_not_stop_the_others(channels_command, vendors):
    vendors["telegram"].api = lambda call: (401, {"description": "Unauthorized"})
    status, lines = channels_command("telegram", "twilio", "--url", PUBLIC, "--register")
    assert status == 1 and list(lines) == ["telegram", "twilio"]
    assert "Unauthorized" in lines["telegram"][1] and lines["twilio"][1] == "registered"


def test_telegram_keeps_rasas_set_webhook_route(desk):
    at = desk("telegram")
    assert at.client.get("/webhooks/telegram/set_webhook").text == "Webhook setup successful"
    assert at.vendor.calls[0].json["url"] == at.vendor.credentials()["webhook_url"]
