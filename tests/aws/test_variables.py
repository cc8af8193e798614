"""The stack's secrets, and who may touch them and the model pointer."""

import json
import uuid

import pytest

from rejoinder.aws.clients import client
from rejoinder.aws.template import check_format, read_template
from rejoinder.aws.upgrading import copy_variables
from rejoinder.aws.variables import secret_name, store_variables, stored_variables
from rejoinder.errors import InputError, ProjectError, UnavailableError
from rejoinder.local.account import ACCOUNT, REGION
from rejoinder.local.definitions import statements_by_role
from rejoinder.local.permissions import allows
from rejoinder.local.resources import Resources, expand
from tests.support.server import ROOT


@pytest.fixture
def name(aws):
    return f"stack-{uuid.uuid4().hex}"


def test_a_push_adds_to_what_is_there_and_repeating_it_makes_no_version(name):
    assert stored_variables(name, "config") == {}
    for values in ({"A": "1", "B": "{{2}}"}, {"A": "3"}, {"A": "3"}):
        store_variables(name, "config", values)
    assert (stored_variables(name, "config"), stored_variables(name, "actions")) == (
        {"A": "3", "B": "{{2}}"},
        {},
    )
    versions = client("secretsmanager").list_secret_version_ids(SecretId=secret_name(name, "config"))
    assert len(versions["Versions"]) == 2


def test_a_push_that_meets_another_loses_neither(name):
    def other_push(**_):
        events.unregister("before-call.secrets-manager.PutSecretValue", other_push)
        store_variables(name, "config", {"B": "2"})

    store_variables(name, "config", {"A": "1"})
    (events := client("secretsmanager").meta.events).register(
        "before-call.secrets-manager.PutSecretValue", other_push
    )
    store_variables(name, "config", {"C": "3"})
    assert stored_variables(name, "config") == {"A": "1", "B": "2", "C": "3"}


@pytest.mark.parametrize("values", [{"A-B": "1"}, {"A": ""}, {"A": "x" * 70_000}])
def test_a_refused_push_changes_nothing(name, values):
    with pytest.raises(InputError):
        store_variables(name, "config", {"GOOD": "1"} | values)
    assert stored_variables(name, "config") == {}


@pytest.mark.parametrize("text", ["hunter2", '["hunter2"]', '{"A=": "hunter2"}', '{"rejoinder-format": "2"}'])
def test_a_secret_that_cannot_be_read_is_named_and_not_shown(name, text):
    client("secretsmanager").create_secret(Name=secret_name(name, "config"), SecretString=text)
    with pytest.raises(UnavailableError, match=secret_name(name, "config")) as raised:
        stored_variables(name, "config")
    assert "hunter2" not in str(raised.value)


def test_an_upgrade_takes_every_page_of_parameters_and_overwrites_no_newer_push(name):
    earlier = {f"KEY_{number}": "old" for number in range(12)}
    for key, value in earlier.items():
        client("ssm").put_parameter(Name=f"/rejoinder/{name}/config/{key}", Value=value, Type="SecureString")
    store_variables(name, "config", {"KEY_3": "new"})
    copy_variables(name)
    assert stored_variables(name, "config") == earlier | {"KEY_3": "new"}


def test_a_template_of_the_last_release_is_refused_with_the_upgrade_step(tmp_path):
    check_format(ROOT / "template.yaml")
    template = read_template(ROOT / "template.yaml")
    del template["Outputs"]["Format"]
    (tmp_path / "template.yaml").write_text(json.dumps(template))
    with pytest.raises(ProjectError, match="init --aws"):
        check_format(tmp_path / "template.yaml")


def test_who_may_read_each_scope_and_move_the_pointer():
    roles = statements_by_role(Resources(expand(read_template(ROOT / "template.yaml")), "bot", {}, {}))

    def who(*need):
        allowed = (role for role, statements in roles.items() if allows(statements, *need))
        return {role.removeprefix("bot-").removesuffix("FunctionRole") for role in allowed}

    def readers(scope):
        arn = f"arn:aws:secretsmanager:{REGION}:{ACCOUNT}:secret:{secret_name('bot', scope)}-AbCdEf"
        return who("secretsmanager:GetSecretValue", arn)

    assert readers("actions") == {"Actions", "Install"}
    assert readers("config") >= {"Webhook", "Worker"} and not readers("config") & {
        "Actions",
        "Parse",
        "Train",
    }
    assert who("secretsmanager:PutSecretValue", None) == {"Install"}
    assert who("dynamodb:PutItem", "bot-Table", ["stack#model"]) == {"Api", "Install"}
    for action in ("UpdateItem", "DeleteItem", "BatchWriteItem"):
        assert not who(f"dynamodb:{action}", "bot-Table", ["stack#model"])
    assert "Parse" not in who("dynamodb:GetItem", "bot-Table", ["conversation#kim"])
