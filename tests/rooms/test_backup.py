"""Rooms in a backup that is taken while they are in use."""

import itertools
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rejoinder.cli.main import main
from rejoinder.rooms.room import log_id, room_id_of_sender, tracker_id
from tests.rooms.helpers import Guest, sent_to
from tests.support.delivery import until


def test_rooms_agree_with_their_assistants_and_carry_on(serve, telegram):
    client = serve()
    assert client.rest("diner", "order") == ["Which dish?"]
    client.rest("unhappy", "complain")
    client.telegram(4711, "thanks")
    until(lambda: sent_to(telegram, 4711))
    guest = Guest(client.url, "scribe")
    picture = {"type": "i", "file": ("a.png", b"\x89PNG", "image/png")}
    address = guest.call("POST", guest.path + "messages/", 201, fields=picture)["file_url"]
    guest.answers(1)
    answered, stop = [], threading.Event()

    def talk():
        for _ in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            answered.extend(client.rest("busy", "thanks"))

    with ThreadPoolExecutor() as pool:
        talking = pool.submit(talk)
        try:
            until(lambda: len(answered) > 2, 120)
            promised = len(answered)
            assert main(["store", "backup", "b.gz"]) == 0
        finally:
            stop.set()
        talking.result()

    # This stops the first server.
    moved = serve(type="sql", db="new.db")
    shutil.rmtree(".rejoinder/attachments")
    Path("new.yml").write_text("tracker_store: {type: sql, db: new.db}")
    assert main(["store", "restore", "b.gz", "--endpoints", "new.yml"]) == 0

    room_id = room_id_of_sender("busy")
    posted = [it["message"].get("text") for it in moved.log.read(log_id(room_id)) if "message" in it]
    tracked = [it["text"] for it in moved.log.read(tracker_id(room_id, "cafe")) if it["event"] == "bot"]
    assert posted.count("Enjoy your meal.") == len(tracked) >= promised
    assert moved.rest("busy", "order") == ["Which dish?"]
    assert moved.rest("diner", "soup") == ["Ordered soup."]
    assert moved.waiting("unhappy")
    assert moved.call("GET", address.replace(client.url, moved.url)).data == b"\x89PNG"
    guest.url = moved.url
    guest.post("Still mine.")
    for text in ("thanks", "order"):
        moved.telegram(4711, text)
    until(lambda: sent_to(telegram, 4711)[-1]["text"] == "Which dish?")
    assert [it["text"] for it in sent_to(telegram, 4711)] == ["Enjoy your meal.", "Which dish?"]
