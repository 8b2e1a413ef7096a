"""Dates, identifiers and subjects, in the forms that senders really write."""

import re
from calendar import timegm
from email.utils import parsedate_tz
from functools import lru_cache

HEADER_CHARACTERS = 60_000  # about 2,000 recipients
LINE_CHARACTERS = 500
REFERENCES = 4  # the root and the nearest ancestors are enough to thread
CACHED = 2048  # senders, recipients and subjects come in runs
PLAUSIBLE_TIMES = range(315_532_800, 4_102_444_800)  # 1980 to 2100

Headers = dict[str, list[str]]  # by lower-case name, the topmost value first

_REPLY = "re|aw|sv|vs|antw|odp|ynt|res|rif|r|vá|atb|απ|σχετ|отв|ответ|回复|回覆|答复|答覆|返信|회신|השב|رد"
_FORWARD = "fwd?|wg|tr|rv|enc|vb|vl|pd|doorst|i|ilt|i̇lt|πρθ|пересл|转发|轉寄|転送|전달|הועבר"
_PREFIX = re.compile(rf"\s*(?:(?:({_REPLY})|({_FORWARD}))\s*(?:[\[(]\d+[\])]\s*)?[:：]|\[[^\]]{{0,60}}\])")
_USUAL_DATE = re.compile(r" ?((?:\w{3}, +)?\d\d? \w{3} \d{4}) (\d\d):(\d\d):(\d\d) ([+-]\d{4})(?!\S)", re.ASCII)
_BRACKETED = re.compile(r"<[^<>]{1,400}>")


def one_line(value: str) -> str:
    return " ".join(value[:LINE_CHARACTERS].replace("\0", "").split())


def timestamp(value: str) -> int | None:
    """Give the time in a date header, or None if it has none that is plausible."""
    # Mail comes day by day, so the library is asked about midnight, and its answer is kept.
    if usual := _USUAL_DATE.match(value):
        day, hour, minute, second, zone = usual.groups()
        seconds = _seconds(f"{day} 00:00:00 {zone}") + 3600 * int(hour) + 60 * int(minute) + int(second)
    else:
        seconds = _seconds(value[:LINE_CHARACTERS]) if value else 0
    return seconds if seconds in PLAUSIBLE_TIMES else None


@lru_cache(CACHED)
def _seconds(date: str) -> int:
    try:
        parts = parsedate_tz(date)
        return timegm(parts[:6]) - (parts[9] or 0) if parts else 0
    except (ValueError, OverflowError):
        return 0


def message_id(value: str) -> str:
    if not value:
        return ""
    value = one_line(value)
    found = _BRACKETED.search(value)
    return found[0] if found else value.strip("<>")


def references(cited: str, in_reply_to: str) -> tuple[str, ...]:
    if not (cited or in_reply_to):
        return ()
    ids: list[str] = _BRACKETED.findall(cited[:HEADER_CHARACTERS])
    parent = _BRACKETED.search(in_reply_to[:LINE_CHARACTERS])
    if parent and parent[0] not in ids:
        ids.append(parent[0])
    return tuple(ids[:1] + ids[1:][1 - REFERENCES :])


@lru_cache(CACHED)
def split_subject(subject: str) -> tuple[str, bool, bool]:
    """Give the stem, and whether the outermost prefix says reply, or forward."""
    folded, start, reply, forward = subject.casefold(), 0, False, False
    while prefix := _PREFIX.match(folded, start):
        start = prefix.end()
        if not (reply or forward):
            reply, forward = bool(prefix[1]), bool(prefix[2])
    return folded[start:].strip(), reply, forward
