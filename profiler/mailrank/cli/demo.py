"""demo: the whole story on generated mail."""

import signal
import tempfile
import textwrap
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from mailrank.api import Mailrank
from mailrank.cli.inbox import print_explanation
from mailrank.cli.page import open_browser
from mailrank.cli.rows import print_list, print_rows
from mailrank.cli.terminal import columns, say, tell
from mailrank.runtime.process import SIGNAL_SECONDS

SHOWN = 12


def demo(web: Annotated[bool, typer.Option("--web", help="Show it in your browser.")] = False) -> None:
    """See it work on a generated mailbox. Your own mail and profile are left alone."""
    from mailrank.demo.story import open_demo

    with tempfile.TemporaryDirectory(prefix="mailrank-demo-") as folder, open_demo(Path(folder)) as mail:
        (_serve if web else _tell_story)(mail)


def _serve(mail: Mailrank) -> None:
    from mailrank.web.invitation import invite
    from mailrank.web.server import serving

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the generated mail is removed then too
    with suppress(KeyboardInterrupt), serving(mail):
        tell("Serving generated mail until you press Ctrl-C. If no browser opens, this address signs one in:")
        say(invite(mail.home))
        open_browser(mail.home)
        while True:
            time.sleep(SIGNAL_SECONDS)


def _tell_story(mail: Mailrank) -> None:
    from mailrank.demo.story import opinions

    _step("1. Generated mail, ranked with no labels: by its kind, and by what its owner answers and opens.")
    print_list(mail, SHOWN)
    before = {item.id: place for place, item in enumerate(mail.list())}

    wanted, unwanted = opinions(mail)
    _step("2. The owner wants more of one newsletter, and labels three issues relevant,")
    print_rows(wanted)
    _step("   and three requests for meetings nonrelevant.")
    print_rows(unwanted)
    mail.label("relevant", [item.id for item in wanted], channel="demo")
    mail.label("nonrelevant", [item.id for item in unwanted], channel="demo")

    mail.refine()
    after = mail.list()
    moves = {item.id: before[item.id] - place for place, item in enumerate(after)}
    _step("3. After `mailrank refine`, unread mail like them has moved too.")
    print_list(mail, SHOWN, {id: f"{'↑' if move > 0 else '↓'}{abs(move)}" for id, move in moves.items() if move})

    risen = max(moves, key=moves.__getitem__)
    _step(f"4. `mailrank why {risen}` gives the evidence.")
    explanation = mail.why(risen)
    print_explanation(explanation)
    _step("Now try your own: `mailrank add you@example.org`, or `mailrank add ~/Maildir`.")


def _step(text: str) -> None:
    say()
    typer.secho(textwrap.fill(text, columns()), bold=True)
    say()
