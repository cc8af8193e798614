from pathlib import Path

import pytest

from rejoinder.channels.credentials_file import read_credentials
from rejoinder.errors import ProjectError
from rejoinder.project.checks import warn_about_project
from rejoinder.project.endpoints import Endpoints, read_endpoints
from rejoinder.project.loading import project_from_yaml
from tests.support.configs import config_from_yaml


def test_the_data_completes_the_domain(load):
    project = load(
        {
            "domain.yml": "intents: [faq]\nresponses: {utter_hi: [text: Hi]}",
            "data/deep/any_name.yaml": """
                nlu: [{intent: faq/hours, examples: "- when?"}]
                responses: {utter_faq/hours: [text: At nine]}
                stories: [{story: s, steps: [intent: faq/hours, bot: Anything else?]}]
            """,
            "data/for_the_actions.json": "{not ours",
            "data/notes.md": "## Notes\n* caf\xe9".encode("latin-1"),
        }
    )

    assert project.domain.retrieval_intents == {"faq"}
    assert project.domain.action_names_or_texts[13:] == [
        "utter_faq",
        "utter_faq/hours",
        "utter_hi",
        "Anything else?",
    ]
    assert project.nlu.responses["utter_faq/hours"] == [{"text": "At nine"}]
    assert project.stories.stories[0].steps[0].intent == "faq"


def test_imports_are_followed_through_a_cycle(load):
    project = load(
        {
            "config.yml": "importers: [name: MultiProjectImporter]\nimports: [skills/a]",
            "domain.yml": "intents: [top]",
            "skills/a/config.yml": "imports: [../b]",
            "skills/a/domain.yml": "intents: [a]",
            "skills/a/tests/test_a.yml": "stories: [{story: a test, steps: [intent: a]}]",
            "skills/b/config.yml": "imports: [../a]",
            "skills/b/all.yml": "intents: [b]\nstories: [{story: b, steps: [intent: b]}]",
            "skills/c/domain.yml": "intents: [not_imported]",
        }
    )

    assert project.domain.as_dict()["intents"] == ["a", "b", "top"]
    assert [story.name for story in project.stories.stories] == ["b"]


def test_a_link_back_to_a_parent_folder_is_read_once(write, load):
    write({"data/stories.yml": "stories: [{story: s, steps: [intent: a]}]"})
    Path("data/again").symlink_to(Path("data").absolute())
    assert len(load({}).stories.stories) == 1


def test_one_document_holds_a_project_and_reads_no_variable(monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    project = project_from_yaml("""
        policies: [name: RulePolicy]
        responses:
          utter_hi:
          - text: ${SECRET}
        nlu: [{intent: hi, examples: "- hi"}]
        rules: [{rule: r, steps: [intent: hi, action: utter_hi]}]
    """)

    assert project.domain.responses["utter_hi"] == [{"text": "${SECRET}"}]
    assert ([it.name for it in project.config.policies], project.config.extras) == (["RulePolicy"], {})
    assert (len(project.nlu.examples), len(project.stories.rules)) == (1, 1)


@pytest.mark.parametrize("text", ["", "pipeline:\npolicies:", "pipeline: []\npolicies: []"])
def test_empty_lists_mean_the_defaults(text):
    config = config_from_yaml(text)
    assert "DIETClassifier" in [component.name for component in config.pipeline]
    assert "RulePolicy" in [component.name for component in config.policies]


@pytest.mark.parametrize(
    ("written", "read"),
    [("br", "pt"), ("pt_br", "pt"), ("pt-BR", "pt"), ("EN", "en"), ("de_core_news_sm", "de")],
)
def test_language_codes(written, read):
    assert config_from_yaml(f"language: {written}").language == read


def test_a_number_from_a_variable_is_a_number(load, monkeypatch):
    monkeypatch.setenv("SURE", "0.7")
    config = load({"config.yml": "pipeline:\n- name: FallbackClassifier\n  threshold: ${SURE}"}).config
    assert config.pipeline[0].settings == {"threshold": 0.7}


def test_endpoints_and_credentials(write, monkeypatch):
    monkeypatch.setenv("HOST", "db: #1")
    write(
        {
            "endpoints.yml": """
                action_endpoint:
                models: {url: "http://models", token: 0123}
                tracker_store:
                  type: SQL
                  url: ${HOST}
                  port: 5432
                # nlg: {url: "${UNSET}"}
                event_broker: {url: [a:9092, b:9092]}
            """,
            "credentials.yml": 'rest:\nrasa:\nslack:\n  slack_token: "x-${HOST}"',
            "empty.yml": "# nothing yet",
        }
    )

    endpoints = read_endpoints(Path("endpoints.yml"))

    store = endpoints.tracker_store
    assert (store.type, store.url, store.options) == ("SQL", "db: #1", {"port": 5432})
    assert endpoints.models.token == "0123"
    assert "0123" not in repr(endpoints)
    assert (endpoints.action_endpoint, endpoints.event_broker.url) == (None, "a:9092,b:9092")
    assert read_credentials(Path("credentials.yml")) == {
        "rest": {},
        "slack": {"slack_token": "x-db: #1"},
    }
    assert read_endpoints(Path("empty.yml")) == read_endpoints(None) == Endpoints()


def test_an_unset_variable_is_named_with_its_line(write):
    write({"endpoints.yml": "nlg:\n  url: http://${NO_SUCH_HOST}/nlg"})
    with pytest.raises(ProjectError, match=r"^endpoints.yml:2: .*NO_SUCH_HOST is not set"):
        read_endpoints(Path("endpoints.yml"))


def test_text_slots_without_conditions_get_a_warning_that_shows_them(load, caplog):
    domain = """
        forms: {contact_form: {required_slots: [name, town, note]}}
        slots:
          name: {type: text, mappings: [type: from_text]}
          town: {type: text, mappings: [type: from_text]}
          note: {type: text, mappings: [{type: from_text, conditions: [active_loop: contact_form]}]}
    """
    warn_about_project(load({"domain.yml": domain}))

    name, town = (message for message in caplog.messages if "no question" not in message)
    assert name.startswith("domain.yml:3: ")
    assert name.endswith("conditions: [{active_loop: contact_form, requested_slot: name}]")
    assert town.endswith("conditions: [{active_loop: contact_form, requested_slot: town}]")
