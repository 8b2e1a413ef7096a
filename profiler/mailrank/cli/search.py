"""search."""

from itertools import groupby
from typing import Annotated

import typer
from msgspec.structs import replace

import mailrank
from mailrank.api.records import Order, SearchPage
from mailrank.cli.listing import PAGE, Limit, query_of
from mailrank.cli.progress_bar import progress_bar
from mailrank.cli.rows import row
from mailrank.cli.terminal import AsJson, columns, counted, dim, say, say_json


def search(
    words: Annotated[
        list[str],
        typer.Argument(help="Words, a phrase in quotes, OR, -word, and filters such as from:NAME or newer_than:7d."),
    ],
    as_json: AsJson = False,
    limit: Limit = PAGE,
    newest: Annotated[bool, typer.Option("--newest", help="Newest first, and only mail with all the words.")] = False,
    count: Annotated[bool, typer.Option("--count", help="Print only how many messages have all the words.")] = False,
) -> None:
    """Find mail. Among equal matches, what matters to you comes first."""
    query, order = query_of(words), Order.NEWEST if newest or count else Order.BEST
    with mailrank.open() as mail, progress_bar() as progress:
        page = mail.search_page(query, limit=0 if count else limit or None, order=order, progress=progress)
    if count:
        say(str(page.with_all_words))
    elif as_json:
        say_json([result.as_json() for result in page.results])
    elif page.results:
        _print_results(page)
    else:
        say("No mail matches.")


def _print_results(page: SearchPage) -> None:
    width, sections = columns(), []
    for is_partial, results in groupby(page.results, lambda result: page.all_words_first and not result.complete):
        lines = [typer.style("With only some of the words", bold=True)] if is_partial else []
        for result in results:
            item = replace(result.item, sender_name=result.correspondent, reason=result.excerpt)
            lines.append(row(item, width, is_own=result.own))
        sections.append("\n".join(lines))
    typer.echo("\n\n".join([*sections, dim(_summary(page))]))


def _summary(page: SearchPage) -> str:
    share = f", {page.with_all_words:,} with all the words" if page.with_all_words < page.total else ""
    return f"{counted(page.total, 'message')}{share}{'; `--limit 0` shows all' * page.has_more}."
