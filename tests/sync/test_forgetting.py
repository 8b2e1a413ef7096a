import re

import psycopg
import pytest
import zstandard

from mailrank import open as open_profile
from mailrank.mail.terms import Field
from mailrank.state.profile import Profile
from mailrank.state.vectors import all_blocks
from mailrank_storage.schema import metadata
from tests.mail import ME, Maildir, mail, office
from tests.model.generated import term_of
from tests.postgres import postgres

CLINIC = "results@clinic.example"
SECRET = mail("secret", 1400, sender=f"The Clinic <{CLINIC}>", subject="Zygomatic scan", text="Quixotic findings.")
REPLY = mail(
    "thanks", 1401, sender=ME, to=CLINIC, subject="Thanks", text=f"Thanks to {CLINIC.title()}.\n> Quixotic findings."
)


def remains(home):
    """Every byte of the profile, and whatever in it can be decompressed."""
    data = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    found = [data]
    for frame in re.finditer(re.escape(zstandard.FRAME_HEADER), data):
        try:
            found.append(zstandard.ZstdDecompressor().decompressobj().decompress(data[frame.start() :][:16_000]))
        except zstandard.ZstdError:
            continue
    return b"".join(found).lower()


def has_term(home, field, word):
    with Profile(home) as profile, profile.store.read() as transaction:
        return any(term_of(field, word) in block.terms for _, block in all_blocks(transaction))


def test_a_forgotten_sender_is_in_no_byte_of_the_profile_and_stays_out(ranked, maildir):
    maildir.put(SECRET)
    maildir.put(REPLY, "S", "Sent")
    maildir.put(mail("aside", 1401, In_Reply_To=SECRET.id, text="> Quixotic findings."), "S")
    ranked("sync")
    ranked("label", "relevant", SECRET.id)
    ranked("rule", "always", CLINIC)
    ranked("refine")
    (ranked.home / "mailrank.db.backup-0000").write_bytes((ranked.home / "mailrank.db").read_bytes())
    traces = [CLINIC.encode(), b"zygomatic", b"quixotic"]
    assert all(trace in remains(ranked.home) for trace in traces)

    with Profile(ranked.home):  # as the service does, it keeps the log from being removed on closing
        said = ranked("forget", CLINIC.upper())
        assert "Erased 1 message" in said and "takes in no more mail from" in said
        maildir.move(SECRET, "", "Projects")
        maildir.put(mail("again", 1402, sender=CLINIC, subject="Zygomatic again"))
        maildir.put(mail("copied", 1403, Cc=CLINIC))
        ranked("sync")
        assert [trace for trace in traces if trace in remains(ranked.home)] == []
    assert not has_term(ranked.home, Field.QUOTE, "quixotic")
    assert (len(ranked.ids()), ranked.labels()) == (4, {})
    assert ranked("models").count("in use") == len(re.findall(r"(?m)^ +\d+  \d{4}-", ranked("models"))) == 1


@pytest.mark.parametrize("before", ["nothing", "deleted", "cleared", "removed"])
def test_a_forgotten_source_takes_its_labelled_mail_with_it(ranked, tmp_path, before):
    private = Maildir(tmp_path / "private")
    file = private.put(SECRET)
    ranked("add", private.root)
    ranked("label", "relevant", SECRET.id)
    if before == "cleared":
        ranked("label", "clear", SECRET.id)
    if before in ("deleted", "cleared"):
        file.unlink()
        ranked("sync")
    if before == "removed":
        ranked("remove", private.root)
    assert f"Erased {int(before != 'cleared')} message" in ranked("forget", private.root)
    ranked("sync")
    assert not any(trace in remains(ranked.home) for trace in (b"zygomatic", b"quixotic", b"secret@", b"/private"))
    assert len(ranked.ids()) == 3


def test_a_mistyped_source_erases_nothing(ranked):
    assert "neither" in ranked.fails("forget", "/no/such/Maildir")
    assert len(ranked.ids()) == 3


def test_the_owner_cannot_be_forgotten_by_a_slip(ranked):
    assert "your own address" in ranked.fails("forget", ME)


def with_parts(name, *parts):
    text = "".join(f"--b\n{part}\n" for part in parts) + "--b--"
    return mail(name, 1401, text=text, Content_Type="multipart/mixed; boundary=b")


