"""The decisions of a sync, as pure functions."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from mailrank.mail.packing import PackedMessage
from mailrank.runtime.durations import DAY
from mailrank.sources.contract import Copy

EARLIEST_NOW = 1_577_836_800  # 2020: a clock that shows less has not been set


class Changes(NamedTuple):
    added: dict[str, Copy]
    changed: dict[str, Copy]
    gone: list[str]


def compare(known: Mapping[str, Copy], found: Mapping[str, Copy]) -> Changes:
    if not known:
        return Changes(added=dict(found), changed={}, gone=[])
    differing = {key: copy for key, copy in found.items() if known.get(key) != copy}
    return Changes(
        added={key: copy for key, copy in differing.items() if key not in known},
        changed={key: copy for key, copy in differing.items() if key in known},
        gone=[key for key in known if key not in found],
    )


def arrival(delivered: int | None, received: int | None, date: int | None, *, sent: bool, now: int) -> int | None:
    """Return when a copy came: by the source, then the newest Received, then Date. None if nothing tells.

    A download or a move between servers stamps old mail with today's time. The owner's own server wrote the
    newest Received, and their own client the Date of sent mail, so those win when they are over a day earlier.
    A time in the future is passed over, unless another agrees with it: then it is our clock that is wrong.
    """
    witnessed = received or (date if sent else None)
    if delivered and witnessed and witnessed < delivered - DAY:
        return witnessed
    times = [time for time in (delivered, received, date) if time and time > DAY]
    for time in times:
        if time < now + DAY or now < EARLIEST_NOW or sum(abs(time - other) < DAY for other in times) > 1:
            return time
    return None


def precedence(copy: PackedMessage) -> tuple[float, int]:
    """Rank the copies of a message. The least gives its content: the first to arrive, whatever the order of import."""
    return copy.arrival or inf, copy.digest
