"""Labelled mailboxes, read into the records that ranking takes.

A folder has `index.csv` (name, suite, owner), and for each name `NAME.mbox.xz` (mboxrd, oldest first) and `NAME.csv`
(time, and label: relevant, nonrelevant or sent).
"""

import csv
import lzma
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from mailrank.mail.kind_inference import with_kinds
from mailrank.mail.marks import Marks, Role
from mailrank.mail.message import Message
from mailrank.mail.parsing import parse_all
from mailrank.mail.vectors import Vectors, vectorise
from mailrank.model.records import Owner, Record


class Mailbox(NamedTuple):
    owner: Owner
    records: list[Record]  # all read and unlabelled; a record's id is its place here
    received: list[Record]
    vectors: Vectors  # of the received
    relevant: NDArray[np.bool_]


def suite_entries(folder: Path, suite: str) -> list[dict[str, str]]:
    if not (folder / "index.csv").is_file():
        sys.exit(f"{folder} has no index.csv")
    return [entry for entry in _rows(folder / "index.csv") if entry["suite"] == suite]


def read_suite(folder: Path, suite: str) -> Iterator[Mailbox]:
    for entry in suite_entries(folder, suite):
        yield _read(folder, entry["name"], entry["owner"].split())


def read_messages(folder: Path, name: str) -> list[tuple[Message, dict[str, str]]]:
    """Each message of a mailbox, with its row of the table."""
    raws = re.split(rb"(?m)^From .*\n", lzma.decompress((folder / f"{name}.mbox.xz").read_bytes()))[1:]
    messages = parse_all(re.sub(rb"(?m)^>(>*From )", rb"\1", raw[:-1]) for raw in raws)
    return list(zip(messages, _rows(folder / f"{name}.csv"), strict=True))


def unread(record: Record) -> Record:
    return replace(record, marks=0, label=None)


def _read(folder: Path, name: str, addresses: list[str]) -> Mailbox:
    parsed, rows = zip(*read_messages(folder, name), strict=True)
    messages = with_kinds(parsed)
    records = [
        Record(place, int(row["time"]), message.envelope, Marks.READ.value, _role(row["label"]).value)
        for place, (row, message) in enumerate(zip(rows, messages, strict=True))
    ]
    received = [record for record in records if record.roles != Role.SENT]
    return Mailbox(
        Owner.of(addresses, {record.envelope.sender_name for record in records if record.roles == Role.SENT}),
        records,
        received,
        vectorise([messages[record.id] for record in received]),
        np.array([rows[record.id]["label"] == "relevant" for record in received]),
    )


def _role(label: str) -> Role:
    return Role.SENT if label == "sent" else Role.INBOX


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as table:
        return list(csv.DictReader(table))
