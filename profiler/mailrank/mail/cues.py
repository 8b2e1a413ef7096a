"""What a message shows of itself: the flags of its envelope, and the traits of how it was sent."""

from functools import lru_cache

from mailrank.mail.headers import CACHED
from mailrank.mail.message import Cue
from mailrank.mail.mime import Content
from mailrank.mail.quoting import has_new_link

# Plain ints, since arithmetic on enums costs more than parsing a header.
_CUE = {name: int(cue) for name, cue in Cue.__members__.items()}
_TYPE_CUES = {
    "text/html": _CUE["HTML"],
    "text/calendar": _CUE["INVITATION"],
    "multipart/report": _CUE["AUTOMATIC"],
}
# A mail client or filter adds these after arrival, and they can give the label away.
_LOCAL_HEADERS = (
    *("status", "x-status", "x-keywords", "x-label", "content-length", "lines"),
    *("x-uid", "x-tuid", "x-imap", "x-mozilla", "x-gm"),
)


def thread_cues(says_reply: bool, says_forward: bool, references: tuple[str, ...]) -> int:
    """Tell a reply from a forward, by the subject and else by whether earlier mail is cited."""
    return _CUE["FORWARD"] if says_forward else _CUE["REPLY"] if says_reply or references else 0


def cues_of(content: Content, text: str, new_text: str, of_thread: int, is_forged: bool) -> int:
    headers = content.headers
    cues = of_thread
    if content.files:
        cues |= _CUE["ATTACHMENT"]
    if has_new_link(text, new_text):
        cues |= _CUE["LINK"]
    if "precedence" in headers and headers["precedence"][0].lower() in ("bulk", "list", "junk"):
        cues |= _CUE["BULK"]
    if "auto-submitted" in headers and not headers["auto-submitted"][0].lower().startswith("no"):
        cues |= _CUE["AUTOMATIC"]
    if is_forged:
        cues |= _CUE["FORGED"]
    if content.encrypted or new_text.startswith("-----BEGIN PGP MESSAGE"):
        cues |= _CUE["ENCRYPTED"]
    if content.damaged or not ("from" in headers or "subject" in headers):
        cues |= _CUE["DAMAGED"]
    if "list-unsubscribe" in headers:
        cues |= _CUE["BULK"]
    if "received" not in headers:
        cues |= _CUE["UNDELIVERED"]
    for kind in content.types:
        cues |= _TYPE_CUES.get(kind, 0)
    return cues


def traits_of(content: Content) -> str:
    headers = content.headers
    mailer = headers.get("x-mailer") or headers.get("user-agent") or [""]
    names = _header_names(tuple(headers))
    return " ".join([names, *content.types[:10], *content.charsets[:3], *mailer[0].lower().split()[:5]])


@lru_cache(CACHED)
def _header_names(names: tuple[str, ...]) -> str:
    return " ".join([name for name in names if not name.startswith(_LOCAL_HEADERS)][:100])
