"""The context variables that are read off a message's terms: its lengths, and the way it speaks to the owner."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mailrank.mail.terms import HASH_BITS, Field, terms_of
from mailrank.mail.vectors import Vectors
from mailrank.model.context import Against, For, Variable

# Distinct terms, in steps fine enough to rank as well as exact normalisation.
LENGTHS = [1, 2, 4, 7, 11, 17, 26, 40, 60, 90, 135, 200, 300, 450, 700, 1000]


@dataclass(frozen=True)
class Wording:
    """Counts over the vectors of some messages."""

    vectors: Vectors
    names: Iterable[str]  # the owner's

    @cached_property
    def _present(self) -> "csr_array[np.uint8]":
        counts = self.vectors.counts
        return csr_array((np.ones_like(counts.data), counts.indices, counts.indptr), counts.shape)

    @cached_property
    def _by_field(self) -> NDArray[np.int32]:
        counts = self.vectors.counts
        fields = (self.vectors.terms >> HASH_BITS).astype(np.int32)
        ones = np.ones(counts.nnz, np.int32)
        return csr_array((ones, fields.take(counts.indices), counts.indptr), (counts.shape[0], len(Field))).toarray()

    def length(self, fields: Iterable[Field]) -> NDArray[np.int64]:
        return np.asarray(self._by_field[:, list(fields)].sum(axis=1))

    def among(self, field: Field, words: Iterable[str]) -> NDArray[np.int64]:
        """How many of these words each message has in the field."""
        ascending = self.vectors.terms
        terms = _terms_of(field, " ".join(words))
        places = np.searchsorted(ascending, terms)
        is_wanted = np.zeros(len(ascending) + 1, np.uint8)
        is_wanted[places[np.searchsorted(ascending, terms, side="right") > places]] = 1
        return np.asarray(self._present @ is_wanted[:-1])


_terms_of = lru_cache(maxsize=64)(terms_of)


def _length(name: str, wording: dict[float, str], **more: Any) -> Variable:
    return Variable(name, lambda text: text.length(PARTS[name]), LENGTHS, wording, **more)


def _words(name: str, words: str, wording: dict[float, str]) -> Variable:
    return Variable(name, lambda text: text.among(Field.TEXT, words.split()), [1, 2, 3], wording)


PARTS = {
    "subject length": (Field.SUBJECT,),
    "text length": (Field.TEXT, Field.ATTACHMENT),
    "quote length": (Field.QUOTE,),
    "sender length": (Field.NAME, Field.SENDER, Field.DOMAIN, Field.LIST),
    "recipients length": (Field.RECIPIENT,),
    "header length": (Field.TRAIT,),
}
"""A term counts for less the longer its part of the message is."""

# fmt: off
WORDING = (
    _length("subject length", {0: "no subject", 1: "a short subject", 7: "a long subject"}),
    _length("text length",
            {0: "no text of its own", 1: "a short message", 40: "a message of middling length", 135: "a long message"},
            contexts={40: ("short mail", "longer mail")}),
    _length("quote length",
            {0: "quotes nothing", 1: "quotes earlier mail", 135: "quotes at length"},
            contexts={1: ("mail that quotes nothing", "mail that quotes")}),
    _length("sender length", {0: "the form of the sender's name"}),
    _length("recipients length", {0: "the number of addresses"}),
    _length("header length", {0: "the number of headers"}),
    Variable("named in text", lambda text: text.among(Field.TEXT, text.names), [1, 2],
             {0: "does not mention you", 1: For("mentions you by name")}),
    Variable("named in quote", lambda text: text.among(Field.QUOTE, text.names), [1, 2],
             {0: "quotes nothing that names you", 1: "quotes mail that names you"}),
    _words("personal", "i me my", {0: "not written in the first person", 1: "written in the first person"}),
    _words("request", "let know could would advise thoughts can you",
           {0: "not worded as a request", 2: For("worded as a request")}),
    _words("circular", "unsubscribe subscribe click copyright newsletter",
           {0: "not worded like a circular", 1: Against("worded like a circular")}),
)
# fmt: on
