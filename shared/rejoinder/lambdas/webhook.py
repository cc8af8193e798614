"""Every public route."""

from pathlib import Path

from rejoinder.aws.configuration import Configuration
from rejoinder.channels.credentials import is_messenger
from rejoinder.lambdas.environment import Handler, enter_project, stack
from rejoinder.lambdas.models import stack_models, warm_up


def _handler() -> Handler:
    from rejoinder.app.routes import public_routes
    from rejoinder.lambdas.gateway import http_handler

    return http_handler(lambda host: public_routes(host.system), guarded=False)


enter_project()
# A messenger must be acknowledged quickly from cold, so where there is one, only a turn loads the model.
_keys = Configuration.read(Path(stack("CONFIG_DIR"))).credentials
handler = warm_up(stack_models, _handler, only_if_nobody_waits=any(map(is_messenger, _keys)))
