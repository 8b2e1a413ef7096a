"""What the operations take, return and raise. All are plain records, and none needs numpy.

Most are imported when first asked for. Loading them all would add a tenth to every quick command.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from mailrank.mail.kinds import TITLES as KIND_TITLES
from mailrank.mail.kinds import URGENT as URGENT_KINDS
from mailrank.mail.kinds import Kind
from mailrank.model.bands import Band
from mailrank.runtime.errors import BusyError, MailrankError, SourceError
from mailrank.runtime.progress import Progress
from mailrank_storage import StorageError

if TYPE_CHECKING:
    from mailrank.actions.steps import Finished, Planned, Preview, Run
    from mailrank.mail.links import URL
    from mailrank.mail.message import Attachment, Cue, Envelope, WholeMessage
    from mailrank.mail.passages import passages
    from mailrank.mail.unsubscribing import unsubscribe_link
    from mailrank.scoring.pending import Need, PendingWork
    from mailrank.scoring.versions import Refined, Version
    from mailrank.sources.contract import Dialogue, SignInError
    from mailrank.state.labels import Labelled
    from mailrank.state.lookup import Name
    from mailrank.state.rules import RuleSet
    from mailrank.state.service_status import ServiceStatus
    from mailrank.state.settings import Settings
    from mailrank.state.setup.login_service import InstalledService
    from mailrank.sync.results import Added, Backup, OwnerFound, Removed, Restored, Synced
    from mailrank.views.digest import DigestGroup, DigestSection
    from mailrank.views.inbox.chosen import LabelledMail
    from mailrank.views.inbox.explanation import Explanation, Part
    from mailrank.views.inbox.listing import Item
    from mailrank.views.inbox.reading import Reading
    from mailrank.views.inbox.threads import Thread
    from mailrank.views.insights.opinion_records import Opinion, Opinions
    from mailrank.views.insights.records import Change, Insights, Law, Quality, Structure, TellingTerm, Vocabulary
    from mailrank.views.news import NewsFeed
    from mailrank.views.search.result import Order, Result, SearchPage, Span
    from mailrank.views.status import SourceHealth, SourceStatus, Status

_MODULES = {
    "actions.steps": "Finished Planned Preview Run",
    "mail.links": "URL",
    "mail.message": "Attachment Cue Envelope WholeMessage",
    "mail.passages": "passages",
    "mail.unsubscribing": "unsubscribe_link",
    "scoring.pending": "Need PendingWork",
    "scoring.versions": "Refined Version",
    "sources.contract": "Dialogue SignInError",
    "state.labels": "Labelled",
    "state.lookup": "Name",
    "state.rules": "RuleSet",
    "state.service_status": "ServiceStatus",
    "state.settings": "Settings",
    "state.setup.login_service": "InstalledService",
    "sync.results": "Added Backup OwnerFound Removed Restored Synced",
    "views.digest": "DigestGroup DigestSection",
    "views.inbox.chosen": "LabelledMail",
    "views.inbox.explanation": "Explanation Part",
    "views.inbox.listing": "Item",
    "views.inbox.reading": "Reading",
    "views.inbox.threads": "Thread",
    "views.insights.opinion_records": "Opinion Opinions",
    "views.insights.records": "Change Insights Law Quality Structure TellingTerm Vocabulary",
    "views.news": "NewsFeed",
    "views.search.result": "Order Result SearchPage Span",
    "views.status": "SourceHealth SourceStatus Status",
}

if not TYPE_CHECKING:
    __all__ = ["KIND_TITLES", "URGENT_KINDS", "Band", "BusyError", "Kind", "MailrankError", "Progress"]
    __all__ += ["SourceError", "StorageError", *" ".join(_MODULES.values()).split()]

    def __dir__() -> list[str]:
        return __all__

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names.split():
                return getattr(import_module(f"mailrank.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
