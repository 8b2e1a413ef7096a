"""Running totals over many events at once, each of which keeps a share of the total so far and adds to it."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mailrank.model.history import Tally, TallyTable, horizon_at

Totals = NDArray[np.float64]

_TALLY = np.dtype([(name, "<f8") for name in Tally._fields])


def running(start: ArrayLike, kept: ArrayLike, added: NDArray[Any]) -> Totals:
    """Give the total before each event, and then the last one. Each column of `added` has a total of its own."""
    first = np.array([start], np.float64)
    return _scan(np.concatenate([0 * first, np.broadcast_to(kept, added.shape)]), np.concatenate([first, added]))


class Events(NamedTuple):
    """Events of one sort, such as the arrival of messages."""

    keys: Sequence[str]  # of the tally that each one touches
    turns: NDArray[np.int64]  # these give the order among events of all sorts
    times: NDArray[np.int64]


class RunningTallies:
    """The tallies of one table, as each event of a stretch of mail finds them. Change each field once, then `store`."""

    def __init__(self, table: TallyTable, **events: Events) -> None:
        keys = list(chain.from_iterable(sort.keys for sort in events.values()))
        ends = accumulate(len(sort.keys) for sort in events.values())
        self._spans = {name: slice(end - len(events[name].keys), end) for name, end in zip(events, ends, strict=True)}
        self._table, self._keys = table, dict(zip(dict.fromkeys(keys), count()))
        self._tallies = np.frombuffer(table.read(self._keys), _TALLY).copy()

        # From here on the events are sorted by tally, and then in turn.
        tallies = np.fromiter(map(self._keys.__getitem__, keys), np.int64, len(keys))
        turns = np.concatenate([sort.turns for sort in events.values()])
        self._order = np.argsort(tallies << 32 | turns)
        self._places = np.empty_like(self._order)
        self._places[self._order] = np.arange(len(keys))
        self._firsts = np.flatnonzero(np.diff(tallies[self._order], prepend=-1))
        self._lasts = np.append(self._firsts, len(keys))[1:] - 1
        self._times = np.concatenate([sort.times for sort in events.values()])[self._order]
        self._is_forgotten = np.zeros(len(keys), bool)
        self._before: dict[str, Totals] = {}

    def add(self, field: str, kept: Mapping[str, ArrayLike] | None = None, **added: ArrayLike) -> None:
        """Add to a field at the events of some sorts. `kept` says, by sort, what share of it each keeps first."""
        shares, amounts = self._sorted(kept or {}, 1.0), self._sorted(added, 0.0)
        shares[self._is_forgotten] = 0
        totals = self._tallies[field]
        amounts[self._firsts] += shares[self._firsts] * totals
        shares[self._firsts] = 0
        after = _scan(shares, amounts)
        before = self._before[field] = np.empty_like(after)
        before[1:], before[self._firsts], before[self._is_forgotten] = after[:-1], totals, 0
        totals[:] = after[self._lasts]

    def replace(self, field: str, **values: ArrayLike) -> None:
        """Set a field at the events of some sorts."""
        self.add(field, dict.fromkeys(values, 0.0), **values)

    def note_times(self, sort: str, times: NDArray[np.int64]) -> None:
        """Set `last` at these events. It comes before other changes, as it shows which tallies have been forgotten."""
        self.replace("last", **{sort: times})
        if self._table.forgets:
            self._is_forgotten = self._before["last"] < horizon_at(self._times)
            self._before["last"][self._is_forgotten] = 0

    def before(self, field: str, sort: str) -> Totals:
        """Give a changed field as each event of one sort found it."""
        return self._before[field][self._places[self._spans[sort]]]

    def store(self) -> None:
        self._table.write(self._keys, self._tallies.view(f"V{_TALLY.itemsize}").tolist())

    def _sorted(self, by_sort: Mapping[str, ArrayLike], otherwise: float) -> Totals:
        values = np.full(len(self._order), otherwise)
        for sort, given in by_sort.items():
            values[self._places[self._spans[sort]]] = given
        return values


def _scan(kept: Totals, totals: Totals) -> Totals:
    """Work out `totals[i] += kept[i] * totals[i - 1]` for every i in turn, by doubling how far each looks back."""
    reach = 1
    while kept[reach:].any():
        totals[reach:] += kept[reach:] * totals[:-reach]
        kept[reach:] = kept[reach:] * kept[:-reach]
        reach *= 2
    return totals
