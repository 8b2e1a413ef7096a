"""label, labels, rule and rules."""

import sys
from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

import mailrank
from mailrank.api.records import MailrankError, Name
from mailrank.api.teaching import read_names
from mailrank.cli.terminal import counted, say


def label(
    word: Annotated[str | None, typer.Argument(metavar="relevant|nonrelevant|clear")] = None,
    messages: Annotated[
        list[str] | None, typer.Argument(metavar="ID...", help="Short ids, Message-IDs, files, or - for stdin.")
    ] = None,
    table: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="A CSV with the columns message_id and label.")
    ] = None,
) -> None:
    """Say whether messages matter to you."""
    if table and not word:
        _import(table)
    elif word and messages and not table:
        _give(word, messages)
    else:
        raise MailrankError("Give a label and ids, as in `mailrank label relevant ID`, or only --from FILE.")


def _give(word: str, messages: list[str]) -> None:
    names: list[str | Name] = []
    for text in messages:
        found = read_names(text)
        names += found if found else [text]
    with mailrank.open() as mail:
        result = mail.label(word, names, channel="command")
    if word.lower() != "clear":
        _report(f"Labelled {counted(result.found, 'message')} {word.lower()}.", result.waiting)
    elif not result.found:
        say("No label waits for that mail now.")
    elif cleared := sum(before != "clear" for before in result.before.values()):
        say(f"Cleared {counted(cleared, 'label')}.")
    else:
        say("There was no label to clear.")


def labels() -> None:
    """Write every label as CSV. `label --from` reads it back."""

    with mailrank.open() as mail:
        mail.export_labels(sys.stdout)


def rule(
    word: Annotated[str, typer.Argument(metavar="always|never|clear")],
    target: Annotated[list[str], typer.Argument(help="Addresses or domains, or list:ID, subject:TEXT or kind:NAME.")],
) -> None:
    """Always put some mail first, or always last."""
    with mailrank.open() as mail:
        done = mail.rule(word, " ".join(target))
    if not done.description:
        say(f"Cleared the rule for {done.target}.")
        return
    say(f"Set {done.description}. It meets {counted(done.unread, 'unread message')} now.")
    for unmet in done.unmet:
        say(f"None of your mail, read or unread, meets {unmet}. If it is mistyped: mailrank rule clear {quote(unmet)}")
    if done.passed_over:
        say(f"It passes over {counted(done.passed_over, 'message')} of doubtful origin. Each one's row says why.")


def rules() -> None:
    """Show your rules."""
    with mailrank.open() as mail:
        found = mail.rules()
    for target, always in found.items():
        say(f"{'always' if always else 'never':8}{target}")
    if not found:
        say("No rules. Set one with `mailrank rule always ADDRESS`.")


def _import(path: Path) -> None:

    with open(sys.stdin.fileno() if str(path) == "-" else path, "rb") as file, mailrank.open() as mail:
        result = mail.import_labels(file, title=str(path))
    _report(f"Imported {counted(result.found, 'label')}.", result.waiting)


def _report(done: str, waiting: int) -> None:
    say(f"{done} {waiting:,} waiting for mail not yet seen." if waiting else done)
