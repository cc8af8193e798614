"""Where the encoder comes from, and that its conversion is faithful."""

import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from rejoinder.encoder import WINDOW, Encoder, unit
from rejoinder.errors import ProjectError
from rejoinder.nlu.tokens import words
from rejoinder.project.config import Config
from rejoinder.training.nlu.encoders import install_encoder
from rejoinder.training.pretrained import ENCODER

DATA = """
nlu:
- intent: pay
  examples: |
    - I want to pay my bill
    - settle the invoice
- intent: weather
  examples: |
    - will it rain
    - is it sunny
"""


@pytest.fixture
def train_offline(tmp_path):
    """Runs `rejoinder train nlu` with the hub's address set to a closed port of our own."""
    (tmp_path / "nlu.yml").write_text(DATA)

    def run(config, **env):
        (tmp_path / "config.yml").write_text(config)
        command = [sys.executable, "-m", "rejoinder", "train", "nlu", "-u", "nlu.yml"]
        env = {
            **os.environ,
            "HF_ENDPOINT": endpoint,
            "HF_HOME": str(tmp_path / "hub"),
            "NO_PROXY": "*",
            **env,
        }
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
        return done.returncode, done.stdout + done.stderr

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{closed.getsockname()[1]}"
        yield run


def test_without_the_hub_training_fails_unless_the_project_wants_no_encoder(train_offline, tmp_path):
    status, output = train_offline("language: en", XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert status == 1
    assert "'encoder: none'" in output
    assert not list(tmp_path.glob("models/*"))
    assert train_offline("encoder: none", XDG_CACHE_HOME=str(tmp_path / "cache"))[0] == 0


def test_a_named_encoder_that_cannot_be_had_is_an_error(train_offline, tmp_path):
    status, output = train_offline(f"encoder: {ENCODER.english}", XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert status == 1
    assert "is not a folder, and the model hub could not be reached" in output
    assert "Traceback" not in output


def test_a_cached_encoder_needs_no_hub(hub, train_offline):
    assert train_offline(f"encoder: {ENCODER.english}")[0] == 0


def encoder_in(folder, texts=(), **config):
    folder.mkdir()
    install_encoder(Config(**config), texts, folder)
    return Encoder(folder)


def sentence(encoder, text):
    return unit(encoder.encode(text, words(text))[0, 0])


def test_our_conversion_agrees_with_a_published_one_given_as_a_folder(hub, tmp_path, monkeypatch):
    ours = encoder_in(tmp_path / "ours")
    for file in ("tokenizer.json", "onnx/model_quantized.onnx"):
        path = hf_hub_download("Xenova/all-MiniLM-L6-v2", file)
        (tmp_path / file.removeprefix("onnx/")).symlink_to(path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    theirs = encoder_in(tmp_path / "theirs", extras={"encoder": str(tmp_path)})
    for text in ("I lost my card yesterday", "", "a long day " * 100):
        assert sentence(ours, text) @ sentence(theirs, text) > 0.95


def test_another_language_gets_the_multilingual_encoder_cut_to_size(hub, tmp_path):
    texts = ["Ich möchte meine Rechnung bezahlen", "Wie wird das Wetter morgen?", "Wo ist mein Paket?"]
    encoder = encoder_in(tmp_path / "german", texts, language="de")
    assert sum(path.stat().st_size for path in (tmp_path / "german").iterdir()) < 50_000_000
    known = np.array([sentence(encoder, text) for text in texts])
    unseen = ["Kann ich den Betrag überweisen?", "Regnet es bald?", "Die Lieferung ist nicht angekommen"]
    assert [(known @ sentence(encoder, text)).argmax() for text in unseen] == [0, 1, 2]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "needs tokenizer.json"),
        ({"tokenizer.json": "{}", "model.onnx": "version 1"}, "cannot be used"),
        (
            {
                "tokenizer.json": "{}",
                "model.safetensors": "",
                "config.json": json.dumps({"model_type": "t5"}),
            },
            "'t5', cannot be converted",
        ),
    ],
)
def test_a_folder_that_is_no_encoder_is_refused(tmp_path, monkeypatch, files, message):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    with pytest.raises(ProjectError, match=message):
        encoder_in(tmp_path / "model", extras={"encoder": str(tmp_path)})


def test_a_word_past_the_first_window_gets_its_own_pieces(hub, tmp_path):
    encoder, tail = encoder_in(tmp_path / "encoder"), "my unbelievably squeaky brakes"
    text = "a " * WINDOW + tail
    np.testing.assert_array_equal(
        encoder.encode(text, words(text))[-4:], encoder.encode(tail, words(tail))[1:]
    )
