"""Following conversations: the thread of each message, and whom and what the owner's own messages answer."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from mailrank.mail.marks import Role
from mailrank.mail.message import Cue, Envelope
from mailrank.model.arrivals import Arrivals
from mailrank.model.behaviour import Behaviour
from mailrank.model.history import SWEEP_EVERY, History, Patch, Received, Thread
from mailrank.model.lapses import patch_version
from mailrank.model.records import Record
from mailrank.runtime.durations import DAY

ANSWER_WITHIN = 14 * DAY  # after this, a shared subject alone does not tie two messages together
ANSWERABLE = 16  # latest messages of one subject
ADDRESSEES = 20  # beyond these, the owner is not writing to each in person
OWN_IDS = 32  # of one thread, enough for a long series of patches

# A message's thread, as it stood when the message came.
POSITION = np.dtype(
    [
        ("number", np.int64),
        ("messages", np.int64),
        ("own_messages", np.int64),
        ("owner_started", bool),
        ("answers_owner", bool),
        ("same_sender", bool),  # as the message before
        ("last_addressed", np.int64),
    ]
)

# Plain ints, since arithmetic on enums would cost more than all the rest.
_SENT = int(Role.SENT)
_REPLY, _FORWARD, _AUTOMATIC = map(int, (Cue.REPLY, Cue.FORWARD, Cue.AUTOMATIC))
_CONTINUES = _REPLY | _FORWARD


class Letter(NamedTuple):
    """One of the owner's own messages."""

    after: int  # how many of the stretch's messages had been received by then
    time: int
    addressees: tuple[str, ...]
    answered: Received | None  # the message that it is the first to answer or forward


class Threaded(NamedTuple):
    positions: Any  # a record array of `POSITION`, with a row for each received message
    letters: list[Letter]


class ThreadFollower:
    def __init__(self, history: History) -> None:
        self._history, self._threads, self._subjects = history, history.threads, history.subjects
        self._next_sweep = 0

    def follow(self, records: Sequence[Record], mail: Arrivals) -> Threaded:
        """Take in a stretch of mail, of which `mail` is the received part."""
        positions: list[tuple[int, ...]] = []
        letters = []
        received = zip(mail.envelopes, _answerable(mail), mail.addressed.tolist(), strict=True)
        for record in records:
            if (now := record.arrival) >= self._next_sweep:
                self._history.forget_threads(now)
                self._next_sweep = now - now % SWEEP_EVERY + SWEEP_EVERY
            if not record.roles & _SENT:
                positions.append(self._receive(*next(received)))
            elif not record.envelope.cues & _AUTOMATIC:  # an out-of-office reply or a read receipt shows no interest
                letters.append(self._send(record.envelope, now, after=len(positions)))
        return Threaded(np.array(positions, POSITION).view(np.recarray), letters)

    def _receive(self, envelope: Envelope, message: Received, addressed: int) -> tuple[int, ...]:
        """Note the message's position, and only then let it change its thread."""
        now = message.arrival
        root, thread = self._thread_of(envelope, now)
        if envelope.references:
            answers_owner = bool(thread.own_ids) and crc32(envelope.references[-1].encode()) in thread.own_ids
        else:
            answers_owner = thread.messages > 0 and not thread.last_sender
        position = (
            thread.number,
            thread.messages,
            thread.own_messages,
            thread.owner_started,
            answers_owner,
            thread.last_sender == message.sender,
            thread.last_addressed,
        )
        if version := patch_version(envelope):
            self._note_patch(f"{message.sender} {message.stem}", Patch(now, version, thread.number))
        subject = self._subjects[message.stem]
        subject.last, subject.thread, subject.latest = now, root, (message,) + subject.latest[: ANSWERABLE - 1]  # noqa: RUF005
        thread.last, thread.last_sender, thread.last_addressed = now, message.sender, addressed
        thread.last_stem = message.stem
        thread.messages += 1
        return position

    def _send(self, envelope: Envelope, now: int, after: int) -> Letter:
        root, thread = self._thread_of(envelope, now)
        addressees, answered = (envelope.to + envelope.cc)[:ADDRESSEES], None
        if envelope.cues & _CONTINUES:
            answered = self._meant(envelope, now, envelope.stem) or self._meant(envelope, now, thread.last_stem)
        if answered and " " in answered.sender and envelope.cues & _REPLY:  # someone behind another's address
            addressees = (*addressees, answered.sender)
        if answered and answered.behaviour:
            answered = None
        elif answered:
            answered.behaviour = int(Behaviour.FORWARDED if envelope.cues & _FORWARD else Behaviour.ANSWERED)
        subject = self._subjects[envelope.stem]
        subject.last, subject.thread = now, root
        thread.last, thread.last_sender = now, ""
        thread.own_ids = (crc32(envelope.message_id.encode()), *thread.own_ids[: OWN_IDS - 1])
        thread.owner_started |= not (thread.messages or envelope.cues & _REPLY)
        thread.messages += 1
        thread.own_messages += 1
        return Letter(after, now, addressees, answered)

    def _thread_of(self, envelope: Envelope, now: int) -> tuple[str, Thread]:
        """Find a message's thread and its key: by References, else by subject."""
        cited = envelope.references
        if cited and (thread := self._threads[cited[0]]).messages:
            return cited[0], thread
        root = ""
        if envelope.cues & _CONTINUES and envelope.stem:
            subject = self._subjects[envelope.stem]
            root = subject.thread if now - subject.last <= ANSWER_WITHIN else ""
        root = root or (cited[0] if cited else envelope.message_id or f"{now} {envelope.sender} {envelope.stem}")
        thread = self._threads[root]
        thread.number = thread.number or int.from_bytes(blake2b(root.encode(), digest_size=8).digest(), signed=True)
        return root, thread

    def _meant(self, own: Envelope, now: int, stem: str) -> Received | None:
        """Find the message with this subject that the owner's own answers or forwards."""
        for message in self._subjects[stem].latest:
            if own.references:
                is_meant = message.message_id == own.references[-1]
            else:
                alike = bool(stem) and stem == own.stem and now - message.arrival <= ANSWER_WITHIN
                is_meant = alike and bool(own.cues & _FORWARD or message.sender in own.to or message.sender in own.cc)
            if is_meant:
                return message
        return None

    def _note_patch(self, name: str, patch: Patch) -> None:
        history, earlier = self._history, self._history.patches[name]
        if patch.version > earlier.version:
            history.patches[name] = patch
            if earlier.version:
                history.newer_versions[str(earlier.thread)] = patch
                history.superseded.add(earlier.thread)


def _answerable(mail: Arrivals) -> Iterator[Received]:
    message_ids = [envelope.message_id for envelope in mail.envelopes]
    columns = {"id": mail.ids.tolist(), "arrival": mail.times.tolist(), "behaviour": mail.marked.tolist()}
    columns |= {"message_id": message_ids, **mail.keys}
    return map(Received, *(columns[name] for name in Received.__struct_fields__))
