"""What a mail client would show of a message: its headers, its sections of text, and its files."""

import re
from collections.abc import Sequence

from fast_mail_parser import ParseError
from msgspec import Struct

from mailrank.mail import parts
from mailrank.mail.charsets import decode_text
from mailrank.mail.events import read_calendar, read_schema
from mailrank.mail.headers import Headers, one_line
from mailrank.mail.links import without_links
from mailrank.mail.markup import html_to_text
from mailrank.mail.message import TEXT_CHARACTERS
from mailrank.mail.parts import Part
from mailrank.mail.wrappers import OPENERS

PART_BYTES = 2_000_000  # enough for that much text in any script
PARTS = 200
CALENDARS = 3  # that are tried, since reading one is slow
STUB_CHARACTERS = 1500  # a longer plain version is taken to be the whole message
STUB_RATIO = 1.5  # a shorter one is a stub if the HTML has this many times its letters
DECORATION_BYTES = 50_000  # a smaller picture inside the text is a logo or the like, and not listed as a file
FILE_NAME_CHARACTERS = 200
FORWARD_LINE = "-----Forwarded message-----"

# The parser passes a malformed type on as it is: empty, without a subtype, or with no semicolon after it.
_TEXT_TYPE = re.compile(r"text/(?!rtf|x?-?vcard|directory|x?-?amp|watch-html)|(?:text)?\Z")
_CALENDARS = {"text/calendar", "application/ics"}
_REPORTS = {"message/delivery-status", "message/global-delivery-status", "message/disposition-notification"}
_FORWARDS = {"message/rfc822", "message/global"}
_UNSHOWN = {"application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature"}
_FAILED = re.compile(r"^action:\s*(?:failed|delayed)", re.IGNORECASE | re.MULTILINE)
_NOT_LETTERS = re.compile(r"\W+")


class Section(Struct):
    text: str
    page: Part | None = None  # the same in HTML, if the sender wrote it so


class Content(Struct):
    headers: Headers = {}
    sections: list[Section] = []
    files: list[Part] = []
    pictures: list[Part] = []  # that the HTML may refer to by their Content-ID
    types: list[str] = []
    charsets: list[str] = []
    hints: list[str] = []
    event_time: int | None = None
    encrypted: bool = False
    damaged: bool = False
    cut: bool = False  # whether a limit was met

    @property
    def text(self) -> str:
        return "\n".join([section.text for section in self.sections]).replace("\r", "").replace("\0", "").strip()


def read_content(raw: bytes) -> Content:
    """Read whatever can be read of a message. It never raises."""
    return read_contents([raw])[0]


def read_contents(raws: Sequence[bytes]) -> list[Content]:
    """Read some messages, taking all through each step before the next."""
    heads, rests = zip(*map(parts.split_message, raws), strict=True)
    heads = tuple(map(parts.without_bulk, heads))
    roots = list(map(_root_of, heads, rests))
    return list(map(_mended, list(map(_content_under, roots, heads)), heads, rests))


def _mended(content: Content, head: bytes, rest: bytes) -> Content:
    """Read a message again, if the parser has misread it."""
    if not head.isascii():
        recoded = parts.head_as_utf8(head, content.charsets[0] if content.charsets else "")
        if recoded != head:
            content = _read(head := recoded, rest)
    if content.damaged:
        content = _read(parts.with_lenient_base64(head), parts.with_lenient_base64(rest))
    if content.damaged and not content.sections:
        content.sections = [Section(decode_text(rest[:PART_BYTES]))]
    if b"=?" in head:
        content.headers |= parts.structured_headers(head)
    return content


def file_name(part: Part) -> str:
    return one_line(part.filename[:FILE_NAME_CHARACTERS]) or part.content_type


def file_contents(content: Content) -> list[bytes]:
    """Decode the files, and the pictures inside the text. One that is damaged counts as empty."""
    return [_bytes_or_nothing(part) for part in (*content.files, *content.pictures)]


def html_of(page: Part) -> str:
    """Decode the HTML of a section, or raise `ParseError`."""
    headers = parts.headers_of(page)
    data = parts.bytes_of(page, headers)[:PART_BYTES]
    return decode_text(data, parts.charset_of(headers, data))


def _read(head: bytes, rest: bytes) -> Content:
    return _content_under(_root_of(head, rest), head)


def _root_of(head: bytes, rest: bytes) -> Part | None:
    try:
        return parts.parse_tree(head + rest)
    except ParseError:
        return None


def _content_under(root: Part | None, head: bytes) -> Content:
    if root is None:
        return Content(parts.headers_alone(head), damaged=True)
    content = Content(parts.headers_of(root))
    _collect(root, content, content.headers)
    return content


def _collect(part: Part, content: Content, headers: Headers | None = None) -> None:
    """Add a part, and those inside it, to the content."""
    if len(content.types) >= PARTS:
        content.cut = True
        return
    kind = part.content_type
    content.types.append(kind)
    content.encrypted |= kind == "multipart/encrypted"
    if part.is_message:
        _collect_forward(part, part.children[0], content)
    elif kind == "multipart/alternative" and part.children:
        _collect_alternative(part.children[:PARTS], content)
    elif part.children:
        for child in part.children:
            _collect(child, content)
    elif kind.startswith("multipart/"):
        content.damaged = True
    elif kind not in _UNSHOWN:
        try:
            _collect_leaf(part, content, headers)
        except ParseError:
            content.damaged = True


