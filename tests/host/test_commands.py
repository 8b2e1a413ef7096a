import os
import subprocess
import sys

import pytest

from mailrank.api.hosting import Registration, read_list
from mailrank.api.records import MailrankError
from tests.host.rig import MASTER

SERVER = "imaps://mail.example.org"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_is_read_as_a_spreadsheet_or_an_editor_saves_it(rig, tmp_path, encoding):
    text = (
        '# staff\r\n"ann","ann@example.org"\r\n\r\n  zoë@example.org \r\nimap://bo@other.example\r\nann;ann@example.org'
    )
    (tmp_path / "list").write_text(text, encoding, newline="")
    assert "3 mailboxes" in rig.command("host", "add", "--from", tmp_path / "list", "--server", "mail.example.org")
    assert [(one.mailbox, one.state) for one in rig.host.status()] == [
        ("imaps://ann@mail.example.org:993", "importing"),
        ("imaps://zo%C3%AB@example.org@mail.example.org:993", "importing"),
        ("imap://bo@other.example:143", "importing"),
    ]
    assert rig.host.find("zoë@example.org").registration.get("me") is None
    assert rig.host.find("ann").registration["me"] == ["ann@example.org"]


def test_a_list_with_a_bad_line_registers_nothing_and_shows_no_password(rig, tmp_path):
    for line in ("bo,hunter2", "bo:{PLAIN}hunter2", "imaps://bo:hunter2@mail.example.org"):
        (tmp_path / "list").write_text(f"ann\n{line}\n")
        said = rig.command.fails("host", "add", "--from", tmp_path / "list", "--server", SERVER)
        assert "line 2" in said and "hunter2" not in said
    assert rig.status() == {}


def names_in(text):
    return [one.username for one in read_list(text.encode(), "list", SERVER, Registration(""))]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("E-Mail\nann@example.org\n", ["ann@example.org"]),
        ("\nUser name;Email addresses\nann;ann@example.org\nbo\n", ["ann", "bo"]),
        ("root\nann@example.org\n", ["root", "ann@example.org"]),
        ("mail,mail@example.org\nuser\n", ["mail", "user"]),
        ("sep=;\nemail\nann@example.org\n", ["ann@example.org"]),
    ],
)
def test_a_header_row_is_no_mailbox_and_a_user_is_no_header(text, names):
    assert names_in(text) == names


@pytest.mark.parametrize("text", ["email\n", "user\nann\n", "Staff\nann@example.org\n", "ann hunter2\nbo\n"])
def test_a_first_line_that_may_be_a_title_is_named_and_not_repeated(text):
    with pytest.raises(MailrankError, match="line 1: This may be a title") as refusal:
        names_in(text)
    assert "hunter2" not in str(refusal.value)


def test_one_mailbox_is_not_registered_under_two_spellings(rig, tmp_path):
    rig.command("host", "add", "imaps://ann@mail.example.org")
    (tmp_path / "list").write_text("bo@example.org\nBo@Example.org\n")
    for arguments in (["Ann"], ["imap://ann@mail.example.org"], ["--from", tmp_path / "list"]):
        assert "the same mailbox" in rig.command.fails("host", "add", *arguments, "--server", "mail.example.org")
    rig.command("host", "add", "imaps://ann@mail.example.org:10993")
    assert len(rig.host.status()) == 2


def test_mistakes_are_named(rig):
    fails = rig.command.fails
    assert "--server" in fails("host", "add", "ann")
    assert "Only IMAP" in fails("host", "add", "file://ann@localhost")
    assert "no mailbox ann" in fails("host", "remove", "ann")
    assert "no setting notify_command" in fails("host", "set", "notify_command", "true")
    assert "between 0 and 1" in fails("host", "set", "threshold", "3")
    assert "hunter2" not in fails("host", "status", "--database", "postgresql://ann:hunter2@127.0.0.1/mail")
    for server in (SERVER, "imaps://other.example"):
        rig.command("host", "add", "ann", "--server", server, "--master-user", MASTER)
    assert "several mailboxes" in fails("host", "remove", "ann")
    del rig.command.env["MAILRANK_HOST_DATABASE"]
    assert "--database" in fails("host", "status")


def test_a_mailbox_has_the_shared_settings_except_for_its_own(rig):
    rig.register(["ann", "bo"])
    rig.command("host", "set", "copy-to-top", "true")
    rig.command("host", "set", "copy_to_top", "false", "--mailbox", "bo")
    rig.register(["bo"])
    assert "copy_to_top = true" in rig.command("host", "settings", "ann")
    assert "copy_to_top = false" in rig.command("host", "settings", "bo")
    rig.command("host", "set", "copy_to_top", "default", "--mailbox", "bo")
    assert "copy_to_top = true" in rig.command("host", "settings", "bo")


def test_other_commands_load_nothing_of_the_host(mailrank):
    program = "import sys; from mailrank.cli.app import run; run(['--help']); run(['list']); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | mailrank.env, capture_output=True, text=True
    )
    assert "mailrank.cli.host" in loaded.stdout.split()
    assert not {"procrastinate", "psycopg", "mailrank.host", "mailrank.api.hosting"} & set(loaded.stdout.split())
