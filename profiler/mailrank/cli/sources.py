"""add, sources, sync, remove and forget."""

import sys
from functools import partial
from typing import Annotated

import typer

import mailrank
from mailrank.api import Mailrank
from mailrank.api.records import Dialogue, MailrankError, OwnerFound, SourceStatus
from mailrank.cli.networks import print_refined
from mailrank.cli.opinions import print_doubts
from mailrank.cli.progress_bar import progress_bar
from mailrank.cli.rows import print_list
from mailrank.cli.terminal import counted, dim, moment, plain, say, tell

SourceName = Annotated[
    str, typer.Argument(metavar="SOURCE", help="An email address, a path, or imaps://user@host:port.")
]
FIRST_LOOK = 10


def add(
    source: SourceName,
    me: Annotated[list[str] | None, typer.Option(metavar="ADDRESS", help="Yours, or *@DOMAIN; may repeat.")] = None,
    skip: Annotated[list[str] | None, typer.Option(metavar="FOLDER", help="A folder to leave out; may repeat.")] = None,
    password_command: Annotated[str | None, typer.Option(metavar="CMD", help="Prints the IMAP password.")] = None,
    ca_file: Annotated[str | None, typer.Option(metavar="FILE", help="Trust this certificate authority.")] = None,
    oauth: Annotated[str | None, typer.Option(metavar="gmail|microsoft", help="Sign in with OAuth.")] = None,
    client_id: Annotated[str | None, typer.Option(metavar="ID", help="Your OAuth client id.")] = None,
) -> None:
    """Add an email account, a Maildir, an mbox or a folder of mail, and rank it."""

    dialogue = Dialogue(partial(typer.prompt, hide_input=True, err=True) if sys.stdin.isatty() else None, tell)
    with mailrank.open() as mail:
        with progress_bar() as progress:
            added = mail.add(
                source,
                me=me or (),
                skip=skip,
                password_command=password_command,
                ca_file=ca_file,
                oauth=oauth,
                client_id=client_id,
                dialogue=dialogue,
                on_first_list=partial(_show_first_list, mail) if sys.stdout.isatty() else None,
                progress=progress,
            )
        say(f"Indexed {counted(added.synced.new, 'new message')} from {added.address}.")
        print_refined(added.refined)
        _say_owner(added.owner)
        for remark in added.remarks:
            tell(f"mailrank: {remark}")
        say()
        print_list(mail, FIRST_LOOK)
        print_doubts(mail.opinions())
        mail.update_search_index_soon()
    if added.synced.failure:
        raise added.synced.failure


def sources() -> None:
    """Show where your mail comes from."""
    with mailrank.open() as mail:
        print_sources(mail.sources())


def sync(
    accept_empty: Annotated[
        bool, typer.Option("--accept-empty", help="Believe a source that has lost all its mail.")
    ] = False,
) -> None:
    """Take in what has changed, and score new mail."""

    with mailrank.open() as mail, progress_bar() as progress:
        results = mail.sync(accept_empty=accept_empty, progress=progress)
        mail.update_search_index_soon()
    if not results:
        raise MailrankError("There is nothing to sync. Add your mail with `mailrank add ADDRESS|PATH`.")
    failures = [result.failure for result in results if result.failure]
    if len(failures) < len(results):
        new, changed, removed = map(sum, zip(*((one.new, one.changed, one.removed) for one in results), strict=True))
        say(f"{new:,} new, {changed:,} changed, {removed:,} gone.")
    for failure in failures:
        tell(f"mailrank: {failure}")
    raise typer.Exit(bool(failures))


def remove(source: SourceName) -> None:
    """Stop following a source. Its mail is not touched, and your labels stay."""

    with mailrank.open() as mail, progress_bar() as progress:
        removed = mail.remove(source, progress=progress)
        mail.update_search_index_soon()
    say(f"Removed {removed.address}, and {counted(removed.messages, 'message')} with it.")


def forget(
    what: Annotated[str, typer.Argument(metavar="SENDER|SOURCE", help="An address, or one of your sources.")],
) -> None:
    """Erase all that mailrank has stored of a sender or a source, labels included, and take in no more of it."""

    with mailrank.open() as mail, progress_bar() as progress:
        erased = mail.forget(what, progress=progress)
        mail.update_search_index_soon()
    say(f"Erased {counted(erased, 'message')} from mailrank, and undid any filing. No mail was deleted.")
    say(f"mailrank takes in no more mail from {what}.")


def print_sources(found: list[SourceStatus]) -> None:
    for source in found:
        synced = f"synced {moment(source.last_sync)}" if source.last_sync else "not yet synced"
        typer.echo(f"{plain(source.address)}\n  {dim(counted(source.copies, 'message') + ', ' + synced)}")
        if source.error:
            typer.secho(f"  {plain(source.error)}", fg="red")
    if not found:
        say("No sources. Add one with `mailrank add ADDRESS|PATH`.")


def _show_first_list(mail: Mailrank) -> None:
    say("A first look, while the rest is read. `mailrank list` works already.")
    print_list(mail, FIRST_LOOK)
    say()


def _say_owner(owner: OwnerFound) -> None:
    addresses, is_given, has_sent = owner
    if not has_sent:
        advice = "" if addresses else ", or at least --me ADDRESS"
        say(f"There is no Sent folder, so all this counts as received. Add one{advice}.")
    if addresses and not is_given:
        say(f"Going by your mail, you are {', '.join(addresses)}. --me corrects that.")