def _collect_leaf(part: Part, content: Content, headers: Headers | None) -> None:
    kind, attached = part.content_type, part.disposition == "attachment"
    if kind in _CALENDARS:
        _collect_calendar(part, content)
    elif kind in _REPORTS or (_TEXT_TYPE.match(kind) and not attached):
        _collect_text(part, content, headers or parts.headers_of(part))
    elif kind in _FORWARDS:
        _collect_forward(part, parts.parse_tree(parts.bytes_of(part, parts.headers_of(part))), content)
    elif kind in OPENERS and (inside := OPENERS[kind](parts.bytes_of(part, parts.headers_of(part)))):
        _collect(parts.parse_tree(inside), content)
    else:
        content.encrypted |= kind.endswith("pkcs7-mime")
        is_picture = bool(part.content_id) and kind.startswith("image/")
        if is_picture:
            content.pictures.append(part)
        if attached or not is_picture or (part.encoded_size or 0) > DECORATION_BYTES:
            content.files.append(part)


def _collect_text(part: Part, content: Content, headers: Headers) -> None:
    if content.sections and sum(len(section.text) for section in content.sections) > TEXT_CHARACTERS:
        content.cut = True
        return
    data, kind = parts.bytes_of(part, headers), part.content_type
    is_page = kind.startswith("text/html")
    label = parts.charset_of(headers, data if is_page else b"")
    content.charsets.append(label or "utf-8")
    content.cut |= len(data) > PART_BYTES
    text = decode_text(data[:PART_BYTES], label)
    if is_page:
        _note_schema(data, content)
        content.sections.append(Section(html_to_text(text), part))
    else:
        content.sections.append(Section(parts.unwrap(text, headers)))
    if kind in _REPORTS:
        content.hints.append("bounce" if _FAILED.search(text) else "receipt")
    elif part.filename and len(content.sections) > 1:
        content.files.append(part)  # such as a patch, which is shown and can be saved too


def _collect_alternative(versions: Sequence[Part], content: Content) -> None:
    """Take the text of the plain version, unless that is a stub, and the files and invitations of every version."""
    start = len(content.sections)
    chosen: list[Section] = []
    for version in sorted(versions, key=lambda version: version.content_type != "text/plain"):
        plain = "".join([section.text for section in chosen]).strip()
        if version.content_type in _CALENDARS:
            continue
        if plain and not version.children and (version.content_type != "text/html" or len(plain) > STUB_CHARACTERS):
            content.types.append(version.content_type)
            if version.content_type == "text/html" and len(chosen) == 1:
                chosen[0].page = version
                _note_schema(_bytes_or_nothing(version), content)
            continue
        _collect(version, content)
        other = content.sections[start:]
        del content.sections[start:]
        if not plain or _is_stub(plain, other):
            chosen = other
        elif pages := [section.page for section in other if section.page]:
            chosen = [Section(plain, pages[0] if len(other) == 1 else None)]
    content.sections += chosen
    for version in versions:
        if version.content_type in _CALENDARS:
            _collect(version, content)


def _is_stub(plain: str, other: list[Section]) -> bool:
    if len(plain) > STUB_CHARACTERS:
        return False
    rich = without_links("".join([section.text for section in other]))[: 4 * STUB_CHARACTERS]
    if len(rich) < len(plain) and "://" not in plain:
        return False
    return len(_NOT_LETTERS.sub("", rich)) > STUB_RATIO * len(_NOT_LETTERS.sub("", without_links(plain)))


def _collect_forward(part: Part, message: Part, content: Content) -> None:
    """Add an attached message as quoted text. What it says of its own kind is not said of the one that carries it."""
    headers = parts.headers_of(message)
    shown = [name for name in ("from", "date", "subject", "to", "cc") if name in headers]
    lines = [f"{name.title()}: {one_line(headers[name][0])}" for name in shown]
    content.sections.append(Section("\n".join([FORWARD_LINE, *lines, ""])))
    if part.filename:
        content.files.append(part)
    own = list(content.hints), content.event_time
    _collect(message, content, headers)
    content.hints, content.event_time = own


def _collect_calendar(part: Part, content: Content) -> None:
    """Show an invitation once, though it often comes both as a version of the text and as a file."""
    if part.filename or part.disposition == "attachment":
        content.files.append(part)
    tried = sum(map(content.types.count, _CALENDARS))
    if tried > CALENDARS or any(hint.startswith("calendar:") for hint in content.hints):
        return
    headers = parts.headers_of(part)
    if event := read_calendar(decode_text(parts.bytes_of(part, headers)[:PART_BYTES], parts.charset_of(headers))):
        description = "" if content.text else f"\n\n{event.description}"
        content.sections.append(Section(f"\n{event.summary}{description}"))
        content.hints += event.hints
        content.event_time = event.end
    elif part not in content.files:
        content.files.append(part)


def _note_schema(page: bytes, content: Content) -> None:
    if b"schema.org" in page:
        event = read_schema(page)
        content.hints += event.hints
        content.event_time = content.event_time or event.end


def _bytes_or_nothing(part: Part) -> bytes:
    try:
        return parts.bytes_of(part, parts.headers_of(part))
    except ParseError:
        return b""
