"""The networks that are kept, and what each was learned from."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from mailrank.runtime.data_versions import INDEX_VERSION, MODEL_VERSION
from mailrank.runtime.durations import DAY, HOUR, WEEK
from mailrank.state.index_status import is_index_outdated
from mailrank.state.profile import Profile
from mailrank_storage import Transaction
from mailrank_storage.queries.networks import NetworkRow

KEPT_LATEST = 5
# Beside the latest networks, the first of each of the latest few hours, days and weeks that have one is kept.
KEPT_PERIODS = {HOUR: 3, DAY: 4, WEEK: 4}
REFINE_LOCK = "refine"  # held by whoever changes the network in use


class Training(msgspec.Struct, frozen=True):
    horizon: int  # the latest arrival that it saw
    ledger: int  # the last entry of the ledger that it saw
    labels: int
    inferences: int
    pinned: int | None = None  # after a rollback: the ledger's last entry, until which the schedule leaves it be
    version: tuple[int, int] | None = None  # of the terms and of the model

    @property
    def is_outdated(self) -> bool:
        """Whether the network is for other terms or variables than today's, and so cannot be used."""
        return self.version != todays_version()


class Version(NamedTuple):
    id: int
    time: int
    summary: str
    refusal: str | None
    training: Training
    in_use: bool


class Refined(NamedTuple):
    network: int  # the one now in use
    summary: str
    training: Training
    refusal: str | None  # why the new one is not in use


def todays_version() -> tuple[int, int]:
    return INDEX_VERSION, MODEL_VERSION


def training_of(network: NetworkRow) -> Training:
    return msgspec.json.decode(network.training, type=Training)


def list_versions(profile: Profile) -> list[Version]:
    """Newest first."""
    with profile.store.read() as transaction:
        in_use = transaction.networks.in_use()
        return [
            Version(
                id=row.id,
                time=row.time,
                summary=row.summary,
                refusal=row.refusal,
                training=training_of(row),
                in_use=row == in_use,
            )
            for row in transaction.networks.all()
        ]


def is_outdated(transaction: Transaction) -> bool:
    """Whether the stored terms or the network in use come from another version of mailrank."""
    network = transaction.networks.in_use()
    if network and training_of(network).is_outdated:
        return True
    return is_index_outdated(transaction) and transaction.messages.last_id() > 0


def disown_network(transaction: Transaction) -> None:
    """Mark the network in use as outdated, since it has turned out to be unreadable."""
    if network := transaction.networks.in_use():
        training = msgspec.structs.replace(training_of(network), version=None)
        transaction.networks.set_training(network.id, msgspec.json.encode(training))


def has_new_labels(transaction: Transaction) -> bool:
    """Whether the user has said anything since the network in use was learned or chosen."""
    network = transaction.networks.in_use()
    if network is None:
        return False
    training = training_of(network)
    return transaction.labels.last_id() != (training.ledger if training.pinned is None else training.pinned)


def is_pinned(transaction: Transaction) -> bool:
    """Whether the network in use was rolled back to, and is to stay."""
    network = transaction.networks.in_use()
    if network is None or training_of(network).pinned is None:
        return False
    return not (has_new_labels(transaction) or is_outdated(transaction))


def prune(transaction: Transaction) -> None:
    """Remove the networks that are outdated or no longer worth keeping. The one in use stays."""
    networks, in_use = transaction.networks.all(), transaction.networks.in_use()
    kept = worth_keeping([row for row in networks if not training_of(row).is_outdated])
    transaction.networks.remove([row.id for row in networks if row.id not in kept and row != in_use])


def worth_keeping(newest_first: Sequence[NetworkRow]) -> set[int]:
    """Choose the latest networks and some spaced further back, so that a burst of labels cannot push out them all."""
    kept = {row.id for row in newest_first[:KEPT_LATEST]}
    usable = [row for row in newest_first if not row.refusal]
    for seconds, count in KEPT_PERIODS.items():
        first_of_period = {row.time // seconds: row.id for row in usable}
        kept.update(list(first_of_period.values())[:count])
    return kept
