"""A long import gives a list long before it ends."""

from contextlib import ExitStack

import pytest

from mailrank import open as open_profile
from mailrank.mail.marks import Role
from mailrank.model import learning
from mailrank.scoring import first_ranking
from mailrank.scoring.snapshot import records
from mailrank.sources.imap import source as imap
from mailrank.sources.local import mbox
from mailrank.state.profile import Profile
from mailrank.sync import first_look
from tests.dovecot import Dovecot
from tests.mail import Maildir, Mailrank, mail, office


@pytest.fixture(autouse=True)
def any_import_is_long(monkeypatch):
    for name, value in {
        "MOST_SENT": 10,
        "MOST_READ": 20,
        "WORTH_WAITING_SECONDS": 0,
        "SHOW_AFTER_SECONDS": 1e9,
    }.items():
        monkeypatch.setattr(first_look, name, value)


def test_unread_mail_is_listed_first_and_the_end_is_as_without_that(mailrank, maildir, tmp_path, monkeypatch):
    office(maildir)
    seen = []
    with open_profile(mailrank.home) as opened:
        opened.add(maildir.root, on_first_list=lambda: seen.append((mailrank.ids(), mailrank.status())))
    ((ids, status),) = seen
    assert (len(ids), ids[0], status["messages"], status["network"]) == (3, "<lead@example.org>", 33, None)

    monkeypatch.setattr(first_look, "WORTH_WAITING_SECONDS", 1e9)
    plain = Mailrank(tmp_path / "plain")
    plain("add", maildir.root)
    assert mailrank.scores() == pytest.approx(plain.scores())
    assert mailrank.status()["network"]["id"] == 1


def test_an_import_that_is_stopped_after_its_first_list_is_learned_from_in_full(mailrank, maildir):
    office(maildir)
    with open_profile(mailrank.home) as opened, pytest.raises(ZeroDivisionError):
        opened.add(maildir.root, on_first_list=lambda: 1 / 0)
    mailrank("sync")
    assert (mailrank.status()["messages"], mailrank.status()["network"]["id"]) == (227, 1)


def test_an_import_that_is_begun_again_learns_its_first_list_from_a_bounded_sample(mailrank, maildir, monkeypatch):
    def learn(walk, *others):
        sizes.append(len(walk))
        return learning.learn(walk, *others)

    sizes = []
    monkeypatch.setattr(first_ranking, "learn", learn)
    monkeypatch.setattr(learning, "MOST_HANDLED", 10)
    monkeypatch.setattr(learning, "MOST_OTHERS", 15)
    office(maildir)
    for _ in range(2):
        with open_profile(mailrank.home) as opened, pytest.raises(ZeroDivisionError):
            opened.add(maildir.root, on_first_list=lambda: 1 / 0)
    assert max(sizes) <= 25
    assert len(mailrank.ids()) == 3


def test_a_second_source_is_listed_early_by_the_network_in_use(ranked, tmp_path):
    other, seen = Maildir(tmp_path / "Other"), []
    for number in range(100):
        other.put(mail(f"old{number}", number), "S")
    other.put(fresh := mail("fresh", 1400))
    with open_profile(ranked.home) as opened:
        opened.add(other.root, on_first_list=lambda: seen.extend(ranked.ids()))
    assert fresh.id in seen


@pytest.fixture(params=["mbox", "imap"])
def vast_inbox(request, tmp_path, monkeypatch):
    """What scans it, and the arguments that add it. Of 300 messages every tenth is unread; a glimpse shows thirty."""
    mails = [mail(number, number, sender=f"desk{number % 7}@example.org") for number in range(300)]
    with ExitStack() as stack:
        if request.param == "mbox":
            monkeypatch.setattr(mbox, "NEWEST_BYTES", 6000)
            start = b"From desk@example.org Tue Nov 14 22:13:20 2023\nStatus: %sO\n"
            stored = (start % (b"R" * bool(number % 10)) + one.raw + b"\n" for number, one in enumerate(mails))
            (tmp_path / "Inbox").write_bytes(b"".join(stored))
            yield mbox.MboxFolder, [tmp_path / "Inbox"]
            return
        monkeypatch.setattr(imap, "SCANNED_MESSAGES", 100)
        monkeypatch.setattr(imap, "NEWEST_MESSAGES", 30)
        server = stack.enter_context(Dovecot())
        server.deliver(*(one.raw for one in mails), flags=["\\Seen"])
        with server.client() as client:
            client.select_folder("INBOX")
            client.remove_flags(range(1, 301, 10), "\\Seen")
        yield imap.ImapSource, server.add_arguments


def test_the_newest_mail_of_a_vast_inbox_is_listed_before_the_inbox_is_scanned(mailrank, vast_inbox, monkeypatch):
    kind, arguments = vast_inbox
    seen, scan = [], kind.scan

    def scan_late(self, folder, *others):
        if folder.role == Role.INBOX:
            seen.append(set(mailrank.ids()))
        return scan(self, folder, *others)

    monkeypatch.setattr(kind, "scan", scan_late)
    assert "Indexed 300 new messages" in mailrank("add", *arguments)
    assert {"<280@example.org>", "<290@example.org>"} <= seen[0] < set(mailrank.ids())
    assert (mailrank.status()["messages"], len(mailrank.ids())) == (300, 30)


def test_a_glimpse_that_begins_inside_a_message_leaves_nothing_of_what_that_quotes(mailrank, tmp_path, monkeypatch):
    """Only the Content-Length, which the glimpse has missed, shows that the patch is no message of its own."""
    start = "From desk@example.org Tue Nov 14 22:13:20 2023\n"
    text = "Padding.\n" * 500 + "\n" + start + mail("patch", 1).raw.decode()
    mails = [mail("carrier", 2, text=text, Content_Length=len(text) + 1), mail("last", 3)]
    (tmp_path / "Inbox").write_bytes(b"".join(start.encode() + one.raw + b"\n" for one in mails))
    monkeypatch.setattr(mbox, "NEWEST_BYTES", 1000)
    mailrank("add", tmp_path / "Inbox")
    with Profile(mailrank.home) as profile, profile.store.read() as transaction:
        assert [record.envelope.message_id for record in records(transaction)] == [one.id for one in mails]
