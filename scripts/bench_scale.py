"""Time every command as a whole process, and the service, the page and the library, on mailboxes of several sizes.

    python -m scripts.bench_scale BENCH [--sizes 1000 100000] [--kinds maildir mbox imap] [--commands add ...]

BENCH is the shared benchmark's folder. A fiftieth of the mail is unread. The output is a Markdown table.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path

import psutil

import mailrank
from mailrank.api import Mailrank
from scripts.page_timing import MAILRANK, running, time_page
from scripts.varied import Mail, Pool, write_maildir, write_mboxes

SAMPLE_SECONDS = 0.25
POLL_SECONDS = 0.04
PATIENCE_SECONDS = 600
REPEATS = 5
TOO_FEW_TO_EVALUATE = 1000  # messages, which hold too few answers
COMMANDS = (
    "sync", "list", "list --threads", "list --json --limit 0", "search meeting", "show ID", "why ID", "digest",
    "status", "label relevant ID", "labels", "rule never example.org", "refine", "models", "rollback",
    "query addressed=cc", "insights", "insights --json", "evaluate", "done ID", "undo", "apply --dry-run",
    "backup FILE", "restore FILE", "forget desk@example.org",
)  # fmt: skip
CALLS: dict[str, Callable[[Mailrank, str], object]] = {
    "list": lambda mail, _: mail.list(limit=20),
    "search": lambda mail, _: mail.search("meeting", limit=20),
    "triage": lambda mail, _: mail.triage(limit=20),
    "why": lambda mail, top: mail.why(top),
}

Deliver = Callable[[Iterable[Mail]], object]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bench", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--kinds", nargs="+", choices=["maildir", "mbox", "imap"], default=["maildir", "mbox", "imap"])
    parser.add_argument("--commands", nargs="*", default=COMMANDS, help="after `add`; ID is the top message")
    options = parser.parse_args()
    pool = Pool(options.bench)
    columns = {
        f"{kind} {size:,}": measure(pool, kind, size, options.commands)
        for kind in options.kinds
        for size in options.sizes
    }
    print("| Seconds |", " | ".join(columns), "|\n|---" + "|---" * len(columns) + "|")
    for name in next(iter(columns.values())):
        print(f"| {name} |", " | ".join(column[name] for column in columns.values()), "|")


def measure(pool: Pool, kind: str, size: int, commands: list[str]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch, source(kind, Path(scratch)) as (arguments, deliver):
        os.environ["MAILRANK_HOME"] = str(home := Path(scratch, "profile"))
        deliver(pool.mails(size, unread=size // 50))
        os.sync()
        with mailrank.open() as mail, ThreadPoolExecutor(1) as thread:
            first_list = thread.submit(until_listed, mail, 1)
            seconds, peak = timed("add", *arguments, *pool.me)
            figures = {"`add`": f"{seconds:.1f}", "Its first list": f"{first_list.result():.1f}"}
            figures["The search index, after it"] = f"{timed('search', 'meeting')[0]:.1f}"
            stored = sum(file.stat().st_size for file in home.rglob("*")) / size
            timed("sync")  # a folder that changed moments before `add` is looked at once more
            blanks = {"ID": mail.list(limit=1)[0].id, "FILE": f"{scratch}/backup"}
            calls = {f"Python: `{name}`": typical(partial(call, mail, blanks["ID"])) for name, call in CALLS.items()}
            for command in commands:
                try:
                    seconds, memory = timed(*(blanks.get(word, word) for word in command.split()))
                except subprocess.CalledProcessError:
                    if command != "evaluate" or size > TOO_FEW_TO_EVALUATE:
                        raise
                    figures[f"`{command}`"] = "refused"
                else:
                    figures[f"`{command}`"], peak = f"{seconds:.2f}", max(peak, memory)
            deliver([arriving(0)])
            seconds, memory = timed("sync")
            figures["`sync`, one new message"], peak = f"{seconds:.2f}", max(peak, memory)
            mail.update_search_index()
            with running():
                # Stocking a server outlasts the arrival, so `bench_service` times that.
                arrival = "" if kind == "imap" else f"{arrival_seconds(mail, deliver):.2f}"
                figures["Service: from arrival to the list"] = arrival
                calls |= {f"Page: {name}": seconds for name, seconds in time_page().items()}
        figures |= {name: f"{seconds:.3f}" for name, seconds in calls.items()}
        figures |= {"Stored bytes a message": f"{stored:,.0f}", "Peak MB of any command": f"{peak / 1e6:,.0f}"}
    print(kind, size, figures, file=sys.stderr)
    return figures


@contextmanager
def source(kind: str, scratch: Path) -> Iterator[tuple[list[str], Deliver]]:
    """The arguments that add an empty source, and a way to put mail in it."""
    if kind != "imap":
        write = write_maildir if kind == "maildir" else write_mboxes
        yield [str(scratch / "mail")], lambda mails: write(scratch / "mail", mails)
        return
    with import_module("tests.dovecot").Dovecot() as server:  # the tests carry no types

        def deliver(mails: Iterable[Mail]) -> None:
            server.own(write_maildir(server.maildir, mails))
            with server.client() as client:  # the server builds its index now, at no command's cost
                for folder in ("INBOX", "Sent"):
                    client.select_folder(folder)
                    client.search(["LARGER", 0])

        yield server.add_arguments, deliver


def timed(*words: str) -> tuple[float, int]:
    """Seconds, and the peak proportional set size of the command's processes together."""
    start, peak = time.monotonic(), 0
    with psutil.Popen([*MAILRANK, *words], stdout=subprocess.PIPE) as process:
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=SAMPLE_SECONDS)
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_full_info().pss for one in (process, *process.children(True))))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, words)
    return time.monotonic() - start, peak


def arriving(number: int) -> Mail:
    now = time.strftime("%d %b %Y %H:%M:%S +0000", time.gmtime(arrival := int(time.time()) + number))
    raw = f"From: front@example.org\nDate: {now}\nMessage-ID: <{number}@example.org>\n\nA generated message.\n"
    return Mail(-1 - number, arrival, False, False, raw.encode())


def until_listed(mail: Mailrank, count: int) -> float:
    """Wait until the list has so many messages, and return how long that took."""
    start = time.monotonic()
    while sum(mail.bands().values()) < count:
        if time.monotonic() > start + PATIENCE_SECONDS:
            sys.exit("The mail was not listed.")
        time.sleep(POLL_SECONDS)
    return time.monotonic() - start


def arrival_seconds(mail: Mailrank, deliver: Deliver) -> float:
    times = []
    for number in range(1, REPEATS + 1):
        listed = sum(mail.bands().values())
        deliver([arriving(number)])
        times.append(until_listed(mail, listed + 1))
        time.sleep(1)
    return statistics.median(times)


def typical(call: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(call, number=1, repeat=REPEATS))


if __name__ == "__main__":
    main()
