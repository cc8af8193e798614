"""A configuration written in a test, with no file."""

from rejoinder.project.config import config_from_document
from rejoinder.project.yaml_io import parse_document


def config_from_yaml(text):
    return config_from_document(parse_document(text))
