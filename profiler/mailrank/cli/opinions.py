"""What mailrank thinks of people, senders and kinds of mail, as text."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from mailrank.cli.terminal import columns, dim, fit, plain, say

if TYPE_CHECKING:
    from mailrank.api.records import Opinion, Opinions

_MARGIN = " " * 8
_RULES = {True: "always", False: "never"}
_ADVICE = "`mailrank rule always ADDRESS` or `mailrank rule never ADDRESS`"


def print_opinions(opinions: Opinions) -> None:
    _print_some("People to read first", opinions.people.important)
    _print_some("People who can wait", opinions.people.unimportant)
    _print_some("Automatic senders to read first", opinions.senders.important)
    _print_some("Automatic senders that can wait", opinions.senders.unimportant)
    _print_some("Kinds of mail", opinions.kinds)
    _print_some("It is least sure of these", opinions.doubts)
    if opinions.messages:
        _print_wrapped(f"To correct one: {_ADVICE}.")
        say()


def print_doubts(opinions: Opinions) -> None:
    """Name the senders that it is least sure of, in a few lines."""
    if opinions.doubts:
        say()
        _print_wrapped(f"It is least sure of {', '.join(doubt.target for doubt in opinions.doubts)}.")
        _print_wrapped(f"Settle one with {_ADVICE}, or with a click under Insights on the page.")


def _print_some(title: str, opinions: Sequence[Opinion]) -> None:
    if not opinions:
        return
    typer.secho(title, bold=True)
    for opinion in opinions:
        standing = f"{opinion.probability:.0%}" if opinion.rule is None else _RULES[opinion.rule]
        name = opinion.target if opinion.name == opinion.target else f"{opinion.name}  {opinion.target}"
        say(f"{standing:>6}  {fit(name, columns() - len(_MARGIN)).rstrip()}")
        grounds = plain(f"{opinion.grounds}{': a starting guess' * opinion.is_guess}.")
        typer.echo(dim(textwrap.fill(grounds, columns(), initial_indent=_MARGIN, subsequent_indent=_MARGIN)))
    say()


def _print_wrapped(text: str) -> None:
    typer.echo(textwrap.fill(plain(text), columns(), break_on_hyphens=False))
