"""The files that Dovecot keeps in a Maildir: each folder's table of keywords, and the subscriptions."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mailrank.runtime.errors import SourceError
from mailrank.sources.local.disk import write_durably
from mailrank.sources.local.maildir import KEYWORD_LETTERS, KEYWORDS_FILE, MaildirFolder

DOVECOT_LIST = "dovecot-uidlist"
STALE_LOCK_SECONDS = 120  # Dovecot's own limit; a lock this old was left by a process that was killed
# Dovecot's newer subscriptions file starts so, and has tabs between a name's levels.
SUBSCRIPTIONS_V2 = b"V\t2\n\n"


def serves(folder: Path) -> bool:
    return (folder / DOVECOT_LIST).exists()


def letter_for(folder: MaildirFolder, keyword: str) -> str:
    """Return the flag that stands for a keyword in this folder, entering it in Dovecot's table if it is new."""
    if letter := _known_letter(folder, keyword):
        return letter
    with _locked(folder.path):
        # A letter that is in use but not in the table has some other program's meaning.
        taken = {*folder.keywords(), *"".join(folder.listing().flags)}
        free = [letter for letter in KEYWORD_LETTERS if letter not in taken]
        if not free:
            raise SourceError(f"{folder.path} has no room for another keyword. Use folders for results instead.")
        table = folder.keywords() | {free[0]: keyword}
        lines = "".join(f"{KEYWORD_LETTERS.index(letter)} {word}\n" for letter, word in table.items())
        _replace(folder.path / KEYWORDS_FILE, lines.encode(errors="surrogateescape"))
    return free[0]


def _known_letter(folder: MaildirFolder, keyword: str) -> str | None:
    return next((letter for letter, word in folder.keywords().items() if word.lower() == keyword.lower()), None)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Hold the lock under which Dovecot changes the table of keywords."""
    lock = folder / f"{DOVECOT_LIST}.lock"
    with suppress(FileNotFoundError):
        if lock.stat().st_mtime < time.time() - STALE_LOCK_SECONDS:
            lock.unlink()
    try:
        lock.touch(0o600, exist_ok=False)
    except FileExistsError:
        raise SourceError(f"{folder} is locked by {lock.name}. Try again in a moment.") from None
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def subscribe(root: Path, name: str) -> None:
    """Add a folder to the subscriptions, if Dovecot serves this Maildir. Its clients show only those."""
    file = root / "subscriptions"
    if file.exists() or serves(root):
        text = file.read_bytes() if file.exists() else SUBSCRIPTIONS_V2
        line = name.replace("/", "\t" if text.startswith(SUBSCRIPTIONS_V2) else ".").encode()
        if line not in text.splitlines():
            _replace(file, b"\n".join([*text.splitlines(), line, b""]))


def _replace(file: Path, data: bytes) -> None:
    draft = file.with_name(f"{file.name}.mailrank")
    write_durably(draft, data)
    draft.replace(file)
