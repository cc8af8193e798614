"""`POST /model/predict`."""

from functools import partial

from rejoinder.lambdas.environment import Handler, api_is_enabled, enter_project
from rejoinder.lambdas.models import stack_models, warm_up

_models = partial(stack_models, nlu=False)


def _handler() -> Handler:
    from rejoinder.http.inference import predict_routes
    from rejoinder.lambdas.gateway import http_handler

    return http_handler(lambda host: predict_routes(_models()) if api_is_enabled() else [], guarded=True)


enter_project()
handler = warm_up(_models, _handler, turns=False)
