"""Measure the service against a private Dovecot: first import, arrival to list, and idle cost.

    python -m scripts.bench_service BENCH [--imported 20000] [--stored 100000]

BENCH is the shared benchmark's folder. All the mail is in the inbox. It needs Dovecot and mbsync.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from email.utils import formatdate
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil

from mailrank.state.profile import Profile
from mailrank.views.inbox.listing import list_unread
from scripts.page_timing import MAILRANK
from scripts.varied import Pool, write_maildir

dovecot = import_module("tests.dovecot")  # the tests carry no types

UNREAD = 2000  # the newest; the rest are marked read
PATIENCE_SECONDS = 120
SETTLE_SECONDS = 15
MBSYNC = """
IMAPAccount bench
Host localhost
Port {port}
User {user}
Pass "{password}"
SSLType IMAPS
CertificateFile {certificate}

IMAPStore far
Account bench

MaildirStore near
Path {folder}/
Inbox {folder}/INBOX

Channel bench
Far :far:
Near :near:
Create Near
SyncState *
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bench", type=Path)
    parser.add_argument("--imported", type=int, default=20_000, help="messages in the timed import; 0 leaves it out")
    parser.add_argument("--stored", type=int, default=100_000, help="messages under the service; 0 leaves it out")
    parser.add_argument("--arrivals", type=int, default=10)
    parser.add_argument("--idle-seconds", type=float, default=130, help="the default takes in one poll")
    parser.add_argument("--local", action="store_true", help="the service follows the server's Maildir, not IMAP")
    options = parser.parse_args()
    pool = Pool(options.bench)
    if options.imported:
        with stocked(pool, options.imported) as (server, home):
            ours = timed([*MAILRANK, "add", *server.add_arguments, *pool.me])
            print(f"First import of {options.imported:,}: {ours:.1f} s; mbsync {download(server, home.parent):.1f} s")
    if options.stored:
        with stocked(pool, options.stored) as (server, home):
            timed([*MAILRANK, "add", *([str(server.maildir)] if options.local else server.add_arguments), *pool.me])
            measure_service(server, home, options)


@contextmanager
def stocked(pool: Pool, count: int) -> Iterator[tuple[Any, Path]]:
    """A server with this many messages in its inbox, and an empty profile for the commands that follow."""
    with dovecot.Dovecot() as server, tempfile.TemporaryDirectory() as scratch:
        server.own(write_maildir(server.maildir, (mail._replace(sent=False) for mail in pool.mails(count, UNREAD))))
        with server.client() as client:  # the server builds its index now, at neither contestant's cost
            client.select_folder("INBOX")
            client.search(["LARGER", 0])
        os.sync()
        os.environ["MAILRANK_HOME"] = f"{scratch}/profile"
        yield server, Path(scratch, "profile")


def timed(command: list[str]) -> float:
    start = time.monotonic()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - start


def download(server: Any, scratch: Path) -> float:
    (folder := scratch / "mbsync").mkdir()
    account = {"port": server.port, "user": dovecot.USER, "password": server.password, "certificate": server.ca_file}
    (scratch / "mbsyncrc").write_text(MBSYNC.format(folder=folder, **account))
    return timed(["mbsync", "--quiet", "--config", str(scratch / "mbsyncrc"), "--all"])


def measure_service(server: Any, home: Path, options: argparse.Namespace) -> None:
    """It idles after the arrivals, so that whatever they leave in memory is counted."""
    with subprocess.Popen([*MAILRANK, "run"]) as child, Profile(home) as profile:
        try:
            service = psutil.Process(child.pid)
            time.sleep(SETTLE_SECONDS)
            delays = [arrival_delay(server, profile, number) for number in range(options.arrivals)]
            print(f"Arrival to list: median {statistics.median(delays):.2f} s, longest {max(delays):.2f} s")
            time.sleep(SETTLE_SECONDS)
            before = sum(service.cpu_times()[:4])
            time.sleep(options.idle_seconds)
            share = (sum(service.cpu_times()[:4]) - before) / options.idle_seconds
            resident = sum(one.memory_info().rss for one in (service, *service.children(recursive=True)))
            print(f"Idle with {options.stored:,}: {resident / 1e6:.0f} MB resident, {share:.2%} of a core")
        finally:
            child.terminate()


def arrival_delay(server: Any, profile: Profile, number: int) -> float:
    """From the server's acknowledging a message until the list's own query returns it."""
    message_id = f"<arrival{number}@example.org>"
    head = f"From: desk@example.org\nSubject: Arrival\nDate: {formatdate()}\nMessage-ID: {message_id}\n"
    with profile.store.read() as transaction:
        listed = transaction.queue.count()
    with server.client() as client:
        client.append("INBOX", f"{head}\nA generated message.\n")
        start = time.monotonic()
    while (delay := time.monotonic() - start) < PATIENCE_SECONDS:
        with profile.store.read() as transaction:
            has_grown = transaction.queue.count() > listed
        if has_grown and any(item.message_id == message_id for item in list_unread(profile)):
            time.sleep(1)
            return delay
        time.sleep(0.02)
    raise SystemExit(f"{message_id} was not listed within {PATIENCE_SECONDS} s.")


if __name__ == "__main__":
    main()
