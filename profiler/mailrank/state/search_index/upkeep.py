"""Indexing ahead of the next search, without holding up the command that took the mail in.

Run as a program, this module is the process that a large import leaves behind.
"""

import gc
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from mailrank.runtime.durations import DAY
from mailrank.runtime.errors import MailrankError
from mailrank.runtime.process import RARE_COLLECTION
from mailrank.runtime.progress import Progress, silent
from mailrank.state.profile import DATABASE_FILE, Profile
from mailrank.state.search_index.folder import INDEX_LOCK, Backlog, erase_index, read_backlog
from mailrank.state.settings import Settings

FEW_MESSAGES = 2000  # these take a fifth of a second, and are indexed on the spot
MANY_MESSAGES = 20_000  # these are worth a process of their own; fewer delay the first search by two seconds at most
# The words of mail that has gone stay in the index's files, where no search finds them, until it is rebuilt.
MOST_DEAD_SHARE = 0.25
LONGEST_DEAD_SECONDS = 30 * DAY
NICENESS = 19


def count_backlog(profile: Profile) -> int:
    """How many messages `update_index` would go through."""
    backlog = read_backlog(profile)
    return backlog.new.stop - 1 if _is_due_for_rebuilding(backlog) else backlog.size


def update_index(profile: Profile, progress: Progress = silent, *, wait: bool = True) -> None:
    """Catch the index up, or rebuild it if that is due."""
    from mailrank.state.search_index.writing import write_backlog  # an idle sync loads no tantivy

    with profile.lock(INDEX_LOCK, wait=wait):
        _erase_if_due(profile)
        write_backlog(profile, progress)


def update_index_soon(profile: Profile) -> None:
    """Do a little indexing now, or leave a process to do a lot. What is left undone falls to the next search."""
    with suppress(MailrankError, OSError):  # and that search reports a failure
        if not (size := count_backlog(profile)):
            return
        with profile.lock(INDEX_LOCK, wait=False):
            _erase_if_due(profile)
        if size <= FEW_MESSAGES:
            update_index(profile, wait=False)
        elif size >= MANY_MESSAGES:
            _start_process(profile)


def _erase_if_due(profile: Profile) -> None:
    if _is_due_for_rebuilding(read_backlog(profile)):
        erase_index(profile)


def _is_due_for_rebuilding(backlog: Backlog) -> bool:
    bookmark = backlog.bookmark
    if bookmark is None:
        return False
    is_overdue = bookmark.dead > 0 and time.time() - bookmark.dead_since > LONGEST_DEAD_SECONDS
    return is_overdue or bookmark.dead + len(backlog.revised) > MOST_DEAD_SHARE * bookmark.last_id


def _start_process(profile: Profile) -> None:
    """It shares no stream with this one, since whoever reads our output waits for every writer of it to end."""
    command = [sys.executable, "-P", "-m", __name__, str(profile.home), profile.settings.database]
    nothing = subprocess.DEVNULL
    subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing, process_group=0)


def _run_process(home: Path, database: str) -> None:
    """Index and end. It ends early if the profile is removed, and does not make it again."""

    def exit_if_removed(*_progress: object) -> None:
        if not (home if database else home / DATABASE_FILE).exists():
            os._exit(0)

    os.nice(NICENESS)
    gc.set_threshold(RARE_COLLECTION)
    exit_if_removed()
    with Profile(home, settings=Settings(database=database)) as profile:
        update_index(profile, exit_if_removed, wait=False)


if __name__ == "__main__":
    _run_process(Path(sys.argv[1]), sys.argv[2])
