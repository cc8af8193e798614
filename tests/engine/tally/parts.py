"""Parts that show which process took a turn, and that keep state in a module, as many projects' do."""

import asyncio
import itertools
import os
from datetime import UTC, datetime
from pathlib import Path

from rasa_sdk import Action
from rasa_sdk.events import ReminderScheduled

from rejoinder.nlu.interpreter import NluComponent

COUNTER = itertools.count(1)


class Process(NluComponent):
    def process(self, parsed):
        parsed["process"] = os.getpid()


class Count(Action):
    def name(self):
        return "action_count"

    def run(self, dispatcher, tracker, domain):
        dispatcher.utter_message(text=f"{next(COUNTER)} {tracker.latest_message['process']}")
        return []


class Wait(Action):
    """Makes a file named by its message's last word, and waits until that is removed."""

    def name(self):
        return "action_wait"

    async def run(self, dispatcher, tracker, domain):
        (mark := Path(tracker.latest_message["text"].split()[-1])).touch()
        while mark.exists():
            await asyncio.sleep(0.02)
        dispatcher.utter_message(text=str(tracker.latest_message["process"]))
        return []


class Remind(Action):
    def name(self):
        return "action_remind"

    def run(self, dispatcher, tracker, domain):
        return [ReminderScheduled("ring", datetime.now(UTC), kill_on_user_message=False)]
