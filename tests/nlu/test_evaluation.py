import json

import pytest

from rejoinder.errors import InputError
from rejoinder.evaluation.nlu import cross_validate, evaluate_nlu
from rejoinder.evaluation.nlu_results import write_nlu_results
from rejoinder.evaluation.reports import classification_report
from rejoinder.project.nlu_reader import nlu_from_yaml
from tests.support.configs import config_from_yaml

TRAINING = """
nlu:
- intent: go
  examples: |
    - go to [Oslo](city)
    - go to [Rome](city)
- intent: faq/cost
  examples: |
    - the price
    - what price
- intent: faq/time
  examples: |
    - the hours
    - what hours
"""
TEST = """
nlu:
- intent: go
  examples: |
    - go to [Oslo](city)
    - go to [Rome]{"entity": "city", "role": "$end$"}
    - the hours
- intent: faq/cost
  examples: |
    - what price
    - what hours
"""
CONFIG = """
encoder: none
pipeline: [{name: DIETClassifier}, {name: ResponseSelector}, {name: FallbackClassifier, threshold: 1}]
"""


@pytest.fixture(scope="module")
def result(train):
    return evaluate_nlu(train(TRAINING, CONFIG).parse, nlu_from_yaml(TEST))


def test_a_report_leaves_the_excluded_label_out_of_its_averages():
    report = classification_report([*"aaab--"], [*"ab-ba-"], exclude="-")
    assert report["a"] == {
        "precision": 0.5,
        "recall": 1 / 3,
        "f1-score": 0.4,
        "support": 3,
        "confused_with": {"b": 1},
    }
    assert report["accuracy"] == 0.5
    assert report["micro avg"] == {"precision": 0.5, "recall": 0.5, "f1-score": 0.5, "support": 4}
    assert report["weighted avg"]["f1-score"] == pytest.approx((3 * 0.4 + 2 / 3) / 4)
    assert "-" not in report


def test_intents_are_scored_before_the_fallback(result):
    intents = result["intent_evaluation"]
    assert intents["accuracy"] == 0.8
    [error] = intents["errors"]
    assert (error["text"], error["intent"], error["intent_prediction"]["name"]) == ("the hours", "go", "faq")
    assert error["intent_response_key_prediction"] == error["intent_prediction"]


def test_responses_are_scored_on_retrieval_examples_only(result):
    responses = result["response_selection_evaluation"]
    assert responses["accuracy"] == 0.5
    assert [error["intent_response_key_prediction"]["name"] for error in responses["errors"]] == ["faq/time"]


def test_entities_are_scored_by_token_with_their_roles(result):
    entities = result["entity_evaluation"]["DIETClassifier"]
    assert entities["report"]["city.$end$"]["confused_with"] == {"city": 1}
    assert [error["text"] for error in entities["errors"]] == ["go to Rome"]


def test_files_have_rasas_names(result, tmp_path):
    write_nlu_results(result, tmp_path, successes=True, errors=True, plot=True)
    endings = ["report.json", "errors.json", "successes.json", "confusion_matrix.png", "histogram.png"]
    prefixes = ["intent", "response_selection", "DIETClassifier"]
    assert {path.name for path in tmp_path.iterdir()} == {f"{a}_{b}" for a in prefixes for b in endings}
    assert len(json.loads((tmp_path / "intent_successes.json").read_text())) == 4


def test_cross_validation_never_tests_on_what_it_trained_on():
    data = nlu_from_yaml(TRAINING)
    result = cross_validate(data, config_from_yaml("pipeline: [{name: KeywordIntentClassifier}]"), 2)
    intents = result["intent_evaluation"]
    assert sorted(one["text"] for one in intents["predictions"]) == sorted(one.text for one in data.examples)
    assert (intents["accuracy"], intents["f1_score"]) == (0, 0)


@pytest.mark.parametrize("folds", [1, 7])
def test_the_number_of_folds_must_suit_the_data(folds):
    with pytest.raises(InputError, match="folds"):
        cross_validate(nlu_from_yaml(TRAINING), config_from_yaml(CONFIG), folds)
