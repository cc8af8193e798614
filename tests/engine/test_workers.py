"""Turns in other processes than the server's, and how many of those there are."""

import os
import signal
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
import socketio

from rejoinder.serve.capacity import Demand, has_memory_for, usable_cores
from tests.support.delivery import until
from tests.support.server import copy_of, rejoinder, running

JOINED = "A worker has joined"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    project = copy_of(Path(__file__).with_name("tally"), tmp_path_factory.mktemp("trained"))
    rejoinder(project, "train", "--fixed-model-name", "tally")
    return project


@contextmanager
def with_a_worker(project):
    with running(project, "--workers", 2, "--enable-api") as server:
        until(lambda: JOINED in server.output())
        yield server


@pytest.fixture(scope="module")
def server(trained, tmp_path_factory):
    with with_a_worker(copy_of(trained, tmp_path_factory.mktemp("served"))) as server:
        yield server


@contextmanager
def waiting_turn(server):
    """A turn whose action waits until the block ends. The first keeps the server's own process busy."""
    mark = server.project / uuid.uuid4().hex
    with ThreadPoolExecutor(1) as client:
        message = {"sender": mark.name, "message": f"wait {mark.name}"}
        response = client.submit(server.post, "/webhooks/rest/webhook", json=message)
        until(mark.exists)
        try:
            yield response
        finally:
            mark.unlink()


@contextmanager
def polling(server):
    client, heard = socketio.Client(reconnection=False, request_timeout=60), []
    client.on("bot_uttered", lambda data: heard.append(data["text"]))
    client.connect(str(server.base_url), transports=["polling"], wait_timeout=60)
    try:
        yield (lambda text: client.call("user_uttered", {"message": text})), heard
    finally:
        # Without `abort`, it waits for its poll to run out.
        client.eio.disconnect(abort=True)


def count(server, sender):
    """The count, and the process that took the turn."""
    return tuple(map(int, server.say(sender, "count")[0].split()))


def has_ended(pid):
    try:
        return "zombie" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


def test_a_conversation_moves_between_processes_and_its_actions_stay_in_one(server, sender):
    first, here = count(server, sender)
    with waiting_turn(server):
        second, there = count(server, sender)
    assert here == server.process.pid != there
    assert (second, count(server, sender)) == (first + 1, (first + 2, here))
    assert sum(event["event"] == "bot" for event in server.tracker(sender)["events"]) == 3


def test_a_workers_replies_and_reminders_reach_a_socket(server):
    with waiting_turn(server), polling(server) as (say, heard):
        say("count")
        say("remind")
        until(lambda: len(heard) == 2)
    assert int(heard[0].split()[1]) != server.process.pid
    assert heard[1] == "Ring."


def test_a_worker_refuses_in_the_same_words_as_the_server(server, sender):
    def refusal():
        response = server.post("/webhooks/rest/webhook", json={"sender": sender, "message": "a" * 20_000})
        return response.status_code, response.json()

    with waiting_turn(server):
        theirs = refusal()
    assert theirs == refusal()
    assert theirs[0] == 413


def test_a_worker_that_dies_fails_only_its_own_turn_and_is_replaced(server, sender):
    joined = server.output().count(JOINED)
    # The archive is needed again, and a server must not count on finding it.
    (server.project / "models/tally.tar.gz").rename(server.project / "moved.tar.gz")
    with waiting_turn(server) as spared:
        worker = count(server, sender)[1]
        with waiting_turn(server) as lost:
            os.kill(worker, signal.SIGKILL)
            assert lost.result().status_code == 503
        until(lambda: server.output().count(JOINED) > joined)
        assert count(server, sender)[1] not in (worker, server.process.pid)
    assert spared.result().status_code == 200


def test_after_a_swap_no_turn_meets_the_old_model_nor_other_settings(trained, tmp_path):
    project = copy_of(trained, tmp_path)
    domain = project / "domain.yml"
    domain.write_text(domain.read_text().replace("Ring.", "Dong."))
    rejoinder(project, "train", "--out", "newer")
    with with_a_worker(project) as server, waiting_turn(server):
        worker = count(server, "kim")[1]
        with waiting_turn(server) as begun:
            (project / "endpoints.yml").write_text("tracker_store: {type: sql, db: elsewhere.db}")
            assert server.put("/model", json={"model_file": "newer"}).status_code == 204
            assert server.say("kim", "/ring") == ["Dong."]
            until(lambda: "endpoints.yml has changed since the server started" in server.output())
        assert begun.result().json()[0]["text"] == str(worker)
        until(lambda: has_ended(worker))
        assert count(server, "kim")[1] == server.process.pid


def test_stopping_lets_a_workers_turn_end_and_answers_a_polling_client_first(trained, tmp_path):
    with with_a_worker(copy_of(trained, tmp_path)) as server, polling(server) as (say, heard):
        with polling(server) as (leaver_says, leaver_heard):
            leaver_says("count")
            until(lambda: leaver_heard)
        with waiting_turn(server) as response:
            worker, mark = count(server, "kim")[1], server.project / "mark"
            say("wait mark")
            until(mark.exists)
            # As a service manager does it.
            for process in (worker, server.process.pid):
                os.kill(process, signal.SIGTERM)
        mark.unlink()
        # The poll would otherwise last until its next ping, 25 seconds after the last.
        assert server.process.wait(20) == 0
        assert until(lambda: heard) == [str(worker)]
        assert response.result().status_code == 200
        assert has_ended(worker)
        assert "Traceback" not in server.output()


def test_a_worker_ends_when_its_server_is_killed(server, sender):
    with waiting_turn(server):
        worker = count(server, sender)[1]
    server.process.kill()
    until(lambda: has_ended(worker))


def processes_after(demand, seconds, cores, turns):
    for _ in range(2 * seconds):
        demand.note(0.5, cores / 2, turns)
    return demand.processes


def test_processes_come_with_a_lasting_load_and_go_after_it():
    demand = Demand(6)
    assert processes_after(demand, 1, cores=1, turns=50) == 1, "a burst"
    assert processes_after(demand, 30, cores=0.1, turns=50) == 1, "waiting for slow actions"
    assert processes_after(demand, 30, cores=1, turns=1) == 1, "one client"
    assert processes_after(demand, 30, cores=1, turns=50) == 2
    assert processes_after(demand, 30, cores=6, turns=50) == 6
    assert processes_after(demand, 30, cores=0, turns=0) == 6
    assert processes_after(demand, 40, cores=0.1, turns=1) == 1


def machine(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("", {}, 8),
        ("0::/", {"cpu.max": "max 100000"}, 8),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "600000 100000"}, 3),
        ("1:cpu,cpuacct:/docker/x", {"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_cores_are_those_of_the_affinity_within_the_quota(tmp_path, monkeypatch, groups, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(8), raising=False)
    machine(tmp_path / "sys/fs/cgroup", files)
    assert usable_cores(machine(tmp_path, {"proc/self/cgroup": groups})) == cores


def test_no_worker_is_started_past_a_containers_memory(tmp_path):
    files = {
        "proc/self/cgroup": "0::/",
        "proc/self/status": f"VmRSS: {140 * 1024} kB",
        "proc/meminfo": f"MemAvailable: {2**24} kB",
        "sys/fs/cgroup/memory.max": str(512 * 2**20),
        "sys/fs/cgroup/memory.stat": f"anon {120 * 2**20}\nfile {300 * 2**20}",
    }
    assert [has_memory_for(count, machine(tmp_path, files)) for count in (1, 2)] == [True, False]
