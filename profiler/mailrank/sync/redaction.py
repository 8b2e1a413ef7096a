"""Taking the traces of forgotten senders out of a message."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from mailrank.mail.message import Message
from mailrank.mail.quoting import split_quoted
from mailrank.sync.forgotten import digest_of, is_forgotten, is_theirs

_ADDRESS = re.compile(r"(?<![\w.+=%-])([\w+=%-][\w.+='%-]{0,127}?)(?:@|%40)([\w-]+(?:\.[\w-]+)*)")
# An address may follow these without a space: in a link, or in a file's name, where an ending follows it too.
_LEAD_IN_TEXT = re.compile(r"^|[=']|%\w\w")
_LEAD_IN_NAME = re.compile(r"^|[='_-]|%\w\w")


def redact(message: Message, forgotten: frozenset[bytes]) -> Message | None:
    """Return the message without the forgotten senders, the same object if it has no trace of them, or None if theirs.

    Mail that names them or cites theirs loses their address, and all that it quotes or forwards.
    """
    envelope, body = message.envelope, message.body
    if is_theirs(envelope, forgotten):
        return None

    def blank(text: str, *, is_name: bool = False) -> str:
        def blanked(found: re.Match[str]) -> str:
            readings = _readings(found[1], found[2], is_name=is_name)
            return "" if any(is_forgotten(address, forgotten) for address in readings) else found[0]

        return _ADDRESS.sub(blanked, text) if "@" in text or "%40" in text else text

    def others(addresses: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(address for address in addresses if not is_forgotten(address, forgotten))

    cleaned = replace(
        envelope,
        sender_name=blank(envelope.sender_name),
        author_name=blank(envelope.author_name),
        to=others(envelope.to),
        cc=others(envelope.cc),
        reply_to=others(envelope.reply_to),
        delivered_to=others(envelope.delivered_to),
        subject=blank(envelope.subject),
        stem=blank(envelope.stem),
        references=tuple(cited for cited in envelope.references if digest_of(cited) not in forgotten),
    )
    names = tuple(blank(name, is_name=True) for name in body.attachments)
    if cleaned == envelope and names == body.attachments and blank(body.text) == body.text:
        return message
    if (cleaned.to, cleaned.cc) != (envelope.to, envelope.cc):
        body = replace(body, to_names="", cc_names="")
    text, quoted = split_quoted(body.text)
    new_text = blank(message.new_text)
    return replace(
        message,
        envelope=replace(cleaned, greeting=new_text[: len(envelope.greeting)].lower()),
        body=replace(body, text=blank(text), attachments=() if quoted else names),  # a forward lists their files
        new_text=new_text,
        quoted_text="",
    )


def _readings(mailbox: str, domain: str, *, is_name: bool) -> Iterator[str]:
    """Give each address that this stretch of text may hold."""
    for lead in (_LEAD_IN_NAME if is_name else _LEAD_IN_TEXT).finditer(mailbox):
        yield f"{mailbox[lead.end() :]}@{domain}"
        for ending in re.finditer(r"[._-]", domain) if is_name else ():
            yield f"{mailbox[lead.end() :]}@{domain[: ending.start()]}"
