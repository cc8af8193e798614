"""Runs a stored training or evaluation request through the real routes, and stores the response."""

import base64
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from rejoinder.aws.model_control import StackModels
from rejoinder.aws.packed import unpack
from rejoinder.aws.training_jobs import TrainingJobs
from rejoinder.http.training import Training
from rejoinder.jsontext import Json
from rejoinder.lambdas.environment import enter_project, stack
from rejoinder.lambdas.gateway import adapter, serve
from rejoinder.lambdas.models import stack_models
from rejoinder.lambdas.observing import observed
from rejoinder.model.archive import SUFFIX
from rejoinder.settings import Settings

unpack()
enter_project()
_jobs = TrainingJobs(stack("BUCKET"))
# The api function has checked the caller, and no gateway leads here.
_settings = replace(Settings.load(), auth_token=None, jwt_secret=None, private_network=True)


@observed
def handler(event: Json, context: Any) -> None:
    if (request := _jobs.request(event["job_id"])) is None:
        return
    control = StackModels(stack_models())
    with tempfile.TemporaryDirectory(prefix="rejoinder-") as trained:
        answer = serve(adapter(Training(control, Path(trained)).routes(), _settings), request, context)
        for archive in Path(trained).glob(f"*{SUFFIX}"):
            stack_models().archives.push(archive)
    body = base64.b64decode(answer["body"]) if answer["isBase64Encoded"] else answer["body"].encode()
    _jobs.finish(event["job_id"], answer["statusCode"], answer.get("headers", {}), body)
