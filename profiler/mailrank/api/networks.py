"""Learning the network, its versions, and what it can be asked."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mailrank.api.rebuilding import rebuilding_first
from mailrank.api.records import Progress
from mailrank.api.session import Session
from mailrank.runtime.progress import silent

if TYPE_CHECKING:
    from pandas import DataFrame

    from mailrank.api.records import Insights, Opinions, Refined, Version
    from mailrank.views.questions.answering import Answer


def refine(session: Session, *, progress: Progress = silent) -> Refined:
    """Learn again from the labels and from what the owner does, and re-rank."""
    from mailrank.scoring.refiner import refine

    return refine(session.profile, progress=progress)


def rollback(session: Session, network: int | None = None, *, progress: Progress = silent) -> int:
    """Put an earlier network in use until the next label or `refine`, and return its number."""
    from mailrank.scoring.refiner import roll_back

    return roll_back(session.profile, network, progress=progress)


def models(session: Session) -> list[Version]:
    """The networks that are kept, newest first."""
    from mailrank.scoring.versions import list_versions

    return list_versions(session.profile)


@rebuilding_first
def export_network(session: Session) -> str:
    """The network as the text of a BIF file."""
    from mailrank.views.questions.answering import export_bif

    return export_bif(session.profile)


@rebuilding_first
def evaluate(session: Session, *, progress: Progress = silent) -> DataFrame:
    """Replay the owner's mail in order, and compare the ranking with simpler ones."""
    from mailrank.views.evaluation import evaluation_report

    return evaluation_report(session.profile, progress=progress)


@rebuilding_first
def query(session: Session, *conditions: str) -> Answer:
    """How likely mail is to matter, given conditions such as "from=example.org" and "addressed=cc"."""
    from mailrank.views.questions.question import read_question

    question = read_question(conditions)  # first, so that a mistake is told without waiting for pandas
    from mailrank.views.questions.answering import answer

    return answer(session.profile, question)


def opinions(session: Session) -> Opinions:
    """The people, senders and kinds of mail that are thought to matter or not, with the grounds. It is quick."""
    from mailrank.views.insights.opinions import read_opinions

    return read_opinions(session.profile)


@rebuilding_first
def insights(session: Session, *, progress: Progress = silent) -> Insights:
    """What the network has learned, how well it does, and what the mail is like. It is slow unless they are kept."""
    if kept := kept_insights(session):
        return kept
    from mailrank.views.insights.report import study

    return study(session.profile, progress=progress)


def kept_insights(session: Session) -> Insights | None:
    """The insights that were last worked out, if they still hold."""
    from mailrank.views.insights import keeping

    return keeping.kept_insights(session.profile)


def insights_version(session: Session) -> object:
    """A value that is cheap to get, and changes with the network, the labels and the number of messages."""
    from mailrank.views.insights import keeping

    with session.profile.store.read() as transaction:
        return keeping.read_basis(transaction)
