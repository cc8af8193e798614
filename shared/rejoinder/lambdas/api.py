"""The rest of the API, behind the admin token."""

from pathlib import Path
from typing import Any

from starlette.routing import BaseRoute

from rejoinder.app.routes import admin_routes, public_routes
from rejoinder.aws.model_control import PULL_EVENT, ModelServerSchedule, StackModels
from rejoinder.aws.training_jobs import TrainingJobs
from rejoinder.http.inference import parse_routes, predict_routes
from rejoinder.http.info import openapi_route
from rejoinder.http.models import model_routes
from rejoinder.http.training import Training
from rejoinder.jsontext import Json
from rejoinder.lambdas.environment import api_is_enabled, enter_project, stack
from rejoinder.lambdas.gateway import http_handler
from rejoinder.lambdas.host import StackHost, current_host
from rejoinder.lambdas.job_routes import job_routes
from rejoinder.lambdas.models import stack_models, warm_up
from rejoinder.lambdas.observing import observed

enter_project()
_function_arn = ""


def _control() -> StackModels:
    schedule = ModelServerSchedule(
        stack("NAME"), stack("SCHEDULE_GROUP"), stack("SCHEDULER_ROLE_ARN"), _function_arn
    )
    return StackModels(stack_models(), schedule, lambda model: current_host().system.check(model))


def _routes(host: StackHost) -> list[BaseRoute]:
    routes = admin_routes(host.system, has_api=api_is_enabled())
    if api_is_enabled():
        control, jobs = _control(), TrainingJobs(stack("BUCKET"))
        routes += model_routes(control, jobs.running)
        routes += job_routes(Training(control, Path()).routes(), jobs, stack("TRAIN_FUNCTION"))
        # Other functions serve these, and the document describes the whole API.
        others = [*public_routes(host.system), *parse_routes(control), *predict_routes(control)]
        routes.append(openapi_route(lambda: [*others, *routes]))
    return routes


_serve = warm_up(stack_models, lambda: http_handler(_routes, guarded=True), only_if_nobody_waits=True)
_pull = observed(lambda event, context: _control().pull())


def handler(event: Json, context: Any) -> Any:
    # A function's environment cannot name the function itself.
    global _function_arn
    _function_arn = context.invoked_function_arn
    return (_pull if PULL_EVENT in event else _serve)(event, context)
