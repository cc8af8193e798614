import json
import os
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from rejoinder.errors import ProjectError
from rejoinder.evaluation.stories import evaluate_stories
from rejoinder.evaluation.story_results import write_story_results
from rejoinder.model.model import load_model
from rejoinder.project.checks import Severity
from rejoinder.project.loading import default_domain_path, load_project, project_from_yaml
from rejoinder.project.nlu_data import NluData
from rejoinder.project.story_reader import read_stories, stories_from_yaml
from rejoinder.training.archive import train_model
from rejoinder.training.dialogue.checks import check_dialogue
from tests.support.dialogue import LEARNED, MEMORY, steps, write_project

BOTS = Path(__file__).parents[3] / "shared" / "bots"
PROJECT = """
pipeline: [{name: KeywordIntentClassifier}, {name: RegexEntityExtractor}]
intents: [hi, buy, "yes", chat, book]
entities: [code]
actions: [greet, ask, sell, chat]
forms: {booking: {required_slots: []}}
nlu:
  - {intent: hi, examples: "- hello"}
  - {intent: buy, examples: "- purchase\\n- purchase [A1](code)"}
  - {regex: code, examples: "- [A-Z]\\\\d"}
rules:
  - {rule: chat, steps: [{intent: chat}, {action: chat}]}
  - {rule: book, steps: [{intent: book}, {action: booking}, {active_loop: booking}]}
stories:
  - {story: greeting, steps: [{intent: hi}, {action: greet}]}
  - {story: sale, steps: [{intent: buy}, {action: ask}, {intent: "yes"}, {action: sell}]}
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return load_model(train_model(project_from_yaml(PROJECT), tmp_path_factory.mktemp("models")))


def evaluate(model, *scripts, e2e=False, **options):
    stories = [
        {"story": f"test {n}", "steps": steps(it) if isinstance(it, str) else it}
        for n, it in enumerate(scripts)
    ]
    return evaluate_stories(
        model, stories_from_yaml(yaml.safe_dump({"stories": stories})), e2e=e2e, **options
    )


def test_a_story_goes_on_after_a_turn_that_only_a_rule_knows(tmp_path):
    project = write_project(tmp_path / "bot", ["/buy ask /yes sell"], ["/chat chat"])
    model = load_model(train_model(project, tmp_path))
    assert not evaluate(model, "/buy ask /chat chat /yes sell").failed


def test_the_body_counts_actions_and_whole_stories(model):
    result = evaluate(model, "/hi greet", "/chat greet")
    body = result.as_json()
    assert result.failed
    assert body["actions"][2] == {
        "action": "greet",
        "predicted": "chat",
        "policy": "RulePolicy",
        "confidence": 1.0,
    }
    assert (body["accuracy"], body["in_training_data_fraction"]) == (0.75, 0.75)
    assert body["report"]["conversation_accuracy"] == {
        "accuracy": 0.5,
        "correct": 1,
        "with_warnings": 0,
        "total": 2,
    }
    assert not evaluate(model, "/hi greet", "/chat greet", max_stories=1).failed
    assert evaluate(model).as_json()["report"]["conversation_accuracy"]["total"] == 0


def test_a_form_that_the_story_passes_over_has_rejected_the_message(model):
    assert not evaluate(model, "/book booking @booking /chat chat booking").failed


def test_a_long_turn_trips_the_circuit_breaker(model):
    assert evaluate(model, "/hi" + " greet" * 11).actions[10]["predicted"] == "circuit breaker tripped"


@pytest.mark.parametrize(
    ("intent", "text", "passes"),
    [("buy", "purchase [B2](code)", True), ("buy", "purchase B2", False), ("buy", "hello", False)],
)
def test_end_to_end_also_judges_intents_and_entities(model, intent, text, passes):
    story = [{"intent": intent, "user": text}, {"action": "ask"}]
    assert not evaluate(model, story).failed
    assert evaluate(model, story, e2e=True).failed != passes


def test_result_files_mark_each_mistake_and_can_be_read_back(model, tmp_path):
    misheard = [{"intent": "buy", "user": "hello\nthere: #1"}, {"action": "ask"}]
    result = evaluate(model, "/hi greet", "/chat greet", misheard, "/hi greet /yes sell", e2e=True)
    write_story_results(result, tmp_path, successes=True, errors=True, warnings=True, plot=True)
    failed = (tmp_path / "failed_test_stories.yml").read_text()
    assert "  - action: greet  # predicted: chat\n" in failed
    assert "  - intent: buy  # predicted: hi: hello there: #1\n" in failed
    assert [story.name[:6] for story in stories_from_yaml(failed).stories] == ["test 1", "test 2"]
    assert len(read_stories([tmp_path / "successful_test_stories.yml"]).stories) == 2
    assert "sell  # predicted: action_unlikely_intent" in (tmp_path / "stories_with_warnings.yml").read_text()
    assert (
        json.loads((tmp_path / "story_report.json").read_text())["conversation_accuracy"]["with_warnings"]
        == 1
    )
    assert (tmp_path / "story_confusion_matrix.png").read_bytes().startswith(b"\x89PNG")


def test_conflicts_depend_on_the_history_that_counts(tmp_path):
    project = write_project(tmp_path / "a", ["/a ask /yes one", "/b ask /yes two"])
    assert check_dialogue(project, None) == []
    (conflict,) = check_dialogue(project, 1)
    assert conflict.severity is Severity.WARNING
    assert "data.yml:13: Stories conflict after 'yes'" in str(conflict)
    assert "'one' in 'story 0'" in conflict.message


@pytest.mark.parametrize(
    ("bot", "refusal"),
    [
        ({"rules": ["/hi greet"]}, "contradicts the rule 'rule 0'"),
        ({"rules": ["/hi greet"], "policies": [MEMORY]}, "No policy would use this rule"),
        ({"actions": [], "policies": [LEARNED]}, "'wave' is not in the domain"),
        ({"actions": []}, None),
        ({"forms": {"booking": {"required_slots": []}}, "policies": [MEMORY]}, "Forms need RulePolicy"),
        ({"policies": [{"name": "FallbackPolicy", "fallback_action_name": "shrug"}]}, "'shrug', is not in"),
    ],
)
def test_validation_finds_an_error_exactly_where_training_refuses(tmp_path, train, bot, refusal):
    findings = check_dialogue(write_project(tmp_path / "a", ["/hi wave"], **bot), None)
    assert [(it.severity, refusal in it.message) for it in findings] == [(Severity.ERROR, True)] * bool(
        refusal
    )
    with pytest.raises(ProjectError, match=refusal) if refusal else nullcontext():
        train(["/hi wave"], **bot)


@pytest.mark.skipif(not BOTS.exists() and os.environ.get("CI") != "true", reason="needs the public bots")
@pytest.mark.parametrize(("name", "count"), [("financial-demo", 48), ("helpdesk-assistant", 12)])
def test_public_bots_pass_their_own_test_stories(tmp_path, name, count):
    project = load_project(
        BOTS / name / "config.yml", default_domain_path(BOTS / name), [BOTS / name / "data"]
    )
    model = load_model(train_model(replace(project, nlu=NluData()), tmp_path))
    whole = evaluate_stories(model, read_stories([BOTS / name / "tests"]), e2e=False).report[
        "conversation_accuracy"
    ]
    assert (whole["correct"], whole["total"]) == (count, count)


FAQ = """
pipeline: [{name: KeywordIntentClassifier}, {name: ResponseSelector}]
policies: [{name: MemoizationPolicy}]
encoder: none
intents: [faq, bye]
actions: [wave]
nlu:
  - {intent: faq/hours, examples: "- when"}
  - {intent: faq/price, examples: "- how much"}
