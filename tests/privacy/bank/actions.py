from rasa_sdk import Action
from rasa_sdk.events import SlotSet


class BlockCard(Action):
    def name(self):
        return "action_block_card"

    def run(self, dispatcher, tracker, domain):
        holder, pin = tracker.get_slot("holder"), tracker.get_slot("pin")
        dispatcher.utter_message(text=f"Blocked for {holder}. The PIN adds up to {sum(map(int, pin))}.")
        return [SlotSet("customer", holder)]
