"""Component names, their settings, and components from outside."""

import logging
import sys
from pathlib import Path

import pytest

from rejoinder.errors import ProjectError
from rejoinder.training.nlu.catalogue import BUILTINS

DATA = 'nlu: [{intent: greet, examples: "- hi\\n- hi [Ann](name)"}, {intent: leave, examples: "- bye"}]'
MANUAL = Path(__file__).parents[2] / "docs/reference/pipeline.md"


def pipeline(*entries):
    return f"encoder: none\npipeline: [{', '.join(f'{{name: {entry}}}' for entry in entries)}]"


def test_every_built_in_name_trains_and_is_in_the_manual(train):
    parsed = train(DATA, pipeline(*BUILTINS)).parse("hi Ann")
    assert parsed["intent"]["name"] == "greet"
    assert {"DIETClassifier", "CRFEntityExtractor"} <= {entity["extractor"] for entity in parsed["entities"]}
    manual = MANUAL.read_text(encoding="utf-8")
    documented = [
        *BUILTINS,
        *(setting for builtin in BUILTINS.values() for setting in builtin.defaults or ()),
    ]
    assert [name for name in documented if f"`{name}`" not in manual] == []


def test_training_says_what_it_mapped_and_ignored(train, caplog):
    caplog.set_level(logging.INFO)
    train(DATA, pipeline("rasa.nlu.classifiers.diet_classifier.DIETClassifier, epochs: 9, random_seed: 1"))
    assert "DIETClassifier is the learned classifier and tagger; it ignores epochs." in caplog.messages


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("DIETClasifier", "Did you mean 'DIETClassifier'"),
        ("FallbackClassifier, threshold: high", "'threshold' must be a number"),
        ("DIETClassifier, ranking_length: -1", "'ranking_length' must be a whole number"),
        ("WhitespaceTokenizer, token_pattern: '('", "not a valid regex"),
    ],
)
def test_a_mistake_in_the_pipeline_is_named(train, entry, message):
    with pytest.raises(ProjectError, match=message):
        train(DATA, pipeline(entry))


def test_duckling_runs_in_the_pipeline(train):
    parse = train(DATA, pipeline("DucklingHTTPExtractor, dimensions: [time], timezone: UTC")).parse
    [entity] = parse("tomorrow", reference_time=86_400 * 365)["entities"]
    assert entity["value"].startswith("1971-01-02")


@pytest.fixture
def own_module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path / "slang.py"
    sys.modules.pop("slang", None)


def test_the_manuals_own_component_works(train, own_module):
    own_module.write_text(MANUAL.read_text(encoding="utf-8").split("```python\n")[1].split("```")[0])
    parsed = train(DATA, pipeline("slang.UnknownWords, shortest: 4", "KeywordIntentClassifier")).parse(
        "hi old sport"
    )
    assert (parsed["unknown_words"], parsed["intent"]["name"]) == (["sport"], "greet")


@pytest.mark.parametrize("source", ["import rasa.engine.graph", "class Speller: pass", ""])
def test_a_class_that_is_not_ours_stops_training_with_advice(own_module, train, source):
    own_module.write_text(source)
    with pytest.raises(
        ProjectError, match=r"'slang.Speller'.* Remove it .* subclass of rejoinder.NluComponent"
    ):
        train(DATA, pipeline("slang.Speller"))


def test_without_spacy_an_extractor_that_nothing_needs_is_left_out(train, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "spacy", None)
    config = pipeline("SpacyNLP, model: en_core_web_sm", "SpacyEntityExtractor, dimensions: [PERSON]")
    assert train(DATA, config).parse("I am Ann Smith")["entities"] == []
    assert "SpacyEntityExtractor is left out" in caplog.text
    assert "spacy download en_core_web_sm" in caplog.text


def test_spacy_finds_the_dimensions_asked_for(train):
    pytest.importorskip("en_core_web_sm")
    config = pipeline("SpacyNLP, model: en_core_web_sm", "SpacyEntityExtractor, dimensions: [PERSON]")
    assert train(DATA, config).parse("Pay Ann Smith in London")["entities"] == [
        {
            "entity": "PERSON",
            "value": "Ann Smith",
            "start": 4,
            "confidence": None,
            "end": 13,
            "extractor": "SpacyEntityExtractor",
        }
    ]


def test_a_misspelt_setting_stops_training(train):
    with pytest.raises(ProjectError, match=r"has no setting 'treshold'\. Did you mean 'threshold'"):
        train(DATA, "pipeline:\n- name: KeywordIntentClassifier\n- {name: FallbackClassifier, treshold: 0.7}")
