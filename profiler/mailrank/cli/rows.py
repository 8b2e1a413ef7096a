"""Messages as rows of a list."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import typer

from mailrank.api import Mailrank
from mailrank.api.records import Band, Kind
from mailrank.cli.terminal import briefly, columns, counted, dim, fit, say

if TYPE_CHECKING:
    from mailrank.api.records import Item, Thread

_COLOURS = {Band.READ: "green", Band.UNSURE: "yellow", Band.LATER: "bright_black"}
_BEFORE_SENDER = len("abcdefgh 100%  ")
_AFTER_SUBJECT = len("  28 Feb")


def print_list(mail: Mailrank, limit: int | None, notes: Mapping[str, str] | None = None) -> None:
    """Print the top of the whole list."""
    print_items(mail.list(limit=limit), mail.bands(), notes=notes)


def print_items(
    items: Sequence[Item],
    counts: Mapping[Band, int],
    is_filtered: bool = False,
    *,
    notes: Mapping[str, str] | None = None,
    folded: int = 0,
) -> None:
    """Print rows under their bands, and say how many of the counted messages are neither shown nor folded.

    A note on a message, by its id, stands before the reason.
    """
    if not items:
        say("No unread mail matches." if is_filtered else "No unread mail.")
        return
    width, sections = columns(), []
    for band, members in groupby(items, lambda item: item.band):
        title = typer.style(band.heading, fg=_COLOURS[band], bold=True) + dim(f"  {counts.get(band, 0):,}")
        sections.append("\n".join([title, *(row(item, width, (notes or {}).get(item.id, "")) for item in members)]))
    if (more := sum(counts.values()) - len(items) - folded) > 0:
        command = "--limit 0" if is_filtered or folded else "mailrank list --limit 0"
        sections.append(dim(f"{counted(more, 'more message')}; `{command}` shows all."))
    typer.echo("\n\n".join(sections))


def print_threads(threads: Sequence[Thread], counts: Mapping[Band, int], is_filtered: bool) -> None:
    """Print each thread's most relevant message, with the number of its others."""
    others = {thread.item.id: len(thread.ids) - 1 for thread in threads}
    notes = {first: f"+{count:,} more" for first, count in others.items() if count}
    print_items([thread.item for thread in threads], counts, is_filtered, notes=notes, folded=sum(others.values()))


def print_rows(items: Sequence[Item]) -> None:
    width = columns()
    typer.echo("\n".join(row(item, width) for item in items))


def row(item: Item, width: int, note: str = "", *, is_own: bool = False) -> str:
    """Format a message in one or two lines. The user's own mail is not ranked, so it shows no probability."""
    sender_width = width // 4 - 2
    subject_width = width - _BEFORE_SENDER - sender_width - 2 - _AFTER_SUBJECT
    chance = dim(" you") if is_own else typer.style(f"{item.probability:4.0%}", fg=_COLOURS[item.band])
    sender = typer.style(fit(item.sender_name or item.sender or "(no sender)", sender_width), bold=True)
    subject = fit(item.subject or "(no subject)", subject_width)
    line = f"{dim(item.id)} {chance}  {sender}  {subject}  {dim(briefly(item.arrival).rjust(6))}"
    if not item.reason:
        return line
    # The margin has the note, or else the kind. Most mail from people needs no word for that.
    aside = note or ("" if is_own or item.kind is Kind.CONVERSATION else item.kind)
    margin = typer.style(aside.rjust(_BEFORE_SENDER - 2), fg="cyan")
    return f"{line}\n{margin}  {dim(fit(item.reason, width - _BEFORE_SENDER).rstrip())}"
