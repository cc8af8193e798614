"""What the raw log has settled, whatever was undone later."""

from dataclasses import dataclass, field

from rejoinder.conversation import events as ev
from rejoinder.conversation.names import ACTION_SESSION_START

# The metadata key under which the message that a reminder triggers names that reminder.
FIRED_REMINDER = "reminder"


@dataclass(slots=True)
class Ledger:
    """The positions, counts and reminders that the log has so far.

    Positions count events from the start of the log.
    """

    position: int = 0
    session_start: int = 0
    # Just past the last `session_started` or `restart`: nothing earlier affects the state.
    reset_position: int = 0
    restart_position: int = 0
    latest_event_time: float | None = None
    message_position: int = -1
    input_channel: str | None = None
    loop_names: set[str] = field(default_factory=set)
    action_runs: dict[str, int] = field(default_factory=dict)
    # Those still wanted, by name.
    reminders: dict[str, ev.ReminderScheduled] = field(default_factory=dict)

    def copy(self) -> "Ledger":
        return Ledger(
            self.position,
            self.session_start,
            self.reset_position,
            self.restart_position,
            self.latest_event_time,
            self.message_position,
            self.input_channel,
            set(self.loop_names),
            dict(self.action_runs),
            dict(self.reminders),
        )

    def record(self, event: ev.Event) -> None:
        match event:
            case ev.ActionExecuted() if (name := event.action_name) is not None:
                self.action_runs[name] = self.action_runs.get(name, 0) + 1
                if name == ACTION_SESSION_START:
                    self.session_start = self.position
            case ev.UserUttered():
                self.message_position, self.input_channel = self.position, event.input_channel
            case ev.ActiveLoop(name=str(name)):
                self.loop_names.add(name)
            case ev.SessionStarted() | ev.Restarted():
                self.reset_position = self.position + 1
                if isinstance(event, ev.Restarted):
                    self.restart_position = self.reset_position
                self.loop_names, self.action_runs, self.reminders = set(), {}, {}
            case ev.ReminderScheduled():
                self.reminders[event.name] = event
        if self.reminders and isinstance(event, ev.UserUttered | ev.ReminderCancelled):
            self.reminders = {name: kept for name, kept in self.reminders.items() if not _ends(event, kept)}
        self.position += 1
        self.latest_event_time = event.timestamp


def _ends(event: ev.UserUttered | ev.ReminderCancelled, reminder: ev.ReminderScheduled) -> bool:
    if isinstance(event, ev.UserUttered):
        fired = event.is_external and event.metadata.get(FIRED_REMINDER) == reminder.name
        return fired or (reminder.kill_on_user_message and bool(event.text))
    asked = (
        (event.name, reminder.name),
        (event.intent, reminder.intent),
        (event.entities, reminder.entities),
    )
    return all(not given or given == actual for given, actual in asked)
