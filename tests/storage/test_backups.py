"""`backup` and `restore`, on both kinds of database."""

import lzma

import pytest

import mailrank as package
from tests.mail import Mailrank, fingerprint, mail, office
from tests.profiles.make import HERE

LEAD, SHOP = "<lead@example.org>", "<shop@example.org>"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "mailrank.backup"


def test_a_backup_taken_beside_another_process_restores_everything(mailrank, maildir, database, file, tmp_path):
    office(maildir, weeks=1)
    if isinstance(database, str):
        assert "No data moves" in mailrank("set", "database", database)
    mailrank("add", maildir.root)
    mailrank("set", "threshold", "0.9")
    with package.open(mailrank.home) as service:
        service.label("relevant", SHOP)
        mailrank("rule", "never", "journal.example")
        assert "1 label" in mailrank("backup", file)
        before = mailrank.listed(), mailrank("labels"), mailrank("rules")
        service.label("nonrelevant", [SHOP, LEAD])
        mailrank("set", "threshold", "0.2")
        maildir.put(new := mail("new", 200))
        service.sync()
        for profile in (mailrank, elsewhere := Mailrank(tmp_path / "elsewhere")):
            profile("restore", file)
            assert (profile.listed(), profile("labels"), profile("rules")) == before
        service.sync()
        service.label("relevant", new.id)
        service.refine()
    assert mailrank.labels() == {SHOP: "relevant", new.id: "relevant"}
    assert "About new" in mailrank("search", "new")
    assert elsewhere.labels() == {SHOP: "relevant"}
    assert file.stat().st_mode & 0o777 == 0o600
    assert list(tmp_path.glob("mailrank.backup*")) == [file]


def test_restoring_can_be_reversed(ranked, file):
    ranked("backup", file)
    ranked("label", "relevant", SHOP)
    previous = ranked("restore", file).split()[-1].rstrip(".")
    assert ranked.labels() == {}
    ranked("restore", previous)
    assert ranked.labels() == {SHOP: "relevant"}


def test_changes_made_since_the_backup_can_still_be_undone(ranked, maildir, file):
    ranked("backup", file)
    ranked("rule", "always", "lead.example")
    ranked("set", "copy_to_top", "true")
    ranked("apply")
    assert list(maildir.root.glob(".Mailrank.Top/*/*"))
    ranked("restore", file)
    ranked("undo", "--all")
    assert not list(maildir.root.glob(".Mailrank.Top/*/*"))


def test_a_damaged_database_is_restored(ranked, file):
    ranked("label", "relevant", SHOP)
    ranked("backup", file)
    (ranked.home / "mailrank.db").write_bytes(b"noise" * 999)
    assert "mailrank restore" in ranked.fails("list")
    ranked("restore", file)
    assert ranked.labels() == {SHOP: "relevant"}


def test_a_database_of_an_earlier_format_is_restored_and_left_as_it_was(mailrank, file):
    file.write_bytes(data := lzma.decompress((HERE / "0001.db.xz").read_bytes()))
    assert "59 messages and 3 labels" in mailrank("restore", file)
    assert (len(mailrank.ids()), file.read_bytes()) == (3, data)


@pytest.mark.parametrize("damage", [lambda _: b"", lambda _: b"notes", lambda data: data[: len(data) // 2]])
def test_what_is_no_whole_backup_changes_nothing(ranked, file, damage):
    ranked("backup", file)
    file.write_bytes(damage(file.read_bytes()))
    assert "Nothing was changed" in ranked.fails("restore", file)
    assert len(ranked.ids()) == 3


def test_only_a_backup_is_overwritten(ranked, maildir, file):
    ranked("backup", file)
    ranked("backup", file)
    before = fingerprint(maildir.root)
    for other in (ranked.home / "mailrank.db", maildir.root, next(maildir.root.glob("new/*"))):
        assert "is not a backup" in ranked.fails("backup", other)
    assert (len(ranked.ids()), fingerprint(maildir.root)) == (3, before)
