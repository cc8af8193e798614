"""A backup of a busy server, carried on in another kind of store."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tests.support.databases import empty_store, open_entry
from tests.support.delivery import until
from tests.support.server import copy_of, rejoinder, running

WRITERS = 4


def test_a_backup_under_load_has_every_acknowledged_turn_and_a_flow_carries_on(
    bank, trained_bank, llm, tmp_path, request
):
    assert bank.say("saver", "start flow balance") == ["Which account?"]
    acknowledged, stop = [], threading.Event()

    def write(writer):
        for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            turn = f"writer-{writer}-{number % 3}", f"start flow balance; set slot account savings; {number}"
            assert bank.say(*turn)[0] == "You have saved 900."
            acknowledged.append(turn)

    with ThreadPoolExecutor(WRITERS) as pool:
        writers = pool.map(write, range(WRITERS))
        try:
            until(lambda: len(acknowledged) > 20, 120)
            promised = list(acknowledged)
            rejoinder(bank.project, "store", "backup", tmp_path / "b.gz")
        finally:
            stop.set()
        list(writers)
    assert len(acknowledged) > len(promised)

    project = copy_of(trained_bank, tmp_path)
    with empty_store("postgresql", request) as entry:
        with (project / "endpoints.yml").open("a") as endpoints:
            endpoints.write(f"\ntracker_store: {json.dumps(entry)}\n")
        rejoinder(project, "store", "restore", tmp_path / "b.gz")
        original = {"type": "sql", "db": str(bank.project / ".rejoinder/conversations.db")}
        with closing(open_entry(entry)) as new, closing(open_entry(original)) as old:
            restored = {name: new.read(name) for name in new.conversation_ids()}
            for name, events in restored.items():
                assert events == old.read(name, 0, len(events))
                assert events[-1]["name"] == "action_listen"
        assert set(promised) <= {(name, it.get("text")) for name in restored for it in restored[name]}
        with running(project, env={"LLM_URL": f"{llm.url}/v1"}) as server:
            assert server.say("saver", "set slot account savings")[0] == "You have saved 900."