responses:
  utter_faq/hours: [{text: Nine to five.}]
  utter_faq/price: [{text: Ten pounds.}]
stories:
  - {story: asking, steps: [{intent: faq/hours}, {action: ANSWER}, {intent: bye}, {action: wave}]}
"""


def test_a_story_that_names_a_response_in_full_passes_on_the_model_that_it_trained(tmp_path):
    written = FAQ.replace("ANSWER", "utter_faq/hours")
    model = load_model(train_model(project_from_yaml(written), tmp_path))
    assert not evaluate_stories(model, stories_from_yaml(written), e2e=False).failed


@pytest.mark.parametrize("e2e", [False, True])
def test_a_storys_own_key_selects_the_response_when_no_words_are_parsed(tmp_path, e2e):
    model = load_model(train_model(project_from_yaml(FAQ.replace("ANSWER", "utter_faq")), tmp_path))
    ending = [{"intent": "bye"}, {"action": "wave"}]
    passes = {
        ("faq/hours", "utter_faq/hours"): True,
        ("faq/price", "utter_faq/price"): True,
        ("faq/price", "utter_faq"): True,
        ("faq", "utter_faq/price"): True,
        ("faq/price", "utter_faq/hours"): False,
        ("faq", "utter_faq/parking"): False,
    }
    assert {
        (intent, action): not evaluate(
            model, [{"intent": intent}, {"action": action}, *ending], e2e=e2e
        ).failed
        for intent, action in passes
    } == passes
