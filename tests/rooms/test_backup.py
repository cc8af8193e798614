"""Rooms in a backup that is taken while they are in use."""

import itertools
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rejoinder.cli.main import main
from rejoinder.rooms.room import log_id, room_id_of_sender, tracker_id
from tests.rooms.helpers import Guest, sent_to
from tests.rooms.test_person import EMAIL, ROOMS, files_with, joining, upload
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


def test_a_guest_who_was_erased_from_a_shared_room_stays_out_of_it(serve):
    host = Guest(serve(ROOMS).url, "cafe")
    guest = joining(host, "Ann Quill")
    guest.post(f"I am {EMAIL}")
    upload(guest, "scan.png", b"her picture", "i", "image/png")
    kept = upload(host, "menu.png", b"the menu", "i", "image/png")["file_url"]
    host.post(f"Write to {EMAIL}")
    assert main(["store", "backup", "b.gz"]) == 0
    own = f"room:{host.id}/{guest.room['my_participant_id']}"
    assert main(["person", "erase", EMAIL, "--id", own, "--unclear", "others", "--yes"]) == 0
    expected = [(it["type"], it.get("file_name")) for it in host.messages()]

    first_url, moved = host.url, serve(type="sql", db="moved/new.db")
    shutil.rmtree(".rejoinder/attachments")
    Path("new.yml").write_text("tracker_store: {type: sql, db: moved/new.db}")
    assert main(["store", "restore", "b.gz", "--endpoints", "new.yml"]) == 0
    host.url = guest.url = moved.url
    assert [(it["type"], it.get("file_name")) for it in host.messages()] == expected
    assert moved.call("GET", kept.replace(first_url, moved.url)).data == b"the menu"
    guest.post("Am I still here?", 403)
    for text in (EMAIL, "Quill", "scan.png", "her picture"):
        assert files_with(text, "moved") + files_with(text, ".rejoinder/attachments") == []
