"""What mailrank thinks of each person, sender and kind of mail, and on what grounds."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from msgspec import Struct

from mailrank.mail.kinds import PERSONAL, TITLES
from mailrank.mail.message import Cue, Envelope
from mailrank.mail.packing import unpack_envelope
from mailrank.model.bands import Band, band_of, later_below
from mailrank.model.behaviour import TAKEN_UP, Behaviour
from mailrank.runtime.wording import counted
from mailrank.state.profile import Profile
from mailrank.state.rule_targets import Targets
from mailrank.views.insights.opinion_records import Opinion, Opinions, RuleInUse, Sides
from mailrank_storage.queries.labels import Judged

MOST_MESSAGES = 20_000  # the latest. Older mail says little of today's correspondents, and this bounds the time.
LATEST_SCORES = 20  # of one sender, which make up its probability
SHOWN = 6  # in each list
DOUBTS = 10

# What the user did, strongest first.
_LABELS = {True: "relevant", False: "nonrelevant"}
_DEEDS = {
    Behaviour.ANSWERED: "answered {}",
    Behaviour.FORWARDED: "forwarded {}",
    Behaviour.STARRED: "starred {}",
    Behaviour.KEPT: "opened or kept {}",
    Behaviour.JUNKED: "marked {} as junk",
    Behaviour.DISCARDED: "deleted {}",
    Behaviour.SKIPPED: "passed over {}",
    Behaviour.UNANSWERED: "answered none",  # no count, since automatic mail that was read is not among these
}
_MOST_DEEDS = 2
_FORGED = int(Cue.FORGED)


class _Message(Struct, gc=False):
    envelope: Envelope
    judged: Judged


def read_opinions(profile: Profile) -> Opinions:
    with profile.store.read() as transaction:
        rows, rules = transaction.labels.latest_received(MOST_MESSAGES), transaction.rules.all()
    threshold, targets = profile.settings.threshold, Targets(rules)
    by_sender, by_kind = defaultdict(list), defaultdict(list)
    messages = [_Message(unpack_envelope(row.envelope), row) for row in rows]
    for message in messages:
        by_kind[message.envelope.kind].append(message)
        if "@" in message.envelope.sender and not message.envelope.cues & _FORGED:
            by_sender[message.envelope.sender].append(message)

    people: list[Opinion] = []
    senders: list[Opinion] = []
    doubts = []
    for address, mail in by_sender.items():
        name = _name_of(mail) or address
        ruling = _narrowest(targets, mail[0].envelope)
        opinion = _opinion(address, name, mail, mail[:LATEST_SCORES], rules, ruling, threshold)
        is_person = 2 * sum(message.envelope.kind in PERSONAL for message in mail) > len(mail)
        (people if is_person else senders).append(opinion)
        is_open = opinion.band is Band.UNSURE or len(mail) == 1  # any other sender may be shown as a clear case
        if is_open and ruling is None and all(message.judged.label is None for message in mail):
            doubts.append((_doubt(opinion, mail, threshold), opinion))
    kinds = [
        _opinion(f"kind:{kind}", TITLES[kind], mail, mail, rules, f"kind:{kind}", threshold)
        for kind, mail in by_kind.items()
    ]
    return Opinions(
        messages=len(rows),
        doubts=[opinion for _, opinion in sorted(doubts, key=lambda doubt: -doubt[0])[:DOUBTS]],
        people=_sides(people),
        senders=_sides(senders),
        kinds=sorted(kinds, key=lambda kind: (list(Band).index(kind.band), -kind.probability)),
        rules=_in_use(rules, targets, messages) if rules else [],
    )


def _narrowest(targets: Targets, envelope: Envelope) -> str | None:
    return next((target for target, _ in targets.meeting(envelope)), None)


def _in_use(rules: dict[str, bool], targets: Targets, mail: Sequence[_Message]) -> list[RuleInUse]:
    met = Counter((_narrowest(targets, message.envelope), message.judged.is_listed) for message in mail)
    return [
        RuleInUse(target, always, met[target, False] + met[target, True], met[target, True])
        for target, always in rules.items()
    ]


def _name_of(mail: Sequence[_Message]) -> str:
    """Return the name that a sender goes by, or nothing if it changes, as on a forum's notifications."""
    latest = mail[:LATEST_SCORES]
    name, count = Counter(message.envelope.sender_name for message in latest).most_common(1)[0]
    return name if 2 * count >= len(latest) else ""


def _opinion(
    target: str,
    name: str,
    mail: Sequence[_Message],
    latest: Sequence[_Message],
    rules: dict[str, bool],
    ruling: str | None,
    threshold: float,
) -> Opinion:
    probability = fmean(one.judged.probability if one.judged.label is None else one.judged.label for one in latest)
    always, deeds = rules.get(ruling or ""), _deeds([message.judged for message in mail])
    count = counted(len(mail), "message")
    grounds = f"Of {count}, you {' and '.join(deeds)}" if deeds else f"{count}, and no sign from you yet"
    if always is not None and ruling != target:
        grounds = f"Your rule for {ruling} decides. {grounds}"
    band = band_of(probability if always is None else always, threshold)
    # Mail that was only read speaks against its sender, so it is no ground for putting them first.
    untelling = (None, Behaviour.UNANSWERED) if band is Band.READ else (None,)
    return Opinion(
        target=target,
        name=name,
        probability=probability,
        band=band,
        rule=rules.get(target),
        messages=len(mail),
        unread=sum(message.judged.is_listed for message in mail),
        grounds=grounds,
        is_guess=always is None and all(one.judged.label is None and one.judged.behaviour in untelling for one in mail),
        subject=mail[0].envelope.subject,
    )


def _deeds(mail: Sequence[Judged]) -> list[str]:
    labels = Counter(message.label for message in mail)
    shown = Counter(message.behaviour for message in mail if message.label is None)
    if any(message.behaviour in TAKEN_UP for message in mail):
        del shown[Behaviour.UNANSWERED]
    deeds = [f"labelled {labels[said]:,} {word}" for said, word in _LABELS.items() if labels[said]]
    deeds += [phrase.format(f"{shown[deed]:,}") for deed, phrase in _DEEDS.items() if shown[deed]]
    return deeds[:_MOST_DEEDS]


def _doubt(opinion: Opinion, mail: Sequence[_Message], threshold: float) -> float:
    """Return how much a word on a sender would be worth.

    That is most for one who writes often, falls in the middle of the band Unsure, and has had little handling that
    tells. A colleague who is answered one time in five is in that band too, but there is no doubt about them.
    """
    middle = (_log_odds(threshold) + _log_odds(later_below(threshold))) / 2
    closeness = math.exp(-abs(_log_odds(opinion.probability) - middle))
    telling = sum(message.judged.behaviour not in (None, Behaviour.UNANSWERED) for message in mail)
    return closeness * math.log1p(opinion.unread + math.sqrt(opinion.messages)) / (1 + telling)


def _log_odds(probability: float) -> float:
    return math.log((probability + 1e-6) / (1 - probability + 1e-6))


def _sides(opinions: Iterable[Opinion]) -> Sides:
    """Pick the clearest of each side. Much mail makes a sender clearer, and one message is too little."""
    known = (opinion for opinion in opinions if opinion.messages > 1 or opinion.rule is not None)
    ranked = sorted(known, key=lambda opinion: -opinion.messages)
    important = [opinion for opinion in ranked if opinion.band is Band.READ]
    important.sort(key=lambda opinion: -(opinion.rule or opinion.probability) * math.log1p(opinion.messages))
    return Sides(important[:SHOWN], [opinion for opinion in ranked if opinion.band is Band.LATER][:SHOWN])
