"""The inspector, its handover and the drawing of a project, in a browser."""

import base64
import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx2
import pytest
import yaml
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.delivery import until
from tests.support.server import ROOT, copy_of, passing_story, rejoinder, running

MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script><b>bold</b>'
PHONE = {"width": 390, "height": 780}
GIF = base64.b64decode("R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=")
expect.set_options(timeout=60_000)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(scope="module")
def kiosk(trained_kiosk, tmp_path_factory):
    project = copy_of(trained_kiosk, tmp_path_factory.mktemp("kiosk"))
    with running(project, "--enable-api", "--inspect", "--auth-token", "secret") as server:
        server.params = {"token": "secret"}
        yield server


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The example, in which cancelling a reminder crashes."""
    project = copy_of(ROOT / "examples/bike_shop", tmp_path_factory.mktemp("shop"))
    edit(project / "actions/reminders.py", "return [ReminderCancelled(name=REMINDER)]", "return 1 / 0")
    rejoinder(project, "train")
    with running(project, "--enable-api", "--inspect") as server:
        yield server


@pytest.fixture(scope="module")
def hall(tmp_path_factory):
    """The example, with a plain bot in place of its LLM, whose library is slow to import."""
    project = copy_of(ROOT / "examples/town_hall", tmp_path_factory.mktemp("hall"))
    rooms = yaml.safe_load((project / "rooms.yml").read_text())
    rooms["bots"]["llm"] = {"class": "UpperCaseEchoBot"}
    (project / "rooms.yml").write_text(yaml.safe_dump(rooms))
    rejoinder(project, "train")
    rejoinder(project / "library", "train", "--fixed-model-name", "library")
    with running(project, "--inspect") as server:
        yield server


@pytest.fixture
def visitor(hall):
    """Someone on the REST channel who has asked for a person."""
    sender = f"visitor-{uuid.uuid4().hex[:8]}"
    hall.say(sender, "can I talk to a person?")
    yield sender
    for room in hall.get("/rooms").json()["rooms"]:
        hall.delete(f"/rooms/{room['id']}")


def visit(page, server, place=""):
    page.clock.install()
    page.goto(f"{server.base_url}/inspector{'?token=secret' if server.params else ''}{place}")
    return page


def poll(page):
    page.clock.fast_forward(5000)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def turns(page):
    return page.get_by_role("navigation", name="Turns").get_by_role("button")


def chat(page):
    return page.locator("rejoinder-chat").get_by_role("log")


def write(page, text):
    page.get_by_role("textbox", name="Type a message").fill(text)
    page.keyboard.press("Enter")


def say(page, *texts):
    for text in texts:
        count = turns(page).count()
        write(page, text)
        expect(turns(page)).to_have_count(count + 1)


def save(page):
    button(page, "Save as a test").click()
    expect(page.locator("#notice")).to_contain_text("Saved as tests/")
    return re.search(r"tests/\S+\.yml", page.locator("#notice").inner_text())[0]


def assert_usable(page):
    """On a desktop in the light, and on a phone in the dark."""
    assert_accessible(page)
    desktop = page.viewport_size
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    assert_accessible(page)
    overflowing = "[...document.querySelectorAll('html, .view')].filter(it => it.scrollWidth > 390).length"
    assert page.evaluate(overflowing) == 0
    page.set_viewport_size(desktop)
    page.emulate_media(color_scheme="light")


def lose_the_answer(route):
    route.fetch()
    route.abort()


def join(page, room, name):
    page.get_by_role("navigation", name="Rooms").get_by_role("button", name=room).click()
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Your answer")).to_be_focused()


def cut_off_the_transcript(page):
    page.route("**/transcript?*", lambda route: route.abort())
    poll(page)
    expect(page.locator("#room").get_by_role("alert")).to_contain_text("cannot be reached")


def transcript(page):
    return page.get_by_role("log", name="Transcript")


def answers(page):
    return transcript(page).locator(".operator:not(.unsent) .said")


def test_it_asks_for_the_credential_says_when_that_is_wrong_and_signs_out(page, kiosk):
    assert page.goto(f"{kiosk.base_url}/inspector").status == 401
    dialog, field = page.get_by_role("dialog"), page.get_by_label("Token or JWT")
    field.fill("wrong")
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("alert")).to_have_text("That token is wrong, or has expired.")
    assert_usable(page)
    page.keyboard.press("Escape")
    field.fill("secret")
    page.keyboard.press("Enter")
    say(page, "echo private")
    expect(page.get_by_role("navigation", name="Views").get_by_role("link", name="Handover")).to_have_count(0)

    button(page, "Sign out").click()
    expect(dialog).to_be_visible()
    expect(page.get_by_text("private")).to_have_count(0)
    assert "secret" not in page.evaluate("JSON.stringify([location.href, sessionStorage, localStorage])")


def test_it_gives_no_data_and_does_nothing_without_the_credential(kiosk):
    wrong = {"token": "wrong"}
    assert kiosk.get("/inspector/status", params=wrong).status_code == 401
    for route in ("conversation", "exchange", "examples", "story", "retrain", "reload"):
        assert kiosk.post(f"/inspector/{route}", params=wrong, json={"sender": "a"}).status_code == 401


def test_it_explains_a_turn_and_shows_markup_as_text(page, kiosk):
    say(visit(page, kiosk), "some tea")
    details = page.locator("#details")
    expect(details).to_contain_text("Active form: order_form")
    expect(details.get_by_role("table", name="Actions")).to_contain_text(
        "“take an order”RulePolicy 100% · data/data.yml:10"
    )
    button(page, "Large").click()
    expect(details.locator(".changed").first).to_have_text('size"large"')
    say(page, f"echo {MARKUP}")
    expect(details.get_by_role("heading", level=2)).to_have_text(f"echo {MARKUP}")
    assert "0 failed, 1 passed" in rejoinder(kiosk.project, "test", "e2e", save(page)).stdout


def test_trying_again_runs_a_turn_once(page, kiosk):
    say(visit(page, kiosk), "hello")
    # Every request is cut, or a poll would find the answer before the user could try again.
    page.route("**/inspector/exchange", lose_the_answer)
    write(page, "echo once")
    with page.expect_request(lambda request: "echo once" in (request.post_data or "")) as again:
        button(page, "Try again").click()
    again.value.response()
    page.unroute_all(behavior="wait")
    poll(page)
    expect(chat(page).get_by_text("You said echo once")).to_have_count(1)
    events = kiosk.tracker(page.get_by_label("Conversation").input_value())["events"]
    assert [it["text"] for it in events if it["event"] == "user"] == ["hello", "echo once"]


def test_a_mistyped_id_is_reported_and_a_visitors_conversation_is_only_read(page, kiosk):
    kiosk.say("ann/1 é", "echo from Ann")
    say(visit(page, kiosk), "echo mine")
    field = page.get_by_label("Conversation")
    field.fill("anne")
    field.press("Enter")
    expect(page.locator("#unknown")).to_contain_text("There is no conversation with the id “anne”.")
    expect(chat(page)).to_contain_text("You said echo mine")

    field.fill(" ann/1 é ")
    field.press("Enter")
    expect(chat(page)).to_contain_text("You said echo from Ann")
    page.reload()
    expect(turns(page)).to_have_text([re.compile("^echo from Ann")])
    expect(page.get_by_role("textbox", name="Type a message")).to_be_hidden()

    field.fill("anne")
    field.press("Enter")
    button(page, "Begin one with this id").click()
    say(page, "echo new")
    assert kiosk.tracker("anne")["latest_message"]["text"] == "echo new"


def test_it_names_the_model_offers_a_newer_one_and_retrains(page, trained_kiosk, tmp_path):
    project = copy_of(trained_kiosk, tmp_path)
    domain, model = project / "domain.yml", page.get_by_role("group", name="Model")

    def newest():
        return max((project / "models").iterdir(), key=lambda path: path.stat().st_mtime_ns).name

    with running(project, "--inspect") as server:
        visit(page, server)
        expect(model).to_contain_text(newest())
        edit(domain, "You said", "You wrote")
        rejoinder(project, "train")
        poll(page)
        button(page, "Load the newer model").click()
        expect(model).to_contain_text(second := newest())
        say(page, "echo a")
        expect(chat(page)).to_contain_text("You wrote echo a")

        edit(domain, "type: from_entity", "type: from_nowhere")
        button(page, "Retrain").click()
        problem = re.compile(r"stays as it is\.\s+domain.yml:8: .*nowhere")
        expect(page.locator("#problem")).to_contain_text(problem)
        expect(model).to_contain_text(second)
        assert_usable(page)

        edit(domain, "type: from_nowhere", "type: from_entity")
        edit(domain, "You wrote", "You typed")
        # The training's own answer is lost, and the page still comes to name its model.
        page.route("**/inspector/retrain", lose_the_answer)
        button(page, "Retrain").click()
        expect(page.locator("#problem")).to_contain_text("If the training has begun, it goes on")
        poll(page)
        expect(model).to_contain_text(newest())
        say(page, "echo b")
        expect(chat(page)).to_contain_text("You typed echo b")
        turns(page).first.click()
        expect(page.locator("#details")).to_contain_text("Answered by another model")


def test_one_training_runs_at_a_time_and_turns_go_on_meanwhile(page, trained_kiosk, tmp_path):
    project = copy_of(trained_kiosk, tmp_path)
    flags = ("--inspect", "--connector", "rest")
    with running(project, *flags) as server, ThreadPoolExecutor() as pool:
        (project / "gate.py").write_text(
            "import os, time\n"
            "from rejoinder.nlu.interpreter import NluComponent\n"
            "class Gate(NluComponent):\n"
            "    @classmethod\n"
            "    def train(cls, settings, data):\n"
            "        while not os.path.exists('open'): time.sleep(0.02)\n"
            "    def process(self, parsed): pass\n"
        )
        edit(project / "config.yml", "policies:", "  - name: gate.Gate\npolicies:")
        training = pool.submit(server.post, "/inspector/retrain")
        try:
            until(lambda: server.get("/inspector/status").json()["is_training"])
            assert {server.post("/inspector/retrain").status_code for _ in range(4)} == {409}
            say(visit(page, server), "echo meanwhile")
            expect(button(page, "Training…")).to_be_disabled()
        finally:
            (project / "open").touch()
        name = training.result().json()["model"]["name"]
        poll(page)
        expect(page.locator("#notice")).to_have_text(f"{name} is now live.")


def test_a_crash_is_marked_and_an_faq_is_named_with_its_file(page, shop):
    say(visit(page, shop), "what time do you close?")
    details = page.locator("#details")
    expect(turns(page).last).to_contain_text("faq/opening_hours")
    expect(details.get_by_role("table", name="FAQ").get_by_role("row").first).to_contain_text(
        "faq/opening_hoursdata/faq.yml:9"
    )
    expect(details.get_by_role("table", name="Actions")).to_contain_text("said utter_faq/opening_hours")
    expect(page.locator(".failed")).to_have_count(0)

    say(page, "cancel my reminder")
    expect(turns(page).last).to_contain_text("Failed")
    expect(details.locator(".banner")).to_contain_text("action_cancel_reminder raised ZeroDivisionError")
    assert_usable(page)


def test_a_booking_with_a_detour_sets_its_reminder_and_its_test_passes_next_year(page, shop, tmp_path):
    say(visit(page, shop), "remind me in ten minutes", "cancel my reminder", "my e-bike needs a repair")
    say(page, "how much will that cost?", "the chain fell off", "Sunday", "next Tuesday", "yes", "yes please")
    expect(chat(page)).to_contain_text(re.compile(r"I'll remind you on Tuesday .* at 07:30\.$"))
    sender, count = page.get_by_label("Conversation").input_value(), turns(page).count()
    due = {"event": "reminder", "intent": "reminder_due", "date_time": datetime.now(UTC).isoformat()}
    shop.post(f"/conversations/{sender}/tracker/events?execute_side_effects=true", json=due)
    until(lambda: "reminder_due" in shop.tracker(sender)["latest_message"]["text"])
    poll(page)
    expect(turns(page)).to_have_count(count + 1)
    say(page, "/session_start", "check my booking")
    saved = save(page)
    expect(page.locator("#notice")).to_contain_text("A turn that failed and was taken back is left out.")
    assert shop.post("/inspector/story", json={"sender": sender}).json()["saved_as"] == saved

    later = copy_of(shop.project, tmp_path)
    edit(later / "actions/shop_time.py", "datetime.now(ZONE)", "datetime.now(ZONE) + timedelta(days=400)")
    assert "0 failed, 2 passed" in rejoinder(later, "test", "e2e", saved).stdout
    assert 'user: "/reminder_due"' in (later / saved).read_text()
    # The stubs leave the form and the understanding under test.
    edit(later / saved, 'the chain fell off"', 'where are you?"')
    assert "1 failed, 1 passed" in rejoinder(later, "test", "e2e", saved, check=False).stdout


def test_the_story_of_a_conversation_passes_after_a_fallback_a_time_and_a_trigger(kiosk, shop, tmp_path):
    # No rule takes this intent, so the default fallback takes the message back.
    for text in ("hello", "/inform", "some tea", '/inform{"size": "large"}', "/inform", "hello"):
        kiosk.say("story", text)
    assert "rewind" in [event["event"] for event in kiosk.tracker("story")["events"]]
    for text in ("remind me in ten minutes", "cancel my reminder", "where are you?", "qwrt zxcv"):
        shop.say("story", text)
    shop.post("/conversations/story/trigger_intent", json={"name": "reminder_due"})
    passing_story(kiosk, "story")
    story = passing_story(shop, "story")
    assert "ten minutes" not in story and "where are you?" in story


def test_the_drawing_fits_the_window_and_zooms(page, shop, tmp_path):
    rejoinder(shop.project, "visualize", "--out", tmp_path / "graph.html")
    page.goto((tmp_path / "graph.html").as_uri())
    frame = page.get_by_role("main")

    def overflow():
        return frame.evaluate("it => it.scrollWidth - it.clientWidth")

    assert overflow() == 0
    assert_usable(page)
    button(page, "Zoom in").click()
    assert 0 < overflow() < 400
    page.keyboard.press("1")
    expect(page.get_by_role("status")).to_have_text("100%")
    left = frame.evaluate("it => it.scrollLeft")
    page.mouse.move(600, 300)
    page.mouse.down()
    page.mouse.move(500, 300)
    page.mouse.up()
    assert frame.evaluate("it => it.scrollLeft") == left + 100
    expect(page.locator(".faint")).to_have_count(0)
    button(page, "Fit").click()
    assert overflow() == 0


def test_its_chat_gets_a_room_as_visitors_do(page, hall):
    say(visit(page, hall), "when is the library open?")
    expect(chat(page)).to_contain_text("ten to six")
    expect(turns(page).last).to_contain_text("library · ")
    page.get_by_text("Nearest training examples").click()
    expect(page.get_by_role("table", name="Nearest examples")).to_contain_text("library")
    button(page, "Save as a test").click()
    expect(page.locator("#problem")).to_contain_text("own assistant has had no turn")

    say(page, "why is the sky blue?", "I want to report a pothole", "outside the library")
    gists = ["library · ", "Answered by llm", "council · report_pothole", "council · "]
    expect(turns(page)).to_contain_text(gists)
    assert "0 failed, 1 passed" in rejoinder(hall.project, "test", "e2e", save(page)).stdout


def test_a_visitors_id_opens_their_room_and_cannot_be_written_in(page, hall, visitor):
    visit(page, hall, f"#chat/{visitor}")
    expect(chat(page)).to_contain_text("I am fetching a colleague.")
    expect(turns(page)).to_contain_text(["a person was asked for"])
    [room] = hall.get("/rooms").json()["rooms"]
    for name in (visitor, room["id"], f"room:{room['id']}", f"room:{room['id']}:council", "room:waiting"):
        assert hall.post("/inspector/exchange", json={"sender": name, "message": "hi"}).status_code == 403
    assert hall.get("/rooms").json()["rooms"] == [room]


def test_a_person_takes_over_by_keyboard_and_the_widgets_visitor_hears_them(page, browser, hall):
    with browser.new_page() as site:
        site.clock.install()
        site.goto(f"{hall.base_url}/webhooks/widget/")
        site.get_by_role("button", name="Chat").click()
        write(site, "can I talk to a person?")
        expect(chat(site)).to_contain_text("I am fetching a colleague.")
        write(site, MARKUP)

        visit(page, hall).get_by_role("link", name="Handover 1").press("Enter")
        expect(page).to_have_url(re.compile("#handover$"))
        expect(page).to_have_title(re.compile(r"^\(1\) Handover"))
        page.get_by_role("navigation", name="Rooms").get_by_role("button").press("Enter")
        expect(transcript(page)).to_contain_text(MARKUP)
        page.keyboard.type("Sam \n")
        expect(page.get_by_label("Your answer")).to_be_focused()
        page.keyboard.type("Sam here.\n")
        expect(answers(page)).to_have_text(["Sam here."])
        assert_usable(page)
        poll(site)
        expect(chat(site)).to_contain_text("Sam here.")

        button(page, "Inspect").press("Enter")
        expect(chat(page)).to_contain_text("Sam here.")
        page.go_back()
        button(page, "Hand back").press("Enter")
        expect(page.locator("#notice")).to_have_text("The bots have the room again.")
        write(site, "when are the bins emptied?")
        expect(chat(site)).to_contain_text("Bins are emptied")


def test_an_answer_goes_once_and_spares_the_next_draft_on_a_slow_or_cut_line(page, hall, visitor):
    join(visit(page, hall, "#handover"), visitor, "Sam")
    reply, held = page.get_by_label("Your answer"), []
    page.route("**/messages", lambda route: held.append(route), times=1)
    reply.fill("First.")
    with page.expect_request("**/messages"):
        button(page, "Answer").dblclick()
    page.keyboard.type("Second.")
    expect(transcript(page)).to_contain_text("Sending…")
    held[0].continue_()
    expect(answers(page)).to_have_text(["First."])
    expect(reply).to_have_value("Second.")

    cut_off_the_transcript(page)
    page.route("**/messages", lose_the_answer, times=1)
    reply.press("Enter")
    button(page, "Try again").click()
    expect(transcript(page).get_by_role("status")).to_have_text("Sent")

    page.route("**/messages", lambda route: route.abort(), times=1)
    reply.fill("Third.")
    reply.press("Enter")
    page.keyboard.type("Fourth")
    expect(transcript(page)).to_contain_text("Not sent.")
    page.unroute_all()
    page.reload()
    page.get_by_role("button", name=visitor).click()
    expect(answers(page)).to_have_text(["First.", "Second."])
    button(page, "Try again").click()
    expect(answers(page)).to_have_text(["First.", "Second.", "Third."])
    expect(reply).to_have_value("Fourth")
    assert hall.say(visitor, "thanks") == ["First.", "Second.", "Third."]


def test_a_second_agent_takes_over_and_the_first_cannot_speak_in_their_name(page, browser, hall, visitor):
    join(visit(page, hall, "#handover"), visitor, "Sam")
    cut_off_the_transcript(page)
    with browser.new_page() as other:
        visit(other, hall, "#handover").get_by_role("button", name=visitor).click()
        other.get_by_label("Your name").fill(" Kim ")
        button(other, "Take over from Sam").click()
        expect(other.get_by_label("Your answer")).to_be_focused()

    page.get_by_label("Your answer").fill("Still here.")
    page.keyboard.press("Enter")
    expect(transcript(page)).to_contain_text("Not sent. Kim has this room now.")
    button(page, "Hand back").click()
    expect(page.locator("#problem")).to_have_text("Kim has this room now.")
    page.unroute_all()
    poll(page)
    expect(button(page, "Take over from Kim")).to_be_visible()
    expect(page.get_by_label("Your answer")).to_be_hidden()
    assert hall.say(visitor, "hello?") == []


def test_a_photo_is_shown_another_rooms_message_is_marked_and_the_transcript_follows(page, hall, visitor):
    with httpx2.Client(base_url=f"{hall.base_url}/api/chat/", trust_env=False) as guest:
        begun = guest.post("conversations/", json={"name": "Pothole", "nickname": "Bo", "bots": ["council"]})
        path = f"conversations/{begun.json()['id']}/messages/"
        hall.post(f"/rooms/{begun.json()['id']}/join", json={"name": "Sam"})
        guest.post(path, json={"type": "T", "text": "line\n" * 80})
        guest.post(path, data={"type": "i"}, files={"file": ("hole.gif", GIF, "image/gif")})
        guest.post(path, json={"type": "i", "external_file_url": "http://127.0.0.1:9/elsewhere.gif"})

        visit(page, hall, "#handover")
        rooms = page.get_by_role("navigation", name="Rooms")
        rooms.get_by_role("button", name=visitor).click()
        expect(rooms.get_by_role("button", name=visitor).get_by_text("New")).to_be_hidden()
        rooms.get_by_role("button", name="Pothole").click()
        expect(transcript(page).get_by_role("img")).to_have_js_property("naturalWidth", 1)
        expect(transcript(page).get_by_role("link", name="elsewhere.gif")).to_be_in_viewport()

        hall.say(visitor, "are you there?")
        guest.post(path, json={"type": "T", "text": "more\n" * 40 + "followed"})
        poll(page)
        expect(rooms.get_by_role("button", name=visitor).get_by_text("New")).to_be_visible()
        expect(transcript(page)).to_contain_text("followed")
        assert transcript(page).evaluate("it => it.scrollHeight - it.scrollTop - it.clientHeight") < 2

        transcript(page).evaluate("it => it.scrollTo(0, 0)")
        guest.post(path, json={"type": "T", "text": "while reading"})
        poll(page)
        expect(transcript(page).get_by_text("while reading")).not_to_be_in_viewport()
        page.get_by_role("button", name="New messages").click()
        expect(transcript(page).get_by_text("while reading")).to_be_in_viewport()
