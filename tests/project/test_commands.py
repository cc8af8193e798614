import json
import re
from collections import Counter
from pathlib import Path

import pytest

from rejoinder.project.nlu_reader import read_nlu
from rejoinder.project.story_reader import read_stories

EXAMPLE = Path(__file__).parents[2] / "examples" / "bike_shop"
CLINIC = EXAMPLE.with_name("clinic")
SOUND = {
    "domain.yml": "intents: [hi]\nresponses:\n  utter_hi: [text: Hi]\n",
    "data/nlu.yml": "nlu:\n- intent: hi\n  examples: [hi, hello]\n",
    "data/stories.yml": "stories:\n- story: one\n  steps: [intent: hi, action: utter_hi]\n",
}
WITH_STORY = "- story: two\n  steps: [{}]\n"


@pytest.mark.parametrize(
    ("file", "addition", "statuses", "message"),
    [
        ("domain.yml", "", (0, 0), "Errors: 0. Warnings: 0."),
        (
            "domain.yml",
            "  utter_idle: [text: Zz]",
            (0, 1),
            "domain.yml:4: The response 'utter_idle' is not used",
        ),
        (
            "domain.yml",
            "forms: {f: {required_slots: [size]}}",
            (1, 1),
            "domain.yml:4: 'size' is not in the domain",
        ),
        ("data/nlu.yml", "- intent: bye\n  examples: [hi, bye]", (0, 1), "'hi' is also an example of 'hi'"),
        (
            "data/stories.yml",
            WITH_STORY.format("intent: back, action: action_x"),
            (1, 1),
            "stories.yml:5: 'action_x'",
        ),
        (
            "data/stories.yml",
            WITH_STORY.format("intent: hii, action: utter_hi"),
            (0, 1),
            "Did you mean 'hi'?",
        ),
        (
            "data/stories.yml",
            WITH_STORY.format("intent: hi, action: action_restart"),
            (0, 1),
            "action_restart",
        ),
    ],
)
def test_validation_has_rasas_exit_codes(write, command, file, addition, statuses, message):
    write(SOUND | {file: SOUND[file] + addition})

    lenient, strict = command("data validate"), command("data validate --fail-on-warnings")

    assert (lenient[0], strict[0]) == statuses
    assert message in lenient[1]


TWO_STAGE = "rules: [{rule: r, steps: [intent: nlu_fallback, action: action_two_stage_fallback]}]"


@pytest.mark.parametrize(
    ("domain", "files", "lacking"),
    [
        ("", {}, ["utter_default"]),
        ("", {"config.yml": "policies: [name: FallbackPolicy]"}, ["utter_default"]),
        ("", {"data/rules.yml": TWO_STAGE}, ["utter_default", "utter_ask_rephrase"]),
        ("  utter_default: [text: Eh]", {"data/rules.yml": TWO_STAGE}, ["utter_ask_rephrase"]),
        ("actions: [action_default_fallback]", {}, []),
        ("actions: [utter_default]", {}, []),
        ("", {"config.yml": "policies: [{name: RulePolicy, enable_fallback_prediction: false}]"}, []),
        ("", {"config.yml": "policies: [{name: RulePolicy, core_fallback_action_name: utter_hi}]"}, []),
    ],
)
def test_a_fallback_with_nothing_to_say_is_named(write, command, caplog, domain, files, lacking):
    write(SOUND | files | {"domain.yml": SOUND["domain.yml"] + domain})

    command("train --dry-run")
    for shown in (caplog.text, command("data validate")[1]):
        assert re.findall(r"gets no reply.*Add the response '(\w+)'", shown) == lacking


def test_contradicting_rules_fail_validation(write, command):
    write(SOUND | {"data/rules.yml": "rules:\n- rule: other\n  steps: [intent: hi, action: action_restart]"})
    status, printed = command("data validate")
    assert (status, "data/rules.yml:" in printed) == (1, True)


@pytest.mark.parametrize(
    ("policies", "section", "status"),
    [
        ("[]", "stories:\n- story", 1),
        ("[name: MemoizationPolicy, name: RulePolicy]", "stories:\n- story", 0),
        ("[name: MemoizationPolicy, name: RulePolicy]", "rules:\n- rule", 1),
    ],
)
def test_an_undeclared_response_fails_validation_when_it_stops_training(
    write, command, policies, section, status
):
    more = f"{section}: two\n  steps: [intent: nlu_fallback, action: utter_what]"
    write(SOUND | {"config.yml": f"policies: {policies}", "data/more.yml": more})

    validated, printed = command("data validate")

    assert validated == command("train core")[0] == status
    assert printed.count("'utter_what' is not in the domain") == 1


def test_validation_walks_the_stories_once(write, command, caplog):
    other_way = WITH_STORY.format("or: [intent: hi, intent: nlu_fallback], action: action_restart")
    write(SOUND | {"data/stories.yml": SOUND["data/stories.yml"] + other_way})
    assert "Stories conflict" in command("data validate")[1]
    assert caplog.text.count("paths through the stories") == 1


