"""show and why."""

import sys
import textwrap
from collections.abc import Sequence
from itertools import islice
from typing import Annotated

import typer

import mailrank
from mailrank.api.records import Explanation, Reading
from mailrank.cli.progress_bar import rebuilt
from mailrank.cli.terminal import AsJson, MessageName, columns, dim, fit, moment, paragraphs, plain, say, say_json

_BAR = 10  # columns for the strongest part
_CUT_NOTE = "This message is large, and only its start is stored and searched. `show --whole` fetches all of it."


def show(
    message: MessageName,
    whole: Annotated[bool, typer.Option("--whole", help="Fetch all of a large message from its source.")] = False,
) -> None:
    """Print a message's text. It stays unread."""

    with mailrank.open() as mail:
        name = mail.identify(message)
        reading, fetched = mail.show(name), mail.fetch(name) if whole else None
    if fetched and fetched.from_source:
        _print_headers(reading, [file.name for file in fetched.attachments])
        _print_text(fetched.text)
    else:
        print_reading(reading)
    for note in fetched.notes if fetched else [_CUT_NOTE] * reading.message.body.cut:
        typer.echo(dim(f"\n[{plain(note)}]"))


def why(
    message: MessageName,
    as_json: AsJson = False,
    everything: Annotated[bool, typer.Option("--all", help="Show every part of the score, in log-odds.")] = False,
) -> None:
    """Show the evidence for a message's score."""

    with mailrank.open() as mail:
        explanation = rebuilt(mail).why(mail.identify(message))
    if as_json:
        say_json(explanation.as_json())
    else:
        print_explanation(explanation, with_parts=everything)


def print_reading(reading: Reading, lines: int | None = None) -> None:
    """Print a stored message, or so many lines of it."""
    _print_headers(reading, reading.message.body.attachments, briefly=bool(lines))
    if lines:
        from rich.cells import chop_cells  # textwrap counts characters, and some are two columns wide

        text = reading.message.body.text
        wrapped = (part for line in text.split("\n") for part in textwrap.wrap(line, columns()))
        wrapped = (piece for part in wrapped for piece in chop_cells(part, columns()))
        typer.echo("\n" + paragraphs("\n".join(islice(wrapped, lines))))
    else:
        _print_text(reading.message.body.text)


def _print_headers(reading: Reading, files: Sequence[str], *, briefly: bool = False) -> None:
    envelope = reading.message.envelope
    fields = {
        "From": f"{envelope.sender_name} <{envelope.sender}>".strip() if envelope.sender else envelope.sender_name,
        "Author": f"{envelope.author_name} <{envelope.author_address}>" if envelope.author_address else "",
        "Reply-To": ", ".join(envelope.reply_to) if envelope.reply_to != (envelope.sender,) else "",
        "To": ", ".join(envelope.to),
        "Cc": ", ".join(envelope.cc),
        "List": envelope.list_id,
        "Date": moment(reading.item.date) if reading.item.date else "",
        "Subject": envelope.subject,
        "Files": ", ".join(files),
        "Folder": ", ".join(reading.folders),
    }
    width = max(len(name) for name, value in fields.items() if value or name == "Subject") + 2
    for name, value in fields.items():
        if value:
            shown = fit(value, columns() - width).rstrip() if briefly else plain(value)
            typer.echo(dim(f"{name}:".ljust(width)) + shown)


def _print_text(text: str) -> None:
    """On a terminal, break long lines between words, and repeat the marks of a quotation. A pipe gets them whole."""
    lines = paragraphs(text).split("\n")
    if sys.stdout.isatty():
        lines = [line if len(line) <= columns() else _wrapped(line) for line in lines]
    typer.echo("\n" + "\n".join(lines))


def _wrapped(line: str) -> str:
    margin = line[: len(line) - len(line.lstrip("> "))][:20]
    return textwrap.fill(line, columns(), subsequent_indent=margin, break_long_words=False, break_on_hyphens=False)


def print_explanation(explanation: Explanation, *, with_parts: bool = False) -> None:
    item = explanation.item
    title = f"{item.sender_name or item.sender}: {item.subject or '(no subject)'}"
    typer.secho(fit(title, columns()).rstrip(), bold=True)
    if explanation.overruled_by:
        say(
            f"{item.probability:.0%}: {explanation.overruled_by}. The network alone says {explanation.probability:.0%}."
        )
    else:
        say(f"{item.band.heading}: {explanation.probability:.0%} likely to be relevant. Its kind is {item.kind}.")
    if doubt := explanation.passed_over:
        typer.echo(textwrap.fill(plain(f"{doubt[0].upper()}{doubt[1:]}. If genuine, label it relevant."), columns()))
    say()
    for sentence in explanation.sentences[bool(explanation.overruled_by) :]:
        typer.echo(textwrap.fill(plain(sentence), columns()))
    if with_parts:
        say()
        _print_parts(explanation)
    notes = [f"{moment(time)}: labelled {word} by {channel}." for word, channel, time in explanation.labels]
    if explanation.behaviour:
        notes.append(f"From what you did, it counts as {explanation.behaviour}.")
    if not with_parts:
        notes.append(f"`mailrank why {item.id} --all` shows the exact parts.")
    if notes:
        typer.echo("\n" + dim("\n".join(notes)))


def _print_parts(explanation: Explanation) -> None:
    parts = explanation.parts
    strongest = max(abs(part.weight) for part in parts) or 1
    for reason, weight in parts:
        bar = typer.style(
            ("▇" * round(_BAR * abs(weight) / strongest)).ljust(_BAR), fg="green" if weight > 0 else "red"
        )
        lines = textwrap.wrap(plain(reason), columns() - _BAR - 10)
        typer.echo(f"{weight:+z7.2f} {bar}  " + f"\n{'':{_BAR + 10}}".join(lines))
    typer.echo(f"{explanation.log_odds:+7.2f} {'':{_BAR}}  " + dim("in all, as log-odds"))
