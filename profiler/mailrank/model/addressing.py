"""How a message stands to its owner: whether it is addressed to them, greets them, or comes from a colleague."""

import re
from functools import lru_cache
from itertools import filterfalse

from mailrank.mail.message import Envelope
from mailrank.model.records import NAME_WORD, Owner

CACHED = 1 << 14
# "Dan" greets Daniel, and "Chris" Christina.
NAME_START = 3
NAME_STEM = 5  # a login often joins an initial to the start of a surname
GREETED_RECIPIENTS = 4
GREETING_LETTERS = 24

_ROBOT = re.compile(r"reply|admin|announce|news|info|mailer|support|service|bot\b|notif|daemon|alert|\d{3}")
# Sharing one of these makes nobody a colleague.
_PUBLIC = re.compile(
    r"(?:gmail|googlemail|outlook|hotmail|live|msn|yahoo|aol|icloud|me|mac|proton|protonmail|fastmail|gmx|web|yandex"
    r"|mail|qq|163|naver)(?:\.com?)?\.\w+"
)


# How the owner is addressed, from least to most directly.
NOT, COPIED, AMONG_OTHERS, FIRST, WITH_COPIES, ALONE = range(6)


class Addressing:
    """Reads envelopes as one owner would."""

    def __init__(self, owner: Owner) -> None:
        self.owns = lru_cache(CACHED)(owner.owns)
        self.is_colleague = lru_cache(CACHED)(self._is_colleague)
        self.may_be_alias = lru_cache(CACHED)(self._may_be_alias)
        self.knows_owner = bool(owner.addresses)
        self._addresses = owner.addresses
        self._own_domains = owner.domains
        domains = {address.rpartition("@")[2] for address in owner.addresses} - owner.domains
        self._domains = set(filterfalse(is_public_domain, domains))
        self._names = owner.names
        self._name_starts = {name[:NAME_START] for name in owner.names}
        self._name_stems = {name[:NAME_STEM] for name in owner.names if len(name) >= NAME_STEM}

    def addressed(self, envelope: Envelope) -> int:
        """How directly the owner is addressed, from NOT to ALONE."""
        to = envelope.to
        # The receiving server names the alias that it delivered for. A list's server names the list.
        aliases = () if envelope.list_id else envelope.delivered_to
        if to and (self.owns(to[0]) or to[0] in aliases):
            return FIRST if len(to) > 1 else WITH_COPIES if envelope.cc else ALONE
        return AMONG_OTHERS if self._among(to, aliases) else COPIED if self._among(envelope.cc, aliases) else NOT

    def _may_be_alias(self, address: str) -> bool:
        """Whether the address holds the owner's name, as an old or another address of theirs would."""
        words = NAME_WORD.findall(address.partition("@")[0])
        return any(word in self._names or any(stem in word for stem in self._name_stems) for word in words)

    def greeting(self, envelope: Envelope) -> int:
        """Whom the first two words name: 2 for the owner, 0 for another recipient, else 1."""
        words = NAME_WORD.findall(envelope.greeting, 0, GREETING_LETTERS)[:2]
        for word in words:
            if word[:NAME_START] in self._name_starts:
                return 2
        for address in envelope.to[:GREETED_RECIPIENTS]:
            for word in words:
                if len(word) >= NAME_START and address.startswith(word):
                    return 0
        return 1

    def _among(self, addresses: tuple[str, ...], aliases: tuple[str, ...]) -> bool:
        if not self._addresses.isdisjoint(addresses) or (aliases and not set(aliases).isdisjoint(addresses)):
            return True
        return bool(self._own_domains or "+" in "".join(addresses)) and any(map(self.owns, addresses))

    def _is_colleague(self, sender: str) -> bool:
        return sender.rpartition("@")[2] in self._domains


def is_public_domain(domain: str) -> bool:
    """Whether anyone can get an address there."""
    return bool(_PUBLIC.fullmatch(domain))


@lru_cache(CACHED)
def is_robot(sender: str) -> bool:
    """Whether the address looks like no person's."""
    return bool(_ROBOT.search(sender.rpartition("@")[0]))
