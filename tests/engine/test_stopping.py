"""Stopping the server in the middle of a turn."""

import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from subprocess import TimeoutExpired

import pytest

from tests.support.delivery import until
from tests.support.server import running, stand_in


@contextmanager
def in_mid_action(desk, *flags):
    """The server, the response to come, and a function that lets the action answer."""
    may_answer = threading.Event()

    def act(request):
        may_answer.wait()
        return 200, {}, {"events": [{"event": "slot", "name": "count", "value": 7}], "responses": []}

    with stand_in(act) as actions, ThreadPoolExecutor(1) as client:
        (desk / "endpoints.yml").write_text(f"action_endpoint: {{url: '{actions.url}'}}")
        with running(desk, *flags) as server:
            try:
                message = {"sender": "kim", "message": "/count"}
                response = client.submit(server.post, "/webhooks/rest/webhook", json=message)
                until(lambda: actions.requests)
                yield server, response, may_answer.set
            finally:
                may_answer.set()
            server.process.wait()
            assert "Traceback" not in server.output()
    with running(desk, "--enable-api", env={"REJOINDER_LEASE_WAIT": "0"}) as server:
        assert server.say("kim", "/greet") == ["Hello."]
        assert server.tracker("kim")["slots"]["count"] == 7


def is_listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.base_url.port)) == 0


def test_one_ctrl_c_lets_a_turn_finish(desk):
    with in_mid_action(desk) as (server, response, answer):
        server.process.send_signal(signal.SIGINT)
        until(lambda: not is_listening(server))
        answer()
        assert response.result().status_code == 200


def test_a_turn_that_is_not_waited_for_gets_a_503_and_is_still_stored(desk):
    with in_mid_action(desk) as (server, response, answer):
        server.process.send_signal(signal.SIGINT)
        until(lambda: not is_listening(server))
        server.process.send_signal(signal.SIGINT)
        assert response.result().status_code == 503
        with pytest.raises(TimeoutExpired):
            server.process.wait(1)
        answer()
