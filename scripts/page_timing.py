"""Timing the page's requests in a running `mailrank run`, for `bench_scale`."""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from itertools import cycle, islice
from typing import Any

import psutil
import requests

MAILRANK = [sys.executable, "-m", "mailrank"]
REPEATS = 9
QUIET_SHARE = 0.05  # of a core: below this, the service has finished starting
SEARCHES = (
    "outage",
    "gas price",
    "the",
    "con*",
    "please let me know if you have any questions",
    "meeting is:unread",
    f"contract after:{(date.today() - timedelta(days=900)).isoformat()}",
    "from:enron.com",
    "is:read",
)


@contextmanager
def running() -> Iterator[None]:
    """Run the service, and enter the block once it has nothing to do."""
    with psutil.Popen([*MAILRANK, "run"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as service:
        try:
            while service.cpu_percent(3) > 100 * QUIET_SHARE or _is_helped(service):
                if service.poll() is not None:
                    sys.exit("`mailrank run` has stopped.")
            yield
        finally:
            service.terminate()


def time_page() -> dict[str, float]:
    """Give the median seconds of each kind of request, over loopback."""
    session = requests.Session()
    session.trust_env = False
    root = session.get(subprocess.check_output([*MAILRANK, "open", "--print"], text=True).strip()).url

    def median(method: str, path: str, variants: Sequence[dict[str, Any]] = ({},)) -> float:
        times = []
        for options in islice(cycle(variants), REPEATS):
            start = time.perf_counter()
            session.request(method, root + path, **options).raise_for_status()
            times.append(time.perf_counter() - start)
        return statistics.median(times)

    ids = [row["id"] for row in session.get(root + "api/list", params={"limit": REPEATS}).json()]
    each = [{"params": {"id": id}} for id in ids]
    searches = [median("GET", "", [{"params": {"q": text}}]) for text in SEARCHES]
    print(dict(zip(SEARCHES, searches, strict=True)), file=sys.stderr)
    return {
        "the list": median("GET", ""),
        "a message with its thread and reasons": median("GET", "pane", each),
        "a whole message from its source": median("GET", "message", each),
        "the digest": median("GET", "digest"),
        "Insights' people, senders and kinds": median("GET", "insights"),
        "an open tab's poll": median("GET", "pulse"),
        f"the middle one of {len(SEARCHES)} searches": statistics.median(searches),
        "the slowest of them": max(searches),
        "Done": median("POST", "change", [{"json": {"type": "done", "ids": [id]}} for id in ids]),
        "a label": median("POST", "api/label", [{"json": {"label": "nonrelevant", "ids": [id]}} for id in ids]),
    }


def _is_helped(service: psutil.Process) -> bool:
    return any(child.status() == psutil.STATUS_RUNNING for child in service.children(recursive=True))
