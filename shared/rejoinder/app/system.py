"""The parts of a running assistant, put together once for every host.

Each part is built, and its code imported, only on first use. So a Lambda function that acknowledges a
messenger loads no model, and a project without rooms imports none of their code.
"""

from functools import cached_property
from typing import TYPE_CHECKING

from rejoinder.jsontext import Json
from rejoinder.runtime.ports import MASKING_JOB
from rejoinder.settings import Settings

if TYPE_CHECKING:
    from rejoinder.channels.registry import Channels
    from rejoinder.channels.widget import WidgetHistory
    from rejoinder.insights.service import Insights
    from rejoinder.model.model import Model
    from rejoinder.privacy.ageing import Ageing
    from rejoinder.privacy.erasure import ErasableQueue, Eraser
    from rejoinder.project.endpoints import Endpoints
    from rejoinder.rooms.attachments import Attachments
    from rejoinder.rooms.config import BotSpec, RoomsConfig
    from rejoinder.rooms.service import RoomService
    from rejoinder.runtime.actions.server import ActionServer, ActionTransport
    from rejoinder.runtime.assistant import Assistant, Outcome
    from rejoinder.runtime.llms import Llms
    from rejoinder.runtime.models import Models
    from rejoinder.runtime.ports import ConversationLog, Inbound, Job, Outlets, Sockets
    from rejoinder.runtime.retrievers import Retrievers
    from rejoinder.storage.log import Log


class Host:
    """The adapters of one place to run in. A host that lacks channels or rooms needs only the first few."""

    settings: Settings
    endpoints: "Endpoints"
    log: "Log"
    models: "Models"
    channels: "Channels"
    queue: "ErasableQueue"
    rooms_config: "RoomsConfig | None" = None
    sockets: "Sockets"
    files: "Attachments | None" = None
    # In place of the `url` or `actions_module` of `action_endpoint`.
    action_transport: "ActionTransport | None" = None
    # Whether each conversation gets a timed job that masks it. If not, the host looks through the store.
    masks_by_jobs: bool = False

    @property
    def outlets(self) -> "Outlets":
        return self.channels

    def models_of(self, bot: "BotSpec") -> "Models":
        """For an assistant of rooms.yml that has a model of its own."""
        raise NotImplementedError

    def open_insights(self) -> "Insights":
        raise NotImplementedError

    def fetch_llm_keys(self) -> None:
        """Puts them in the environment, if they are kept elsewhere."""

    def observe(self, outcome: "Outcome") -> None:
        """Hears of each turn just after its commit."""


class System:
    def __init__(self, host: Host) -> None:
        self.host = host
        # The models whose slots have been compared with the privacy policy.
        self._checked: set[str] = set()

    @cached_property
    def log(self) -> "ConversationLog":
        """What turns and rooms write to."""
        host = self.host
        if host.endpoints.privacy is None:
            return host.log
        from rejoinder.privacy.guarded_log import GuardedLog

        bots = host.rooms_config.bots.values() if host.rooms_config else ()
        return GuardedLog(
            host.log,
            host.endpoints.privacy,
            schedules_jobs=host.masks_by_jobs,
            has_several_assistants=sum(bot.is_assistant for bot in bots) > 1,
        )

    @cached_property
    def assistant(self) -> "Assistant":
        return self._assistant(None, self.host.outlets)

    @cached_property
    def rooms(self) -> "RoomService | None":
        host = self.host
        if not (host.rooms_config and host.files):
            return None
        from rejoinder.rooms.service import RoomService

        return RoomService(
            host.rooms_config,
            self.log,
            assistant=self._assistant,
            sockets=host.sockets,
            outlets=host.outlets,
            attachments=host.files,
            settings=host.settings,
            erase=self.eraser.erase_room,
        )

    @cached_property
    def eraser(self) -> "Eraser":
        from rejoinder.privacy.erasure import Eraser

        host = self.host
        return Eraser(host.log, host.queue, host.files, forget=lambda sender: self.insights.forget(sender))

    @cached_property
    def ageing(self) -> "Ageing | None":
        """None unless the privacy policy says when to mask or delete what is stored."""
        host, policy = self.host, self.host.endpoints.privacy
        if policy is None or policy.shortest_wait is None:
            return None
        from rejoinder.privacy.ageing import Ageing, silence_of
        from rejoinder.privacy.rewriting import Rewriter

        def silence() -> float:
            return silence_of(model.domain if (model := host.models.live()) else None)

        rewriter = Rewriter(host.log, self.insights.read_again)
        return Ageing(host.log, policy, self.eraser, rewriter, silence, schedules_jobs=host.masks_by_jobs)

    @cached_property
    def insights(self) -> "Insights":
        return self.host.open_insights()

    @cached_property
    def llms(self) -> "Llms":
        from rejoinder.runtime.llms import Llms

        return Llms(self.host.endpoints, self.host.settings, self.host.fetch_llm_keys)

    @cached_property
    def retrievers(self) -> "Retrievers":
        from rejoinder.runtime.retrievers import Retrievers

        return Retrievers(self.host.endpoints, self.host.settings, self.host.fetch_llm_keys)

    def check(self, model: "Model | None") -> None:
        """A host calls this with each model that it is about to serve. It calls nobody."""
        self.llms.check(model)
        self.retrievers.of(model)
        if model and (policy := self.host.endpoints.privacy) and model.id not in self._checked:
            from rejoinder.project.privacy import check_slots

            check_slots(
                policy, model.domain.slots_by_name, has_other_domains=self.host.rooms_config is not None
            )
            self._checked.add(model.id)

    def converse(self, inbound: "Inbound") -> list[Json]:
        if self.rooms and self.rooms.hosts(inbound):
            return self.rooms.converse(inbound)
        return self.assistant.handle(inbound)

    def widget_history(self, conversation_id: str, after: int) -> "WidgetHistory":
        from rejoinder.channels.widget import WIDGET, WidgetHistory, read_history, with_html

        seen = self.rooms and self.rooms.seen_by(WIDGET, conversation_id, after)
        if seen:
            return WidgetHistory(with_html(seen[0]), seen[1])
        return read_history(self.host.log, conversation_id, after)

    def run_job(self, job: "Job") -> None:
        if job.kind != MASKING_JOB:
            (self.rooms if self.rooms and self.rooms.takes(job) else self.assistant).run_job(job)
        elif self.ageing:
            self.ageing.run_job(job)

    def give_up(self, job: "Job") -> None:
        self.assistant.give_up(job)

    @cached_property
    def _actions(self) -> "ActionServer | None":
        from rejoinder.runtime.actions.server import open_action_server

        host = self.host
        return open_action_server(
            host.endpoints.action_endpoint, host.settings, transport=host.action_transport
        )

    def _assistant(self, bot: "BotSpec | None", outlets: "Outlets") -> "Assistant":
        """The project's own, or one that sits in rooms."""
        from rejoinder.runtime.actions.server import open_action_server
        from rejoinder.runtime.assistant import Assistant
        from rejoinder.runtime.nlg import open_nlg

        host = self.host
        own_models = host.models_of(bot) if bot and bot.model_path else None
        return Assistant(
            self.log,
            own_models or host.models,
            actions=open_action_server(bot.action_endpoint if bot else None, host.settings) or self._actions,
            nlg=None if own_models else open_nlg(host.endpoints.nlg, host.settings),
            llms=self.llms,
            rephrases=not own_models,
            retrievers=self.retrievers,
            outlets=outlets,
            settings=host.settings,
            privacy=host.endpoints.privacy,
            is_in_rooms=bot is not None,
            observer=host.observe,
        )
