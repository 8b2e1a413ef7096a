"""Generating a few months of one person's mail as a Maildir."""

from datetime import datetime
from email.utils import formatdate
from pathlib import Path
from random import Random

from mailrank.demo.conversations import CONVERSATIONS, Turn
from mailrank.demo.correspondents import CORRESPONDENTS, OWNER, Correspondent
from mailrank.demo.notices import NOTICES, Notice
from mailrank.runtime.durations import HOUR, WEEK

WEEKS = 16
SIGNED = f"Architect <{OWNER}>"
UNREAD_SECONDS = 4 * 24 * HOUR


def generate(root: Path, now: int, weeks: int = WEEKS) -> None:
    """The same mail every time, ending at `now`. The last few days of it are unread."""
    for folder in (root, root / ".Sent", root / ".Trash"):
        for part in ("cur", "new", "tmp"):
            (folder / part).mkdir(parents=True)
    random = Random(0)
    for correspondent in CORRESPONDENTS:
        gap = WEEK / correspondent.weekly
        for number in range(int(weeks * correspondent.weekly)):
            _correspond(root, correspondent, number, now, int(now - (number + random.random()) * gap), random)
    for thread, (subject, turns) in enumerate(CONVERSATIONS.items()):
        _converse(root, thread, subject, turns, now)
    for number, notice in enumerate(NOTICES):
        _notify(root, number, notice, now)


def _correspond(root: Path, sender: Correspondent, number: int, now: int, time: int, random: Random) -> None:
    topic = random.choice(sender.topics)
    subject = random.choice(sender.subjects).format(topic)
    text = "\n\n".join([sender.lines[0].format(topic), *random.sample(sender.lines[1:], 2)])
    message_id = f"<{number}.{sender.address}>"
    name = f"M{number}.{sender.address.replace('@', '.')}"
    raw = _message(f"{sender.name} <{sender.address}>", sender.to, subject, message_id, time, sender.headers, text)
    if now - time < UNREAD_SECONDS:
        (root / "new" / f"{time}.{name}").write_text(raw)
        return
    if random.random() >= sender.opened:  # deleted unread
        (root / ".Trash" / "cur" / f"{time}.{name}:2,").write_text(raw)
        return
    (root / "cur" / f"{time}.{name}:2,S").write_text(raw)
    if random.random() < sender.answered:
        time += random.randrange(HOUR // 4, 8 * HOUR)
        text = "Yes, that works. I will follow up today.\n\n> " + text.replace("\n", "\n> ")
        reply_id, parent = f"<re.{message_id[1:]}", f"In-Reply-To: {message_id}\n"
        reply = _message(SIGNED, sender.address, f"Re: {subject}", reply_id, time, parent, text)
        (root / ".Sent" / "cur" / f"{time}.{name}:2,S").write_text(reply)


def _converse(root: Path, thread: int, subject: str, turns: tuple[Turn, ...], now: int) -> None:
    """The owner starts each thread, and has read none of the answers."""
    names = {correspondent.address: correspondent.name for correspondent in CORRESPONDENTS}
    ids = [f"<{number}.thread{thread}@studio.example>" for number in range(len(turns))]
    for number, turn in enumerate(turns):
        time = int(now - turn.hours_ago * HOUR)
        name = f"{time}.T{thread}.{number}"
        if number:
            sender, cited = f"{names[turn.address]} <{turn.address}>", f"References: {' '.join(ids[:number])}\n"
            text = f"{turn.text}\n\n> {turns[number - 1].text}"
            (root / "new" / name).write_text(_message(sender, OWNER, f"Re: {subject}", ids[number], time, cited, text))
        else:
            raw = _message(SIGNED, turns[1].address, subject, ids[0], time, "", turn.text)
            (root / ".Sent" / "cur" / f"{name}:2,S").write_text(raw)


def _notify(root: Path, number: int, notice: Notice, now: int) -> None:
    time, due = int(now - notice.hours_ago * HOUR), datetime.fromtimestamp(now + WEEK)
    text = notice.text.format(due=f"{due.day} {due:%B}")
    raw = _message(notice.sender, OWNER, notice.subject, f"<{number}@notices.example>", time, "", text)
    (root / "new" / f"{time}.N{number}").write_text(raw)


def _message(sender: str, to: str, subject: str, message_id: str, time: int, headers: str, text: str) -> str:
    return (
        f"From: {sender}\nTo: {to}\nSubject: {subject}\nMessage-ID: {message_id}\nDate: {formatdate(time)}\n"
        f"{headers}\n{text}\n"
    )
