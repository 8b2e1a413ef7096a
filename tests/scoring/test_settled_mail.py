"""In a large mailbox a refinement starts from the settled history. Here, "large" is over 120 messages."""

import pytest

from mailrank import open as open_profile
from mailrank.scoring.snapshot import take_snapshot
from mailrank.state import settled
from mailrank.state.profile import Profile
from tests.mail import ME, Maildir, mail, office, small_talk
from tests.postgres import postgres

OLD, CHAT = "<shop3@example.org>", "<chat38@example.org>"

on_both_databases = pytest.mark.parametrize("large", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture(scope="module")
def new_postgresql():
    with postgres() as new_database:
        yield new_database


@pytest.fixture
def large(request, mailrank, maildir, monkeypatch):
    monkeypatch.setattr(settled, "RECENT_MESSAGES", 150)
    monkeypatch.setattr(settled, "UNSETTLED_MESSAGES", 60)
    if getattr(request, "param", "sqlite") == "postgresql":
        mailrank("set", "database", request.getfixturevalue("new_postgresql")())
    office(maildir)
    small_talk(maildir)
    maildir.put(mail("forgotten", 30, sender="lead@lead.example"))
    mailrank("add", maildir.root)
    return mailrank


def resumes(cli):
    with Profile(cli.home) as profile, profile.store.read() as transaction:
        return take_snapshot(transaction).since is not None


def from_the_start(cli):
    with Profile(cli.home) as profile, profile.store.write() as transaction:
        settled.write_settled(transaction, None)
    cli("refine")
    return cli.scores(), cli.status(), cli("why", OLD)


@on_both_databases
def test_a_refinement_from_the_settled_history_equals_one_from_the_start(large, maildir):
    maildir.put(mail("latest", 1400, sender="lead@lead.example"))
    large("sync")
    large("label", "relevant", "<shop54@example.org>")
    assert resumes(large)
    large("refine")
    assert resumes(large)
    scores, inferred, why = large.scores(), large.status()["inferred"], large("why", OLD)
    assert "<forgotten@example.org>" in scores
    whole, status, whole_why = from_the_start(large)
    assert (scores, inferred, why) == (pytest.approx(whole), status["inferred"], whole_why)


def late_reply(maildir):
    """The owner answers a message that is settled, and that they had only read."""
    reply = mail("late", 1400, sender=ME, to="chat@chat.example", subject="Re: About chat38", In_Reply_To=CHAT)
    return maildir.put(reply, "S", "Sent")


def behaviour(cli, message):
    with open_profile(cli.home) as opened:
        return opened.why(message).behaviour


@on_both_databases
def test_a_late_reply_to_settled_mail_is_noted(large, maildir):
    assert behaviour(large, CHAT) == "unanswered"
    late_reply(maildir)
    large("sync")
    assert resumes(large)
    large("refine")
    assert behaviour(large, CHAT) == "answered"


def test_a_reply_whose_source_is_removed_stops_teaching(large, tmp_path):
    other = Maildir(tmp_path / "Other")
    late_reply(other)
    large("add", other.root)
    from_the_start(large)
    large("remove", other.root)
    assert resumes(large)
    large("refine")
    assert behaviour(large, CHAT) == "unanswered"
    scores = large.scores()
    assert scores == pytest.approx(from_the_start(large)[0])


def test_a_label_on_settled_mail_is_learned_from(large):
    before = large.scores()["<shop@example.org>"]
    large("label", "relevant", OLD)
    assert not resumes(large)
    large("refine")
    assert resumes(large)
    assert large.scores()["<shop@example.org>"] > before


@on_both_databases
@pytest.mark.parametrize("change", ["read", "deleted", "added", "done"])
def test_any_change_to_settled_mail_is_noticed(large, maildir, change):
    path = next(maildir.root.glob("*/*.forgotten*"))
    if change == "read":
        path.rename(maildir.root / "cur" / f"{path.name.partition(':')[0]}:2,S")
    elif change == "deleted":
        path.unlink()
    elif change == "added":
        maildir.put(mail("found", 31), "S")
    else:
        large("done", "<forgotten@example.org>")
    with open_profile(large.home) as opened:
        for source in opened.follow():
            source.sync()
    assert not resumes(large)


def test_settled_mail_that_is_marked_unread_gets_todays_score(large, maildir):
    large("label", "relevant", *(f"<shop{day}@example.org>" for day in range(50, 55)))
    large("refine")
    path = next(maildir.root.glob("cur/*.shop3:*"))
    path.rename(str(path).removesuffix("S"))
    large("sync")
    with open_profile(large.home) as opened:
        assert large.scores()[OLD] == pytest.approx(opened.why(OLD).probability, abs=1e-4)


def test_forgetting_a_sender_leaves_no_trace_in_the_settled_history(large):
    large("forget", "shop@shop.example")
    assert b"shop.example" not in (large.home / "mailrank.db").read_bytes()
