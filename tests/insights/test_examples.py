"""Adding an example to a project's files."""

from pathlib import Path

import pytest

from rejoinder.errors import ConflictError, InputError
from rejoinder.project.entity_marks import annotate
from rejoinder.project.example_writer import add_example
from rejoinder.project.nlu_reader import read_nlu

WRITTEN = """\
# What people say.
version: "3.1"
nlu:
  - intent: greet  # The first thing.
    examples: |  # Keep these short.
      - hi
      # Heard in the north:
      - hiya
      # More to come.

  # Parting.
  - intent: bye
    examples:
      - text: bye  # The plainest.
        metadata: {tone: flat}
  - intent: faq/hours
    examples: |
      - when do you open"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    (file := Path("data/talk.yml")).write_text(WRITTEN)
    return file


def labels():
    return {it.text: it.label for it in read_nlu([Path("data")]).examples}


@pytest.mark.parametrize(("ending", "mark"), [("\n", ""), ("\r\n", "\ufeff")])
def test_an_example_adds_one_line_and_changes_no_other(file, ending, mark):
    file.write_bytes((mark + WRITTEN.replace("\n", ending)).encode())
    place, is_new = add_example("greet", "good  day:\n# to you")
    assert (str(place), is_new) == ("data/talk.yml:9", True)
    expected = WRITTEN.replace("- hiya\n", "- hiya\n      - good day: # to you\n")
    assert file.read_bytes() == (mark + expected.replace("\n", ending)).encode()
    assert add_example("greet", "Good day: # to you") == (place, False)


@pytest.mark.parametrize("intent", ["greet", "bye", "faq/hours", "faq/prices", "new", "true"])
def test_any_text_under_any_intent_reads_back_and_keeps_the_comments(file, intent):
    texts = ["- [a](b) {c}", "'quoted\": yes", "examples: |", "می\u200cخواهم 🚲", "123"]
    before = labels()
    for text in texts:
        add_example(intent, annotate(text, []))
    assert labels() == before | dict.fromkeys(texts, intent)
    assert set(WRITTEN.splitlines()) <= set(file.read_text().splitlines())


@pytest.mark.parametrize("text", ['nlu: [{intent: greet, examples: "- hi"}]  # Terse.\n', None])
def test_a_file_that_cannot_take_it_is_left_alone(file, text):
    file.write_text(text) if text else (file.unlink(), file.parent.rmdir())
    assert add_example("greet", "hello to [Oslo](town)")[0].file == "data/nlu.yml"
    assert labels()["hello to Oslo"] == "greet"
    assert not text or file.read_text() == text


def test_what_would_mislead_training_is_refused(file):
    with pytest.raises(ConflictError, match=r"talk.yml:6 has this as an example of 'greet'"):
        add_example("bye", "Hi")
    for text in ("", "/greet", "my key is ${HOME}", "a" * 1001):
        with pytest.raises(InputError):
            add_example("greet", text)
    assert file.read_text() == WRITTEN
