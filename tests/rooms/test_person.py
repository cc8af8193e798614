"""`rejoinder person` on a running server's rooms: a channel's user, a guest, and a room that people share."""

import json
import stat
import subprocess
import zipfile
from pathlib import Path

import pytest

from rejoinder.cli.main import main
from tests.rooms.helpers import Client, Guest

ROOMS = """
bots: {cafe: {model: live}}
channels: {rest: [cafe]}
public_api: true
open_rooms: true
limits: {image: 1 KB, attachment: 1 KB}
"""
EMAIL = "ann.quill@example.org"


@pytest.fixture
def person(capsys):
    def run(*words, status=0):
        capsys.readouterr()
        assert main(["person", *words, "--quiet"]) == status, capsys.readouterr()
        return capsys.readouterr()[status]

    return run


def upload(guest, name, content, kind="A", media_type="text/plain"):
    fields = {"type": kind, "file": (name, content, media_type)}
    return guest.call("POST", guest.path + "messages/", 201, fields=fields)


def files_with(text, folder=".rejoinder"):
    # In a process of its own: closing a file here would drop the server's locks on it.
    found = subprocess.run(["grep", "-rliF", text, folder], capture_output=True, text=True)
    return found.stdout.split()


def joining(guest, nickname):
    other = Guest.__new__(Guest)
    Client.__init__(other, guest.url)
    other.id, other.path = guest.id, guest.path
    other.room = other.call("POST", guest.path + "join/", json={"nickname": nickname})
    return other


def test_a_channels_user_is_found_by_a_value_exported_and_erased(serve, person):
    client = serve(ROOMS)
    for sender, dish in (("ann", f"soup for {EMAIL}"), ("bob", "porridge")):
        client.rest(sender, "order")
        client.rest(sender, dish)
    room = client.admin("GET", "/rooms?sender_id=ann")["rooms"][0]["id"]
    client.admin("POST", f"/rooms/{room}/join", json={"name": "Olga", "force": True})
    client.admin("POST", f"/rooms/{room}/messages", 201, json={"text": "It is on its way."})

    [match] = json.loads(person("find", EMAIL.upper(), "--json"))["matches"]
    assert (match["id"], match["kind"], match["whose"]) == ("ann", "room", "unclear")

    person("export", EMAIL, "--unclear", "theirs", "--out", "ann")
    transcript = Path("ann/001-room/transcript.txt").read_text()
    for said in (f"You: soup for {EMAIL}", "cafe: Which dish?", "Olga: It is on its way.", 'dish: "soup for'):
        assert said in transcript
    assert not files_with("porridge", "ann") and not files_with("secret_hashes", "ann")
    assert {stat.S_IMODE(it.stat().st_mode) for it in [Path("ann"), *Path("ann").rglob("*")]} == {
        0o600,
        0o700,
    }

    assert "Erased: room (1)" in person("erase", EMAIL, "--unclear", "theirs", "--yes")
    assert not files_with(EMAIL) and not files_with("on its way")
    assert files_with("porridge")


def test_one_person_is_taken_out_of_a_shared_room_which_carries_on(serve, person):
    alex = Guest(serve(ROOMS).url, "cafe")
    alex.post("before she came")
    ann = joining(alex, "Ann Quill")
    ann.post("order")
    ann.post("gluten-free lasagne")
    ann_file = upload(ann, "../scan.png", b"\x89PNG her scan", "i", "image/png")
    alex.post("Write to ann quill about it")
    alex_file = upload(alex, "guests.csv", f"Zoë,zoe@example.org\nAnn,{EMAIL}\n".encode("utf-16"))
    assert "Ordered gluten-free lasagne." in alex.answers(2)
    share = f"room:{alex.id}/{ann.room['my_participant_id']}"

    assert share in person("erase", "--id", alex.id, "--yes", status=1)
    asked = ["Ann Quill", EMAIL, "--id", share, "--unclear", "others"]

    person("export", *asked, "--out", "ann.zip")
    with zipfile.ZipFile("ann.zip") as archive:
        exported = {name: archive.read(name) for name in archive.namelist()}
    assert [content for name, content in exported.items() if "/files/" in name] == [b"\x89PNG her scan"]
    assert b"Alex: Write to ann quill" in exported["001-room/transcript.txt"]
    assert b"before she came" not in b"".join(exported.values())

    person("erase", *asked, "--yes")
    assert not files_with("quill") and not files_with("her scan") and not files_with("lasagne")
    texts = [it.get("text") for it in alex.messages()]
    assert {"before she came", "Write to [ERASED] about it", "[ERASED]", "Ordered [ERASED]."} <= set(texts)
    alex.call("GET", ann_file["file_url"], 404)
    kept = alex.call("GET", alex_file["file_url"]).data
    assert kept.decode("utf-16") == "Zoë,zoe@example.org\nAnn,[ERASED]\n"
    assert len(list(Path(".rejoinder/attachments", alex.id).iterdir())) == 1
    ann.post("still here?", 403)
    before = len(alex.answers())
    alex.post("thanks")
    assert alex.answers(before + 1)[-1] == "Enjoy your meal."


def test_a_value_only_in_a_file_or_a_rooms_name_is_found(serve, person):
    client = serve(ROOMS)
    guest = Guest(client.url, "cafe")
    upload(guest, "note.txt", b"call 0171/234 56 78")
    upload(guest, "letter.pdf", b"%PDF-1.4 0171 2345678")
    client.call("POST", "/api/chat/conversations/", 201, json={"name": "About Ann Quill", "bots": []})

    found = json.loads(person("find", "+49 171 2345678", "Ann Quill", "--json"))
    assert sorted(it["said"][0]["by"] for it in found["matches"]) == ["name", "user's file"]
    assert found["searched"] == {"rooms": 2, "text files": 1, "other files (by name only)": 1}

    person("erase", "Ann Quill", "--id", guest.id, "--unclear", "others", "--yes")
    assert not files_with("quill") and not files_with("2345678")
    assert [it["name"] for it in client.call("GET", "/api/chat/conversations/")["results"]] == [
        "About [ERASED]"
    ]
