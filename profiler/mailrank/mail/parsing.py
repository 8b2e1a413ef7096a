"""From the bytes of one copy to the message that it is a copy of."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from mailrank.mail import headers
from mailrank.mail.addresses import NOBODY, Mailbox, Recipients, addresses, first_mailbox, mailboxes, recipients_in
from mailrank.mail.authentication import Verdict, authenticate
from mailrank.mail.authors import find_author
from mailrank.mail.charsets import decode_words
from mailrank.mail.cues import cues_of, thread_cues, traits_of
from mailrank.mail.hints import hints_of
from mailrank.mail.identity import checksums_of, key_of
from mailrank.mail.message import DOWNLOAD_BYTES, MESSAGE_BYTES, TEXT_CHARACTERS, Body, Envelope, Message
from mailrank.mail.mime import Content, file_contents, file_name, read_contents
from mailrank.mail.quoting import split_for_ranking
from mailrank.runtime.columns import by_column

AT_ONCE = 100  # messages that go through each step together, and fit in the processor's cache
GREETING_CHARACTERS = 40
UNSUBSCRIBE_CHARACTERS = 3000

_ARMOUR = re.compile(r"(?<=-----BEGIN PGP MESSAGE-----).*", re.DOTALL)
_ABSENT = [""]
_DELIVERY_HEADERS = frozenset(
    [
        *("delivered-to", "x-original-to", "x-delivered-to", "envelope-to", "x-envelope-to", "x-resolved-to"),
        *("x-simplelogin-envelope-to", "x-anonaddy-original-to"),
    ]
)
_RECEIVED_FOR = re.compile(r" for <([^\s<>]{3,300})>")
_LAST_WORD = re.compile(r"\s\S{0,100}\Z")


def parse(raw: bytes) -> Message:
    """Read a message. It never raises: of a damaged message it gives what can be read, with `Cue.DAMAGED`."""
    return parse_all([raw])[0]


def parse_all(raws: Iterable[bytes]) -> list[Message]:
    """Read many messages, which costs less for each than reading one."""
    remaining, messages = iter(raws), []
    while group := list(islice(remaining, AT_ONCE)):
        contents = read_contents([_whole_lines(raw) if _is_partial(raw) else raw for raw in group])
        for content, raw in zip(contents, group, strict=True):
            content.cut |= _is_partial(raw)
        messages += _messages_of(contents)
    return messages


def _is_partial(raw: bytes) -> bool:
    return len(raw) >= MESSAGE_BYTES or len(raw) == DOWNLOAD_BYTES


def _whole_lines(raw: bytes) -> bytes:
    """Part of a line of base64 would spoil its whole file."""
    last_break = raw.rfind(b"\n", -100)
    return raw[: last_break + 1] if last_break > 0 else raw


def _messages_of(contents: list[Content]) -> list[Message]:
    heads = [content.headers for content in contents]
    texts = list(map(_text_of, contents))
    new_texts, quoted_texts = zip(*map(split_for_ranking, texts), strict=True)
    to, cc = _recipients(heads, "to"), _recipients(heads, "cc")
    envelopes = _envelopes(contents, texts, new_texts, quoted_texts, to=to, cc=cc)
    bodies = by_column(
        Body,
        text=texts,
        attachments=[tuple(map(file_name, content.files)) if content.files else () for content in contents],
        traits=map(traits_of, contents),
        cut=[content.cut for content in contents],
        checksums=[checksums_of(file_contents(one)) if one.files or one.pictures else () for one in contents],
        to_names=[one.names for one in to],
        cc_names=[one.names for one in cc],
        unsubscribe=[value[:UNSUBSCRIBE_CHARACTERS] for value in _first(heads, "list-unsubscribe")],
    )
    return by_column(
        Message,
        key=map(key_of, envelopes, texts),
        received=[
            headers.timestamp(value.rpartition(";")[2]) if value else None for value in _first(heads, "received")
        ],
        envelope=envelopes,
        body=bodies,
        new_text=new_texts,
        quoted_text=quoted_texts,
    )


def _envelopes(
    contents: list[Content],
    texts: Sequence[str],
    new_texts: Sequence[str],
    quoted_texts: Sequence[str],
    *,
    to: list[Recipients],
    cc: list[Recipients],
) -> list[Envelope]:
    heads = [content.headers for content in contents]
    subjects = [
        headers.one_line(decode_words(value[: headers.HEADER_CHARACTERS])) for value in _first(heads, "subject")
    ]
    stems, are_replies, are_forwards = zip(*map(headers.split_subject, subjects), strict=True)
    references = list(map(headers.references, _first(heads, "references"), _first(heads, "in-reply-to")))
    senders = list(map(first_mailbox, _first(heads, "from")))
    authors, author_names = zip(*map(find_author, senders, heads), strict=True)
    are_forged, signers = zip(*map(_verdict_on, senders, heads), strict=True)
    cues = map(cues_of, contents, texts, new_texts, map(thread_cues, are_replies, are_forwards, references), are_forged)
    return by_column(
        Envelope,
        message_id=map(headers.message_id, _first(heads, "message-id")),
        date=map(headers.timestamp, _first(heads, "date")),
        sender=[sender.address for sender in senders],
        sender_name=[sender.name for sender in senders],
        to=[one.addresses for one in to],
        cc=[one.addresses for one in cc],
        subject=subjects,
        stem=stems,
        references=references,
        list_id=[value and headers.message_id(value).strip("<>").lower() for value in _first(heads, "list-id")],
        cues=cues,
        greeting=[text[:GREETING_CHARACTERS].lower() for text in new_texts],
        length=map(len, new_texts),
        quoted_length=map(len, quoted_texts),
        questions=[text.count("?") + text.count("？") for text in new_texts],
        reply_to=[one.addresses for one in _recipients(heads, "reply-to")],
        author=authors,
        author_name=author_names,
        delivered_to=map(_delivered_to, heads),
        signer=signers,
        event_time=[content.event_time for content in contents],
        hints=map(hints_of, contents),
    )


def _first(heads: list[headers.Headers], name: str) -> list[str]:
    """Give the topmost value of one header in each message."""
    return [found[name][0] if name in found else "" for found in heads]


def _recipients(heads: list[headers.Headers], name: str) -> list[Recipients]:
    return [recipients_in(",".join(found[name])) if name in found else NOBODY for found in heads]


def _text_of(content: Content) -> str:
    """Give the text that is stored, and note in the content if that is not all."""
    text = content.text
    if len(text) > TEXT_CHARACTERS:
        last_word = _LAST_WORD.search(text, TEXT_CHARACTERS - 100, TEXT_CHARACTERS)
        text, content.cut = text[: last_word.start() if last_word else TEXT_CHARACTERS], True
    return _ARMOUR.sub("", text) if text.startswith("-----BEGIN PGP MESSAGE") else text


def _verdict_on(sender: Mailbox, found: headers.Headers) -> Verdict:
    verdict = authenticate(found.get("authentication-results", ()), found.get("arc-seal", ()), sender.address)
    # Of several senders, the server may have checked another than the one that we show.
    senders = found.get("from", _ABSENT)
    is_ambiguous = len(senders) > 1 or len(mailboxes(senders[0])) > 1
    return verdict._replace(forged=True) if is_ambiguous and len(addresses(senders)) > 1 else verdict


def _delivered_to(found: headers.Headers) -> tuple[str, ...]:
    """Give the topmost address of each delivery header. Those further down are from earlier stops, such as a list."""
    if not _DELIVERY_HEADERS.isdisjoint(found):
        values = [found[name][0] for name in filter(_DELIVERY_HEADERS.__contains__, found)]
    elif "received" not in found or not (values := _RECEIVED_FOR.findall(found["received"][0])):
        return ()
    the_list = (found.get("list-post") or found.get("x-mailing-list") or _ABSENT)[0].lower()
    return tuple([address for address in addresses(values) if address not in the_list])