TRACES = [
    with_parts("named", "\nSee it.", f'Content-Disposition: attachment; filename="letter_{CLINIC}.pdf"\n\nxx'),
    with_parts("forwarded", "\nFYI", f"Content-Type: message/rfc822\n\n{SECRET.raw.decode()}"),
    mail("linked", 1401, text=f"See https://a.example/?who={CLINIC} and https://a.example/results%40clinic.example"),
    mail("answers", 1401, Reply_To=CLINIC, Cc="results+lab@clinic.example"),
    mail("quotes", 1402, In_Reply_To=SECRET.id, text="Agreed.\n> Quixotic findings."),
]


@pytest.mark.parametrize("is_stored", [True, False])
def test_no_trace_is_left_in_other_mail_whether_it_comes_before_or_after(ranked, maildir, is_stored):
    if not is_stored:
        ranked("forget", CLINIC)
    for message in (SECRET, *TRACES):
        maildir.put(message)
    maildir.put(mail("namesake", 1403, text="Write to my.results@clinic.example.org."))
    ranked("sync")
    if is_stored:
        ranked("forget", CLINIC)
    left = remains(ranked.home).replace(b"my.results@clinic.example.org", b"")
    assert [trace for trace in (b"results@clinic", b"results%40", b"results+lab", b"quixotic") if trace in left] == []
    assert "my.results@clinic.example.org" in ranked("show", "<namesake@example.org>")
    assert len(ranked.ids()) == 4 + len(TRACES)


def test_a_reply_in_another_folder_loses_what_it_quotes_of_later_mail(ranked, maildir):
    ranked("forget", CLINIC)
    maildir.put(SECRET, "", "Lists")
    maildir.put(reply := TRACES[-1])
    ranked("sync")
    assert "Quixotic" not in ranked("show", reply.id)


def test_the_records_of_deleted_mail_are_forgotten_too(ranked, maildir):
    paths = [maildir.put(SECRET), maildir.put(REPLY, "S", "Sent")]
    ranked("sync")
    for path in paths:
        path.unlink()
    ranked("sync")
    assert b"zygomatic" in remains(ranked.home)
    ranked("forget", CLINIC)
    assert not any(trace in remains(ranked.home) for trace in (b"zygomatic", CLINIC.encode()))
    assert term_of(Field.QUOTE, "quixotic").to_bytes(8, "little") not in (ranked.home / "mailrank.db").read_bytes()


@pytest.fixture
def filed(ranked, maildir):
    """The shop's and the journal's mail is in Later, and the lead's has a copy in Top. It gives the filed mail."""
    ranked("rule", "always", "lead.example")
    for sender in ("shop", "journal"):
        ranked("rule", "never", f"{sender}.example")
    for setting in ("copy_to_top", "move_to_later"):
        ranked("set", setting, "true")
    ranked("apply")

    def senders():
        return sorted(re.search(r"From: (\w+)", path.read_text())[1] for path in maildir.root.glob(".Mailrank.*/*/*"))

    assert senders() == ["journal", "lead", "shop"]
    return senders


def test_forgetting_first_puts_back_what_was_filed(ranked, maildir, filed):
    ranked("forget", "shop@shop.example")
    assert filed() == ["journal", "lead"]
    ranked("forget", maildir.root)
    assert (filed(), len(list(maildir.root.glob("new/*")))) == ([], 3)


def test_nothing_is_forgotten_while_filed_mail_cannot_be_put_back(ranked, maildir, filed, tmp_path):
    maildir.root.rename(tmp_path / "away")
    assert "Nothing was erased" in ranked.fails("forget", maildir.root)
    assert len(ranked.ids()) == 3
    ranked("remove", maildir.root)
    ranked("forget", maildir.root)
    assert ranked.status()["messages"] == 0


def test_forgetting_on_postgresql_locks_no_reader_out_while_it_learns(mailrank, maildir):
    def read_meanwhile(step, *_):
        if step == "Ranking":
            with psycopg.connect(database, options="-c lock_timeout=5s") as reader:
                counts.extend(reader.execute(f"SELECT count(*) FROM {table}").fetchone() for table in metadata.tables)

    counts = []
    office(maildir)
    with postgres() as new_database:
        mailrank("set", "database", database := new_database())
        mailrank("add", maildir.root)
        with open_profile(mailrank.home) as opened:
            opened.forget("shop@shop.example", progress=read_meanwhile)
        assert len(counts) == len(metadata.tables)
        assert len(mailrank.ids()) == 2
