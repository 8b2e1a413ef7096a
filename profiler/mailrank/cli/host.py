"""host: many people's mailboxes, on several machines."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mailrank.api.records import MailrankError
from mailrank.cli.progress_bar import progress_bar
from mailrank.cli.terminal import AsJson, dim, moment, plain, say, say_json

if TYPE_CHECKING:
    from mailrank.api.hosting import Host, MailboxStatus

host = typer.Typer(help="Serve many people's mailboxes, on several machines.")

Database = Annotated[
    str,
    typer.Option(
        "--database", envvar="MAILRANK_HOST_DATABASE", metavar="URL", show_default=False, help="The host's PostgreSQL."
    ),
]
_MAILBOX = typer.Argument(metavar="MAILBOX", help="A user's name, or imaps://user@host:port.")
Mailbox = Annotated[str, _MAILBOX]
AnyMailbox = Annotated[str | None, _MAILBOX]


@host.command()
def add(
    mailbox: AnyMailbox = None,
    listed: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="A list, one mailbox a line; - for stdin.")
    ] = None,
    server: Annotated[str | None, typer.Option(metavar="URL", help="imaps://host:port, for bare names.")] = None,
    master_user: Annotated[str, typer.Option(metavar="NAME", help="Signs in on each user's behalf.")] = "",
    password_command: Annotated[str, typer.Option(metavar="CMD", help="Prints $MAILRANK_USER's password.")] = "",
    ca_file: Annotated[str, typer.Option(metavar="FILE", help="Trust this certificate authority.")] = "",
    me: Annotated[list[str] | None, typer.Option(metavar="ADDRESS", help="The owner's; may repeat.")] = None,
    skip: Annotated[list[str] | None, typer.Option(metavar="FOLDER", help="A folder to leave out; may repeat.")] = None,
    database: Database = "",
) -> None:
    """Register a mailbox or a list of them, or change how they are reached."""
    if (mailbox is None) == (listed is None):
        raise MailrankError("Give either one mailbox, or a list of them with --from FILE.")
    if me and listed:
        raise MailrankError("--me is for one mailbox. In a list, write each owner's addresses on their line.")
    with _open(database) as opened:
        from mailrank.api.hosting import LIST_BYTES, Registration, read_list, registration_for

        options = Registration(
            "", skip=tuple(skip or ()), password_command=password_command, ca_file=ca_file, master_user=master_user
        )
        if listed is None:
            registrations = [registration_for(mailbox or "", me or (), server, options)]
        else:
            with sys.stdin.buffer if str(listed) == "-" else listed.open("rb") as file:
                registrations = read_list(file.read(LIST_BYTES + 1), str(listed), server, options)
        opened.add(registrations)
        shared = opened.settings()
    what = registrations[0].address if len(registrations) == 1 else f"{len(registrations):,} mailboxes"
    say(f"Registered {what}. `mailrank host work` takes in the mail.")
    if not (shared.copy_to_top or shared.set_keyword or shared.move_to_later):
        say("Users see results once an action is on, as after `mailrank host set copy_to_top true`.")


@host.command()
def work(database: Database = "") -> None:
    """Sync, refine and apply, until stopped. Run any number, on any machines."""
    with _open(database) as opened:
        from mailrank.cli.logs import log_to_stderr
        from mailrank.host.worker import work

        log_to_stderr()
        work(opened)


@host.command()
def status(mailbox: AnyMailbox = None, as_json: AsJson = False, database: Database = "") -> None:
    """Show each mailbox's lag and last error."""
    with _open(database) as opened:
        found = opened.status(mailbox)
    if as_json:
        say_json([one._asdict() for one in found])
    elif found:
        _print_status(found)
    else:
        say("No mailboxes. Register one with `mailrank host add`.")


@host.command()
def settings(mailbox: AnyMailbox = None, database: Database = "") -> None:
    """Show the settings that mailboxes share, or those in force for one."""
    with _open(database) as opened:
        from mailrank.api.hosting import SETTINGS

        found = opened.settings(None if mailbox is None else opened.find(mailbox))
    for name in SETTINGS:
        say(f"{name} = {json.dumps(getattr(found, name))}")


@host.command("set")
def set_(
    name: Annotated[str, typer.Argument(help="As `host settings` shows it.")],
    value: Annotated[str, typer.Argument(help="The word `default` takes the value away.")],
    mailbox: Annotated[str | None, typer.Option("--mailbox", metavar="MAILBOX", help="For this one only.")] = None,
    database: Database = "",
) -> None:
    """Change a setting for every mailbox, or for one."""
    with _open(database) as opened:
        opened.set(name, None if value == "default" else value, mailbox=mailbox)
    say(f"Set {name}.")


@host.command()
def retry(
    mailbox: Mailbox,
    accept_empty: Annotated[
        bool, typer.Option("--accept-empty", help="Believe that it has lost all its mail.")
    ] = False,
    database: Database = "",
) -> None:
    """Have a mailbox checked now, as after mending the cause of its failure."""
    with _open(database) as opened:
        opened.retry(mailbox, accept_empty=accept_empty)
    say("A worker will check it within seconds. `mailrank host status` shows the result.")


@host.command()
def undo(mailbox: Mailbox, database: Database = "") -> None:
    """Reverse every change that stands in one mailbox. They are not made again."""
    with _open(database) as opened, progress_bar() as progress:
        undone = opened.undo(mailbox, progress=progress)
    say(undone.summary() if undone.done else "Nothing was undone.")
    if undone.failures:
        raise undone.failures[0]


@host.command()
def remove(mailbox: Mailbox, database: Database = "") -> None:
    """Erase all that is stored of a mailbox, labels included. Its mail is not touched."""
    with _open(database) as opened:
        say(f"Erased {opened.remove(mailbox)} from mailrank. The mailbox itself is unchanged.")


def _open(database: str) -> "Host":
    if not find_spec("procrastinate"):
        raise MailrankError("This needs the host extra. In mailrank's folder, run `pipx install --force '.[host]'`.")
    if not database:
        raise MailrankError("Name the host's PostgreSQL database with --database URL, or in MAILRANK_HOST_DATABASE.")
    from mailrank.api.hosting import Host

    return Host(database)


def _print_status(found: "list[MailboxStatus]") -> None:
    """The mailboxes that need attention come last, beside the prompt."""
    typer.echo(dim(f"{'STATE':10}{'LAG':>8}  MAILBOX"))
    for one in sorted(found, key=lambda one: (bool(one.failures), one.lag)):
        say(f"{one.state:10}{_duration(one.lag):>8}  {one.mailbox}")
        if one.error and one.error_time:
            line = plain(f"{'':20}{moment(one.error_time)} {one.error}")
            typer.echo(typer.style(line, fg="red") if one.failures else dim(line))
    failing = sum(bool(one.failures) for one in found)
    say(f"{failing:,} of {len(found):,} failing. The longest lag is {_duration(max(one.lag for one in found))}.")


def _duration(seconds: int) -> str:
    if seconds < 300:
        return f"{seconds} s"
    return f"{seconds // 60} min" if seconds < 3 * 3600 else f"{seconds // 3600:,} h"
