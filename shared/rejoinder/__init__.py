"""A serverless, drop-in replacement for Rasa Open Source.

The names here and in `rejoinder.compat` are the public interface; `docs/reference/python.md` describes them.
Each is imported on first use, so that a Lambda function pays only for what it needs.
"""

from importlib import import_module
from typing import Any

from rejoinder.version import __version__ as __version__

_HOMES = {
    "app.agent": "Agent",
    "compat.tracker": "Dialogue DialogueStateTracker",
    "conversation.description": "EventVerbosity",
    "conversation.state": "Slot",
    "conversation.events": """
        ActionExecuted ActionExecutionRejected ActionReverted ActiveLoop AgentUttered AllSlotsReset BotUttered
        ConversationPaused ConversationResumed DefinePrevUserUtteredFeaturization EntitiesAdded Event
        FollowupAction LoopInterrupted ReminderCancelled ReminderScheduled Restarted SessionStarted SlotSet
        StoryExported UserUtteranceReverted UserUttered DialogueStackUpdated FlowCancelled FlowCompleted
        FlowInterrupted FlowResumed FlowStarted RoutingSessionEnded SessionEnded""",
    "project.domain": "Domain",
    "errors": """
        ForbiddenError InputError ModelError ProjectError RejoinderError UnavailableError
        WriteConflictError""",
    "nlu.interpreter": "NluComponent",
    "dialogue.policy": "Policy",
    "knowledge.own_retriever": "InformationRetrieval SearchResult SearchResultList",
    "chat.store": "ChatStore",
    "chat.transcript": "transcript_as_messages",
    "channels.channel": "Channel Recipient",
    "channels.credentials": "Credentials",
    "channels.webhook": "Message Webhook",
    "channels.api": "VendorApi",
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'rejoinder' has no attribute '{name}'")
    return getattr(import_module(f"rejoinder.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
