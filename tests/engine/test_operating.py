import json

import pytest

from tests.support.local import running_local
from tests.support.moto import aws, create_table, moto_server  # noqa: F401
from tests.support.server import copy_of, rejoinder, running

SCRIPT = [
    "hello",
    "/count",
    "/count",
    "a joke",
    "/again",
    "what \x1b[31mnow?",
    "/sign_up",
    '/tell{"name": "Kim"}',
]


@pytest.fixture(scope="module")
def used(trained_desk, tmp_path_factory):
    project = copy_of(trained_desk, tmp_path_factory.mktemp("used"))
    with running(project) as server:
        for text in SCRIPT:
            server.say("kim", text)
        for text in ("what \x1b[31mnow?", "/restart", "who\nare you", "hello"):
            server.say("sam", text)
    return project


def test_conversations_are_listed_and_shown(used):
    assert [line.split()[-1] for line in rejoinder(used, "conversations", "list").stdout.splitlines()] == [
        "Id",
        "sam",
        "kim",
    ]
    shown = rejoinder(used, "conversations", "show", "kim").stdout
    assert all(part in shown for part in ("user: hello   [greet 100%]", "bot:  Hello.", "slot count = 2"))
    assert "\x1b" not in shown


def test_unsure_messages_come_out_as_training_data(used):
    from rejoinder.project.nlu_reader import nlu_from_yaml

    report = rejoinder(used, "conversations", "unsure").stdout
    assert [example.text for example in nlu_from_yaml(report).examples] == ["what  [31mnow?", "who are you"]
    assert "Times said: 3" in report


@pytest.mark.parametrize("text", ["see [my bike](bike_type)", r'a [b]{"entity": "c"} \u00e9 ${HOME}'])
def test_what_a_person_typed_stays_text_in_saved_data(desk, text):
    from rejoinder.project.nlu_reader import read_nlu
    from rejoinder.project.story_reader import read_stories

    with running(desk, "--enable-api") as server:
        message = {
            "text": text,
            "parse_data": {"intent": {"name": "greet", "confidence": 0.1}, "entities": []},
        }
        server.post(
            "/conversations/ana/tracker/events",
            json=[
                {"event": "user", **message},
                {"event": "action", "name": "action_listen", "policy": "RulePolicy"},
            ],
        )
        (desk / "story.yml").write_text(server.get("/conversations/ana/story").text)
    (desk / "unsure.yml").write_text(rejoinder(desk, "conversations", "unsure").stdout)

    [example] = read_nlu([desk / "unsure.yml"]).examples
    [story] = read_stories([desk / "story.yml"]).stories
    assert [(it.text, list(it.entities)) for it in (example, story.steps[0])] == [(text, [])] * 2


def test_the_same_model_changes_no_turn_and_calls_no_action(used, tmp_path):
    project = copy_of(used, tmp_path)
    (project / "actions/__init__.py").write_text("raise SystemExit('imported')")
    (project / ".rejoinder").symlink_to(used / ".rejoinder")
    assert rejoinder(project, "replay", "--fail-on-changes").stdout.startswith(
        "0 of 12 turns in 2 conversations"
    )


def test_replay_reports_the_turns_that_another_model_would_change(used, desk):
    for file, old, new in (
        ("domain.yml", "Another joke.", "No more."),
        ("data/nlu.yml", "good morning", "are you"),
    ):
        (desk / file).write_text((desk / file).read_text().replace(old, new))
    rejoinder(desk, "train")
    done = rejoinder(used, "replay", "-m", desk / "models", "--json", "--fail-on-changes", check=False)
    changes = {change["text"]: change for change in map(json.loads, done.stdout.splitlines())}
    assert (done.returncode, set(changes)) == (1, {"/again", "who\nare you"})
    assert changes["/again"]["now"]["replies"] == ["No more."]
    assert changes["who\nare you"]["now"]["actions"] == ["utter_greet"]


def test_the_doctor_says_what_to_fix_on_a_server(desk):
    (desk / "endpoints.yml").write_text("action_endpoint: {url: 'http://127.0.0.1:9/webhook'}")
    with running(desk, "--enable-api", "-t", "secret") as server:
        words = ["doctor", "--url", server.base_url]
        assert "Give --auth-token" in rejoinder(desk, *words, check=False).stdout
        done = rejoinder(desk, *words, "-t", "secret", check=False)
    assert done.returncode == 1
    assert "ok    model: desk.tar.gz is live." in done.stdout
    assert "FIX   actions: 127.0.0.1:9 did not answer" in done.stdout
    assert "FIX   server" in rejoinder(desk, *words, check=False).stdout


def test_the_doctor_and_replay_work_on_a_stack(desk, monkeypatch):
    with running_local(desk) as stack:
        for name, value in stack.environment.items():
            monkeypatch.setenv(name, value)
        stack.say("kim", "/count")
        assert "ok    actions" in rejoinder(desk, "doctor", "--stack", stack.name).stdout
        assert rejoinder(desk, "replay", "--stack", stack.name).stdout.startswith("0 of 1 turns")
        stack.client("sqs").send_message(QueueUrl=stack.outputs["RelayDeadQueue"], MessageBody="{}")
        assert (
            "FIX   RelayDeadQueue: It holds 1."
            in rejoinder(desk, "doctor", "--stack", stack.name, check=False).stdout
        )


def test_the_doctor_reads_a_real_stacks_alarms_and_backups(aws, tmp_path):  # noqa: F811
    topic = aws.client("sns").create_topic(Name="alarms")["TopicArn"]
    aws.client("s3").create_bucket(Bucket="unversioned")
    outputs = dict.fromkeys(
        ["JobDeadQueue", "TimerDeadQueue", "RelayDeadQueue"],
        aws.client("sqs").create_queue(QueueName="dead")["QueueUrl"],
    )
    outputs |= {
        "Alarms": topic,
        "Table": create_table(aws),
        "Bucket": "unversioned",
        "ApiUrl": "http://127.0.0.1:9",
    }
    template = {
        "Resources": {"Queue": {"Type": "AWS::SQS::Queue"}},
        "Outputs": {name: {"Value": value} for name, value in outputs.items()},
    }
    aws.client("cloudformation").create_stack(StackName="shop", TemplateBody=json.dumps(template))
    cloudwatch, metric = (
        aws.client("cloudwatch"),
        {"Namespace": "n", "MetricName": "m", "Period": 60, "Statistic": "Sum"},
    )
    cloudwatch.put_metric_alarm(
        AlarmName="Errors",
        AlarmDescription="A function fails.",
        AlarmActions=[topic],
        EvaluationPeriods=1,
        ComparisonOperator="GreaterThanThreshold",
        Threshold=0,
        **metric,
    )
    cloudwatch.set_alarm_state(AlarmName="Errors", StateValue="ALARM", StateReason="test")
    report = rejoinder(tmp_path, "doctor", "--stack", "shop", "-t", "token", check=False).stdout
    assert all(
        line in report
        for line in (
            "FIX   Errors: A function fails.",
            "Nobody would hear",
            "FIX   backups: Point-in-time recovery is off",
            "FIX   backups: Versioning is off",
        )
    )
