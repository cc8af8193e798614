import os
import shutil
from pathlib import Path
from textwrap import dedent

import pytest

from rejoinder.errors import ProjectError
from rejoinder.nlu.interpreter import Interpreter
from rejoinder.project.config import Config
from rejoinder.project.nlu_reader import nlu_from_yaml
from rejoinder.training.nlu.encoders import install_encoder
from rejoinder.training.nlu.fit import train_nlu
from tests.support.configs import config_from_yaml


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    """From the YAML of some data and of a configuration to an interpreter whose folder is gone."""

    def trained(nlu, config):
        data, folder = nlu_from_yaml(dedent(nlu)), tmp_path_factory.mktemp("nlu")
        train_nlu(data, config_from_yaml(dedent(config)), folder)
        interpreter = Interpreter.load(folder, data.responses)
        shutil.rmtree(folder)
        return interpreter

    return trained


@pytest.fixture(scope="session")
def hub(tmp_path_factory):
    """Skips a test of the real encoders where they are neither cached nor within reach."""
    try:
        install_encoder(Config(), [], tmp_path_factory.mktemp("encoder"))
    except ProjectError:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("The model hub cannot be reached.")


@pytest.fixture(scope="session")
def example_folder():
    return Path(__file__).parents[2] / "examples" / "bike_shop"