def test_validating_stories_looks_only_for_contradictions(write, command):
    write(SOUND | {"domain.yml": SOUND["domain.yml"] + "  utter_idle: [text: Zz]"})
    assert command("data validate stories --fail-on-warnings --max-history 3")[0] == 0


def test_validation_needs_a_domain(command):
    status, printed = command("data validate")
    assert (status, "--domain" in printed) == (1, True)


@pytest.mark.parametrize("line", ["train", "train core", "test nlu --cross-validation", "data validate"])
def test_every_command_finds_the_configuration_under_its_other_name(write, command, line):
    write(SOUND | {"config.yaml": "recipe: graph.v1"})
    status, printed = command(line)
    assert (status, "config.yaml:1: " in printed) == (1, True)


def test_the_example_is_sound(command, monkeypatch):
    monkeypatch.chdir(EXAMPLE)
    assert command("data validate --fail-on-warnings") == (0, "Errors: 0. Warnings: 0. Advice: 0.\n")


def test_splitting_nlu_keeps_each_intent_on_both_sides(command):
    line = f"data split nlu --nlu {EXAMPLE / 'data'} --random-seed 1 --training-fraction 0.75"
    assert command(line)[0] == command(f"{line} --out again")[0] == 0

    whole = read_nlu([EXAMPLE / "data"])
    training, test = (read_nlu([Path(f"train_test_split/{name}_data.yml")]) for name in ("training", "test"))
    assert Counter(it.text for it in (*training.examples, *test.examples)) == Counter(
        it.text for it in whole.examples
    )
    assert {it.label for it in training.examples} == {it.label for it in test.examples}
    assert len(training.examples) == round(0.75 * len(whole.examples))
    assert (test.lookups, test.responses) == (whole.lookups, whole.responses)
    assert Path("again/test_data.yml").read_text() == Path("train_test_split/test_data.yml").read_text()


def test_splitting_stories(write, command):
    write(
        {
            "data/stories.yml": "stories:\n"
            + "".join(f"- {{story: s{n}, steps: [intent: a]}}\n" for n in range(10))
        }
    )

    assert command("data split stories")[0] == 0

    training, test = (
        read_stories([Path(f"train_test_split/{it}_stories.yml")]).stories for it in ("train", "test")
    )
    assert (len(training), len({story.name for story in (*training, *test)})) == (8, 10)


def test_converting_to_json_and_back(write, command):
    write(SOUND)

    assert command("data convert nlu -f json --out nlu.json -l en")[0] == 0
    assert command("data convert nlu --data nlu.json --out back.yml")[0] == 0

    assert json.loads(Path("nlu.json").read_text())["rasa_nlu_data"]["common_examples"][0]["intent"] == "hi"
    assert [it.text for it in read_nlu([Path("back.yml")]).examples] == ["hi", "hello"]


def test_the_drawing_merges_paths_and_keeps_text_as_text(write, command):
    more = """
- story: <script>alert(1)</script>
  steps: [intent: hi, action: utter_hi, checkpoint: again]
- story: loop
  steps: [checkpoint: again, bot: <b>$5</b>, checkpoint: again]
"""
    write(SOUND | {"data/stories.yml": SOUND["data/stories.yml"] + more})

    assert command("visualize")[0] == 0

    page = Path("graph.html").read_text()
    assert page.count(">utter_hi</text>") == page.count(">again</text>") == 1
    assert "&lt;b&gt;$5" in page
    assert not any(text in page for text in ("<script>alert", "<b>", "http:", "https:"))


@pytest.fixture
def training_folders(monkeypatch):
    """`init` is tested apart from training, which has tests of its own."""
    folders = []
    monkeypatch.setattr("rejoinder.cli.train.run", lambda args: folders.append(Path.cwd().name) or 0)
    return folders


def test_init_copies_the_example_and_trains_it_but_overwrites_nothing(write, command, training_folders):
    write({"shop/README.md": "mine"})

    assert command("init --no-prompt --init-dir shop")[0] == 0

    assert training_folders == ["shop"]
    assert Path("shop/README.md").read_text() == "mine"
    assert Path("shop/data/flows.yml").read_bytes() == (CLINIC / "data/flows.yml").read_bytes()


def test_init_copies_the_example_with_stories_on_request(write, command, training_folders):
    assert command("init --no-prompt --template bike_shop")[0] == 0
    assert Path("actions/repairs.py").read_bytes() == (EXAMPLE / "actions/repairs.py").read_bytes()


def test_init_for_aws_adds_no_example_to_a_project(write, command):
    write(SOUND)
    assert command("init --aws")[0] == 0
    assert (Path("template.yaml").exists(), Path("actions").exists()) == (True, False)


def test_init_leaves_a_project_alone(write, command):
    write(SOUND)
    status, printed = command("init --no-prompt")
    assert (status, "already holds a project" in printed, Path("actions").exists()) == (1, True, False)
