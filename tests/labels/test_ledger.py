import subprocess
import sys
from pathlib import Path

import pytest

from tests.mail import Mailrank, mail

LEAD, SHOP, JOURNAL = (f"<{who}@example.org>" for who in ("lead", "shop", "journal"))
FEEDBACK = Path(__file__).parents[2] / "scripts" / "feedback.py"


def test_a_label_shows_in_the_list_at_once(ranked):
    assert ranked.ids()[0] == LEAD
    ranked("label", "relevant", SHOP)
    ranked("label", "nonrelevant", LEAD)
    assert ranked.ids() == [SHOP, JOURNAL]
    assert "you labelled it relevant" in ranked("why", SHOP)


def test_a_labelled_message_is_not_its_own_reason(ranked):
    ranked("label", "relevant", SHOP)
    ranked("refine")
    assert "this very message" in ranked("why", SHOP, "--json")
    assert "this very message" not in ranked("why", SHOP)


def test_clearing_counts_only_the_labels_that_there_were(ranked):
    ranked("label", "relevant", SHOP)
    assert "Cleared 1 label." in ranked("label", "clear", SHOP, LEAD)
    assert "no label to clear" in ranked("label", "clear", SHOP)


def test_labelling_then_clearing_equals_never_labelling(ranked):
    before = ranked.listed()
    ranked("label", "relevant", SHOP, "<shop3@example.org>")
    ranked("refine")
    assert ranked.listed() != before
    ranked("label", "clear", SHOP, "<shop3@example.org>")
    ranked("refine")
    assert ranked.listed() == before


@pytest.mark.parametrize("name", ["short id", "capitals", "no brackets", "file"])
def test_a_message_can_be_named_in_several_ways(ranked, maildir, name):
    short = next(row["id"] for row in ranked.listed() if row["message_id"] == SHOP)
    names = {"short id": short, "capitals": short.upper(), "no brackets": SHOP[1:-1]}
    ranked("label", "Relevant", names.get(name) or next(maildir.root.glob("new/*.shop")))
    assert ranked.labels() == {SHOP: "relevant"}


def test_one_unknown_id_labels_nothing(ranked):
    assert "zzzzzzzz" in ranked.fails("label", "relevant", SHOP, "zzzzzzzz")
    assert ranked.labels() == {}


def test_a_message_id_that_two_messages_bear_is_not_guessed_at(ranked, maildir):
    maildir.put(mail("twin", 1400, Message_ID=SHOP))
    ranked("sync")
    complaint = ranked.fails("label", "relevant", SHOP)
    ranked("label", "relevant", complaint.split()[-1].rstrip("."))
    assert ranked.status()["relevant"] == 1


def test_the_feedback_script_labels_a_piped_message_even_before_it_is_synced(ranked, maildir):
    fresh = mail("fresh", 1400)
    done = subprocess.run([sys.executable, FEEDBACK, "relevant"], input=fresh.raw, env=ranked.env, capture_output=True)
    assert (done.returncode, done.stderr, ranked.status()["waiting"]) == (0, b"", 1)
    maildir.put(fresh)
    ranked("sync")
    assert (ranked.listed()[0]["message_id"], ranked.listed()[0]["label"]) == (fresh.id, "relevant")


def test_exported_labels_restore_into_a_new_profile_before_its_mail(ranked, maildir, tmp_path):
    nameless = maildir.put(mail("nameless", 1400, Message_ID=None))
    formula = maildir.put(mail("formula", 1401, Message_ID="=HYPERLINK(1)"))
    ranked("sync")
    ranked("label", "relevant", SHOP, nameless, formula)
    ranked("label", "nonrelevant", LEAD)
    (table := tmp_path / "labels.csv").write_text(exported := ranked("labels"))
    assert "\n'=HYPERLINK" in exported

    new = Mailrank(tmp_path / "new")
    assert "4 waiting" in new("label", "--from", table)
    assert sorted(new("labels").splitlines()) == sorted(exported.splitlines())
    new("add", maildir.root)
    assert (new("labels"), new.status()["waiting"]) == (exported, 0)


def test_a_feedback_folder_labels_once_and_a_later_word_stands(ranked, maildir):
    shop = mail("shop", 8 * 7 * 24)
    maildir.move(shop, "", "Mailrank/Relevant")
    ranked("sync")
    assert ranked.labels() == {SHOP: "relevant"}
    ranked("label", "nonrelevant", SHOP)
    maildir.move(shop, "S", "Mailrank/Relevant")
    ranked("sync")
    ranked("remove", maildir.root)
    ranked("add", maildir.root)
    assert ranked.labels() == {SHOP: "nonrelevant"}


def test_behaviour_is_in_the_ledger_as_inferred_and_never_as_a_label(ranked):
    assert "answered" in ranked("why", "<lead3@example.org>", "--all").splitlines()[-1]
    assert ranked.status()["inferred"] == 56  # the answered ones; opening all automatic mail says nothing
    assert ranked.labels() == {}


def test_a_waiting_label_can_be_cleared_by_its_message_id(ranked, tmp_path):
    (file := tmp_path / "fresh.eml").write_bytes(mail("fresh").raw)
    ranked("label", "relevant", file)
    ranked("label", "clear", mail("fresh").id)
    assert ranked.labels() == {}


def test_a_file_is_read_as_a_source_would_read_it(ranked, maildir, tmp_path):
    lead, shop, journal = (next(maildir.root.glob(f"new/*.{who}")).read_bytes() for who in ("lead", "shop", "journal"))
    start = b"From desk@example.org Tue Nov 14 22:13:20 2023\n"
    (tmp_path / "tagged").write_bytes(start + lead + b"\n" + start + shop)
    (tmp_path / "1.emlx").write_bytes(b"%d\n%s<plist/>" % (len(journal), journal))
    assert "3 messages" in ranked("label", "relevant", tmp_path / "tagged", tmp_path / "1.emlx")
    assert "holds 2 messages" in ranked.fails("why", tmp_path / "tagged")
