"""What the classifier and the tagger can express. These run without an encoder."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rejoinder.errors import ModelError
from rejoinder.nlu.interpreter import Interpreter
from rejoinder.project.nlu_reader import nlu_from_yaml
from rejoinder.training.nlu.fit import train_nlu
from tests.support.configs import config_from_yaml

PLAIN = "encoder: none"


def block(intent, *examples):
    return f"- intent: {intent}\n  examples: |\n" + "".join(f"    - {example}\n" for example in examples)


def marked(text, entity, **more):
    return f"[{text}]{json.dumps({'entity': entity, **more})}"


def trip(pattern, start, end):
    return pattern.format(a=marked(start, "city", role="from"), b=marked(end, "city", role="to"))


TRIPS = [
    trip(pattern, *cities)
    for pattern in ("fly from {a} to {b}", "a ticket to {b} from {a} please")
    for cities in permutations(["Oslo", "Rome", "New York"], 2)
]
PIZZAS = [
    f"a {marked(one, 'size', group='1')} pizza and a {marked(two, 'size', group='2')} one"
    for one, two in permutations(["small", "large", "medium"], 2)
]
DATA = "".join(
    [
        "nlu:\n",
        block("travel", *TRIPS),
        block("order", *PIZZAS),
        block("track", "where is [AB-123](code)", "track [CD-9](code) please", "status of [X7-40](code)"),
        block("affirm", "yes", "yes please", "sure", "of course", "yes indeed"),
        block("price", "how much is it", "what does it cost", "what is the price", "is it expensive"),
        block("affirm+price", "yes, how much is it"),
        block("faq/hours", "when do you open", "opening hours", "are you open today"),
        block("faq/place", "where is the shop", "what is your address", "how do I find you"),
        block("chat/name", "who are you", "tell me your name", "do you have a name"),
        block("chat/age", "how old are you", "tell me your age", "when were you born"),
        "responses:\n  utter_faq/hours: [{text: Nine to five.}]\n",
    ]
)


@pytest.fixture(scope="module")
def bot(train):
    return train(DATA, PLAIN)


def found(parsed, *keys):
    return [tuple(entity.get(key) for key in keys) for entity in parsed["entities"]]


def test_a_parse_has_rasas_shape_in_plain_values(bot):
    parsed = bot.parse("fly from Oslo to Rome")
    assert list(parsed) == [
        "text",
        "intent",
        "entities",
        "text_tokens",
        "intent_ranking",
        "response_selector",
    ]
    assert repr(json.loads(json.dumps(parsed))) == repr(parsed)
    assert parsed["intent"] == parsed["intent_ranking"][0]
    confidences = [one["confidence"] for one in parsed["intent_ranking"]]
    assert confidences == sorted(confidences, reverse=True)
    assert 0.9 < sum(confidences) <= 1.001
    assert parsed["entities"][0] == {
        "entity": "city",
        "start": 9,
        "end": 13,
        "confidence_entity": pytest.approx(1, abs=0.1),
        "role": "from",
        "confidence_role": pytest.approx(1, abs=0.1),
        "value": "Oslo",
        "extractor": "DIETClassifier",
        "processors": ["EntitySynonymMapper"],
    }


def test_roles_follow_the_context_for_unseen_values(bot):
    parsed = bot.parse("a ticket to Buenos Aires from Lima please")
    assert found(parsed, "value", "role") == [("Buenos Aires", "to"), ("Lima", "from")]


def test_groups(bot):
    parsed = bot.parse("I want a large pizza and a large one")
    assert found(parsed, "value", "group") == [("large", "1"), ("large", "2")]


def test_an_entity_is_never_part_of_a_token(bot):
    assert found(bot.parse("where is QQ7B-55/2?"), "value") == [("QQ7B-55/2",)]


def test_a_multi_intent_learns_from_its_parts(bot):
    assert bot.parse("sure, what does it cost")["intent"]["name"] == "affirm+price"
    assert bot.parse("what does it cost")["intent"]["name"] == "price"


def test_the_default_selector_answers_within_the_predicted_intent(bot):
    parsed = bot.parse("when are you open")
    assert parsed["intent"]["name"] == "faq"
    assert sorted(parsed["response_selector"]["all_retrieval_intents"]) == ["chat", "faq"]
    selected = parsed["response_selector"]["default"]
    assert [one["intent_response_key"] for one in selected["ranking"]] == ["faq/hours", "faq/place"]
    assert selected["response"] == {
        "responses": [{"text": "Nine to five."}],
        "confidence": selected["ranking"][0]["confidence"],
        "intent_response_key": "faq/hours",
        "utter_action": "utter_faq/hours",
    }


def test_each_retrieval_intent_may_have_its_own_selector(train):
    config = """
        encoder: none
        pipeline:
        - {name: DIETClassifier, entity_recognition: false, ranking_length: 2}
        - {name: ResponseSelector, retrieval_intent: faq}
        - {name: ResponseSelector, retrieval_intent: chat}
    """
    parsed = train(DATA, config).parse("how old are you, Oslo")
    assert parsed["intent"]["full_retrieval_intent_name"] == "chat/age"
    assert parsed["response_selector"]["faq"]["response"]["intent_response_key"].startswith("faq/")
    assert (len(parsed["intent_ranking"]), parsed["entities"]) == (2, [])


def test_a_selector_without_retrieval_intents_selects_nothing(train):
    selected = train("nlu:\n" + block("greet", "hi"), PLAIN).parse("hi")["response_selector"]
    response = {
        "responses": None,
        "confidence": 0.0,
        "intent_response_key": None,
        "utter_action": "utter_None",
    }
    assert selected == {"all_retrieval_intents": [], "default": {"response": response, "ranking": []}}


def test_a_fallback_heads_the_ranking(bot):
    parsed = bot.parse("zzzqx vvkj")
    assert parsed["intent"] == parsed["intent_ranking"][0] == {"name": "nlu_fallback", "confidence": 0.3}
    assert parsed["intent_ranking"][1]["confidence"] < 0.3


def test_a_lookup_of_100_000_lines_finds_values_that_no_example_has(tmp_path):
    syllables = [consonant + vowel for consonant in "bdgklmnprs" for vowel in "aeiou"]
    towns = [a + b + c for a in syllables for b in syllables for c in syllables][:100_000]
    visits = [f"I like [{town}](town) a lot" for town in towns[:4]]
    others = [f"I like {thing} a lot" for thing in ("tea", "cycling", "music", "books", "summer", "pasta")]
    data = replace(nlu_from_yaml("nlu:\n" + block("like", *visits, *others)), lookups={"town": towns})
    train_nlu(data, config_from_yaml(PLAIN), tmp_path)
    parse = Interpreter.load(tmp_path, {}).parse
    assert found(parse(f"I like {towns[-1].title()} a lot"), "value") == [(towns[-1].title(),)]
    assert found(parse("I like hockey a lot")) == []


@pytest.mark.parametrize(
    ("pattern", "towns", "other"),
    [
        ("我想去{}玩", ["北京", "上海", "广州", "西安"], "今天天气怎么样"),
        ("{}まで行きたいです", ["東京", "大阪", "さっぽろ", "京都"], "今日の天気はどうですか"),
        ("{}에서 출발해요", ["서울", "부산", "대구", "인천"], "오늘 날씨 어때요"),
        ("मुझे {} जाना है", ["दिल्ली", "मुंबई", "पुणे", "जयपुर"], "आज मौसम कैसा है"),
        ("อยากไป{}ครับ", ["ภูเก็ต", "เชียงใหม่", "พัทยา", "กระบี่"], "วันนี้อากาศเป็นอย่างไร"),
    ],
)
def test_entities_in_other_scripts(train, pattern, towns, other):
    data = (
        "nlu:\n"
        + block("go", *(pattern.format(f"[{town}](town)") for town in towns[:3]))
        + block("sky", other)
    )
    lookup = block("town", *towns).replace("intent", "lookup")
    parsed = train(data + lookup, PLAIN).parse(pattern.format(towns[3]))
    assert (parsed["intent"]["name"], found(parsed, "value")) == ("go", [(towns[3],)])


def test_a_large_data_set_is_fitted_in_parts(train, monkeypatch):
    monkeypatch.setattr("rejoinder.training.nlu.classifier.MAX_PART", 40)
    parse = train(DATA, PLAIN).parse
    assert [parse(text)["intent"]["name"] for text in ("fly to Oslo", "opening hours")] == ["travel", "faq"]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters()))
def test_any_text_gets_a_sound_parse(bot, text):
    parsed = bot.parse(text)
    json.dumps(parsed, allow_nan=False)
    assert parsed["text"] == text
    assert all(0 <= one["start"] < one["end"] <= len(text) for one in parsed["entities"])


def test_threads_get_the_same_answers(bot):
    texts = ["fly from Rome to Oslo", "opening hours", "yes", "track AB-1"] * 20
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(bot.parse, texts)) == list(map(bot.parse, texts))


def test_the_same_data_and_seed_give_the_same_files_in_any_process(tmp_path):
    script = """if True:
        import sys, pathlib
        from rejoinder.project.loading import project_from_yaml
        from rejoinder.project.nlu_reader import nlu_from_yaml
        from rejoinder.training.nlu.fit import train_nlu
        data = nlu_from_yaml(sys.stdin.read())
        train_nlu(data, project_from_yaml("encoder: none").config, pathlib.Path(sys.argv[1]))
    """
    for run in "12":
        command = [sys.executable, "-c", script, tmp_path / run]
        subprocess.run(command, input=DATA, text=True, env={"PYTHONHASHSEED": run}, check=True)
    first, second = ({path.name: path.read_bytes() for path in (tmp_path / run).iterdir()} for run in "12")
    assert len(first) == 3
    assert first == second


def test_a_newer_or_damaged_model_is_refused(tmp_path):
    train_nlu(nlu_from_yaml("nlu:\n" + block("greet", "hi")), config_from_yaml(PLAIN), tmp_path)
    (tmp_path / "classifier.npz").write_bytes(b"PK")
    with pytest.raises(ModelError, match="damaged"):
        Interpreter.load(tmp_path, {})
    (tmp_path / "pipeline.json").write_text('{"format": 99}')
    with pytest.raises(ModelError, match="newer"):
        Interpreter.load(tmp_path, {})
