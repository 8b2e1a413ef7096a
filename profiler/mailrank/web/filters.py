"""Values as the templates show them. Each filter returns plain text, which the template then escapes."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from mailrank.api.records import URGENT_KINDS, URL, Band, Cue, Envelope, Reading, Span, passages, unsubscribe_link
from mailrank.runtime.wording import counted
from mailrank.web import icons

FOLDED_QUOTE_LINES = 8  # a shorter quotation is part of the conversation
THIS_WEEK_DAYS = 6


def briefly(seconds: int) -> str:
    then = datetime.fromtimestamp(seconds)
    days = (date.today() - then.date()).days
    if 0 <= days <= THIS_WEEK_DAYS:
        return then.strftime("%a %H:%M" if days else "%H:%M")
    return f"{then.day} {then:%b}" + f" {then.year}" * (then.year != date.today().year) if seconds else ""


def fully(seconds: int) -> str:
    then = datetime.fromtimestamp(seconds)
    return f"{then:%a} {then.day} {then:%b %Y, %H:%M}" if seconds else ""


class Stretch(NamedTuple):
    text: str
    is_link: bool
    spans: list[Span]  # the parts of it that are marked


def stretches(text: str, spans: Sequence[Span]) -> Iterator[Stretch]:
    """Cut a text at its web addresses, and give each stretch its share of the marked spans.

    >>> [tuple(stretch) for stretch in stretches("See https://roof.example.", [(0, 3), (12, 16)])]
    [('See ', False, [(0, 3)]), ('https://roof.example', True, [(8, 12)]), ('.', False, [])]
    """
    edges = [0, *(edge for found in URL.finditer(text) for edge in found.span()), len(text)]
    for number, (start, stop) in enumerate(pairwise(edges)):
        within = spans[bisect_right(spans, start, key=itemgetter(1)) : bisect_left(spans, stop, key=itemgetter(0))]
        shares = [(max(first, start) - start, min(last, stop) - start) for first, last in within]
        yield Stretch(text[start:stop], number % 2 == 1, shares)


def marked(text: str, spans: Iterable[tuple[int, int]]) -> Iterator[tuple[str, str]]:
    """The text in pairs: a stretch outside the spans, and the span that follows it."""
    done = 0
    for start, stop in spans:
        yield text[done:start], text[start:stop]
        done = stop
    yield text[done:], ""


def to_answer(conversation: Sequence[Reading], current: Reading) -> Envelope:
    """Choose the message that Reply answers: in unread mail, the thread's latest unread one."""
    unread = [reading for reading in conversation if reading.is_listed and current.is_listed]
    return [current, *unread][-1].message.envelope


def reply_link(envelope: Envelope) -> str:
    """Make a link that starts a reply in the user's own mail program, as RFC 6068 has it."""
    subject = envelope.subject if envelope.subject.lower().startswith("re:") else f"Re: {envelope.subject}"
    fields = {"subject": subject, "In-Reply-To": envelope.message_id}
    lines = {name: " ".join(value.split()) for name, value in fields.items() if value}
    recipients = ",".join(quote(address, safe="@") for address in envelope.reply_to or [envelope.sender])
    return f"mailto:{recipients}?{urlencode(lines, quote_via=quote)}"


FILTERS: dict[str, Callable[..., Any]] = {
    **{one.__name__: one for one in (briefly, fully, counted, stretches, marked, passages, to_answer, reply_link)},
    "unsubscribe_link": unsubscribe_link,
    "band_meaning": {Band.READ: "Likely to matter", Band.UNSURE: "Too close to call", Band.LATER: "Can wait"}.get,
    "label_word": {True: "relevant", False: "nonrelevant", None: "clear"}.get,
    "icon_path": icons.PATHS.__getitem__,
    "percent": "{:.0%}".format,
    "thousands": "{:,}".format,
    "signed": lambda number: f"{number:+z.2f}".replace("-", "−"),
    "sentence": lambda text: text[:1].upper() + text[1:],
}
TESTS: dict[str, Callable[..., Any]] = {
    "urgent": URGENT_KINDS.__contains__,
    "short_quote": lambda text: text.count("\n") < FOLDED_QUOTE_LINES and len(text) < 100 * FOLDED_QUOTE_LINES,
    "forged": lambda envelope: envelope.cues & Cue.FORGED,
    "forward": lambda envelope: bool(envelope.cues & Cue.FORWARD),
    "html": lambda envelope: envelope.cues & Cue.HTML,
    # The stored text is not all that there is to see of it.
    "rich": lambda envelope: envelope.cues & (Cue.HTML | Cue.ATTACHMENT | Cue.INVITATION | Cue.DAMAGED | Cue.ENCRYPTED),
}
