"""How the commands that flows read from a message show in a conversation's log."""

from rejoinder.conversation.events import UserUttered
from rejoinder.jsontext import Json, as_list

# Keys of a message's parse data.
COMMANDS, REFUSED, DESTINATION = "commands", "refused_commands", "routed_to"


def commands_of(message: UserUttered, key: str = COMMANDS) -> list[Json]:
    """Events can also be posted and imported, so whatever is not an object is left out."""
    return [command for command in as_list(message.parse_data.get(key)) if isinstance(command, dict)]
