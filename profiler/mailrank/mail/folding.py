"""Reducing text in any script to plain words, so that case, accents and punctuation make no difference."""

import re
import unicodedata
from functools import lru_cache
from string import ascii_lowercase, digits

_KEPT = (ascii_lowercase + digits).encode() + bytes(range(128, 256))
_ASCII_FOLD = bytes(byte if byte in _KEPT else ord(" ") for byte in bytes(range(256)).lower())
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]{1,200}")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Unicode does not take these apart, but people type them so on a plain keyboard.
_PLAINLY = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: words are not set apart, or run into their endings.
# It is compiled when first met, since that takes a hundredth of a quick command's time.
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+"


def fold(text: str) -> bytes:
    """Words in lower case and without accents; everything else becomes spaces."""
    if not text.isascii():
        text = _BEYOND_ASCII.sub(lambda run: _fold_run(run[0]), text)
    return text.encode().translate(_ASCII_FOLD)


@lru_cache(maxsize=1 << 14)
def _fold_run(run: str) -> str:
    plain = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", run).casefold()))
    spaced = "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in plain)
    spaced = spaced.translate(_PLAINLY)
    return re.sub(_UNSPACED, lambda found: _pairs(found[0]), spaced)


def _pairs(letters: str) -> str:
    return " ".join(["", *(letters[start : start + 2] for start in range(max(1, len(letters) - 1))), ""])
