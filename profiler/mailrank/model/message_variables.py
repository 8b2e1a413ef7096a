"""The variables for how a message is addressed, its thread, and the owner's history with its sender and subject."""

from collections.abc import Callable
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from mailrank.mail.message import Cue, Envelope
from mailrank.model.context import Against, For, Group, Measure, Variable, flag, grouped
from mailrank.model.counting import WRITING_HALF_LIFE
from mailrank.model.facts import Facts
from mailrank.runtime.durations import HOUR

NEVER = 80_000  # hours, more than any gap that is remembered
_TALLY_WORDS = {"manner": "addressing", "pattern": "kind of subject", "stem": "subject"}


def _each(measure: Callable[[Envelope], float]) -> Measure:
    return lambda facts: facts.mail.each(measure)


def _has(cue: Cue) -> Measure:
    return lambda facts: facts.mail.has(cue)


def _answers(tally: str, mail: str) -> Variable:
    """Answers given over answers expected, pulled towards one while there are few."""
    return Variable(
        f"answers by {_TALLY_WORDS.get(tally, tally)}",
        lambda facts: (facts.tally(tally, "answered") + 1) / (facts.tally(tally, "expected") + 1),
        [0.15, 0.3, 0.5, 0.7, 0.87, 0.97, 1.03, 1.4, 1.9, 2.7],
        {0: Against(f"you seldom answer {mail}"), 0.7: f"nothing stands out in how you answer {mail}",
         1.4: For(f"you often answer {mail}")},
    )  # fmt: skip


def _labels(tally: str, mail: str) -> Variable:
    """The log-odds of the labels on such mail, over those of all labels."""

    def measure(facts: Facts) -> NDArray[np.float64]:
        usual = (facts.tally("overall", "relevant") + 1) / (facts.tally("overall", "labelled") + 2)
        relevant, labelled = facts.tally(tally, "relevant"), facts.tally(tally, "labelled")
        return np.asarray(np.log((relevant / usual + 1) / ((labelled - relevant) / (1 - usual) + 1)))

    return Variable(
        f"labels by {_TALLY_WORDS.get(tally, tally)}",
        measure,
        [-2, -1.5, -1, -0.3, 0.3, 1, 1.7, 2.4, 3],
        {-9: Against(f"you label {mail} nonrelevant"), -0.3: f"your labels say little of {mail}",
         0.3: For(f"you label {mail} relevant")},
    )  # fmt: skip


def _silence(tally: str) -> Measure:
    return lambda facts: (facts.mail.times - facts.tally(tally, "last")) / HOUR


def _writing(tally: str) -> Measure:
    """Messages written over messages received, against the owner's habit."""

    def measure(facts: Facts) -> NDArray[np.float64]:
        habit = (facts.tally("overall", "written") + 1) / (facts.tally("overall", "received") + 1)
        return np.asarray((facts.tally(tally, "written") + 0.5) / (facts.tally(tally, "received") * habit + 0.5))

    return measure


def _hours_unwritten(facts: Facts) -> NDArray[np.float64]:
    """Counted up to the owner's last message to anyone, so that a holiday does not make strangers of everybody."""
    hours = np.maximum(facts.tally("overall", "last_written") - facts.tally("sender", "last_written"), 0) / HOUR
    return np.where(facts.tally("sender", "written") > 0, hours, NEVER)


def _lately_written(facts: Facts) -> NDArray[np.float64]:
    return np.asarray(
        facts.tally("sender", "lately_written") * 0.5 ** (_hours_unwritten(facts) * HOUR / WRITING_HALF_LIFE)
    )


def _directness_gained(facts: Facts) -> NDArray[np.float64]:
    return np.where(facts.thread.last_addressed < 0, 0, facts.mail.addressed - facts.thread.last_addressed)


def _is_colleague(facts: Facts) -> NDArray[np.float64]:
    return np.where(facts.authenticity, 0, facts.mail.is_colleague)


def _own_thread(facts: Facts) -> NDArray[np.float64]:
    return np.asarray(2 * facts.thread.owner_started + facts.thread.answers_owner)


# fmt: off
_ADDRESSING = grouped(
    Group.ADDRESSING,
    Variable("addressed", attrgetter("mail.addressed"), [1, 2, 3, 4, 5],
             {0: Against("you are not among the recipients"), 1: Against("you are only copied"),
              2: "addressed to you among others", 3: For("addressed to you first"),
              4: For("addressed to you, with others copied"), 5: For("addressed to you alone")},
             {1: ("mail that does not name you as a recipient", "mail that names you as a recipient"),
              2: ("mail not addressed to you", "mail addressed to you"),
              4: ("mail meant for others", "mail meant for you only")}),
    Variable("recipients", lambda facts: facts.mail.to + facts.mail.copies, [1, 2, 3, 5, 8, 15, 40],
             {0: Against("no recipient is shown"), 1: "sent to one address", 2: "sent to a few people",
              8: Against("sent to many people")},
             {5: ("mail to a few people", "mail to many people")}),
    Variable("to", lambda facts: facts.mail.to, [2, 3, 6],
             {0: "one person is asked", 2: "several people are asked"}),
    Variable("copies", lambda facts: facts.mail.copies, [1, 2, 5], {0: "nobody is copied", 1: "people are copied"}),
    flag("list", _each(lambda one: bool(one.list_id)), "not from a mailing list", Against("from a mailing list"),
         ("direct mail", "list mail")),
    flag("bulk", _has(Cue.BULK), "not sent in bulk", Against("sent in bulk"), ("mail not sent in bulk", "bulk mail")),
    flag("automatic", _has(Cue.AUTOMATIC), "not marked as automatic", Against("sent automatically")),
    Variable("greeting", lambda facts: facts.mail.each(facts.mail.addressing.greeting), [1, 2],
             {0: Against("greets someone else"), 1: "greets nobody by name", 2: For("greets you by name")}),
    _answers("manner", "mail addressed this way"),
    _answers("recipients", "mail to these recipients"),
    _labels("recipients", "mail to these recipients"),
)
_FORM = grouped(
    Group.WORDING,
    flag("attachment", _has(Cue.ATTACHMENT), "no attachment", For("has an attachment"),
         ("mail without attachments", "mail with attachments")),
    flag("html", _has(Cue.HTML), "plain text", "formatted text"),
    flag("link", _has(Cue.LINK), "no links", "has links"),
    flag("invitation", _has(Cue.INVITATION), "not an invitation", For("a calendar invitation")),
    Variable("questions", _each(attrgetter("questions")), [1, 2, 4, 8],
             {0: Against("asks no question"), 1: For("asks a question"), 2: For("asks questions")}),
)
# `{answered}` stands for the message of the owner's that is answered.
_THREAD = grouped(
    Group.THREAD,
    flag("reply", _has(Cue.REPLY), "not a reply", "a reply", ("mail that is not a reply", "replies")),
    flag("forward", _has(Cue.FORWARD), "not a forward", For("someone has passed this on to you"),
         ("mail that is not a forward", "forwards")),
    Variable("depth", _each(lambda one: len(one.references)), [1, 2, 3, 4],
             {0: "cites no earlier message", 1: "near the start of a thread", 3: "deep in a thread"}),
    Variable("thread length", attrgetter("thread.messages"), [1, 2, 4, 8, 20],
             {0: "starts a thread", 1: "continues a thread", 8: Against("continues a long thread")}),
    Variable("part in thread", attrgetter("thread.own_messages"), [1, 2, 4],
             {0: "you have not written in this thread", 1: For("you have written in this thread")},
             {1: ("threads you are not in", "threads you wrote in")}),
    Variable("your thread", _own_thread, [1, 2, 3],
             {0: "does not follow a message of yours", 1: For("answers {answered}"),
              2: For("in a thread that you started"), 3: For("answers {answered}")},
             is_ordered=False, label_freedom=4),
    flag("follows up", attrgetter("thread.same_sender"), "not a follow-up",
         For("the sender follows up their own message")),
    Variable("turns to you", _directness_gained, [0, 1],
             {-1: Against("the thread turns away from you"), 0: "no change in who is addressed",
              1: For("the thread turns to you")}),
)
_SENDER = grouped(
    Group.SENDER,
    Variable("forged", attrgetter("authenticity"), [1, 2],
             {0: "no sign of forgery", 1: Against("the sender failed authentication")}),
    flag("junked", lambda facts: 2 * facts.tally("sender", "junked") > facts.tally("sender", "received"),
         "little from this sender is junked", Against("most mail from this sender is in Junk")),
    flag("colleague", _is_colleague, "from outside your domain", For("from a colleague"),
         ("mail from outside", "mail from your own domain")),
    flag("robot", attrgetter("mail.is_robot"), "the address looks like a person's",
         Against("from a service's address")),
    Variable("sender's mail", lambda facts: facts.tally("sender", "received"), [1, 2, 4, 10, 30, 100],
             {0: "the first mail from this sender", 1: "this sender has seldom written",
              10: "this sender writes often"},
             {1: ("mail from new senders", "mail from known senders")}),
    Variable("sender's silence", _silence("sender"), [0.02, 0.2, 2, 20, 100, 500, NEVER],
             {0: Against("one of several that this sender sent at once"), 0.2: "this sender wrote recently",
              100: "this sender had been quiet", NEVER: "nothing earlier from this sender"}),
    Variable("unopened", lambda facts: facts.tally("sender", "unopened") / (facts.tally("sender", "received") + 2),
             [0.15, 0.4, 0.6, 0.85],
             {0: "little from this sender is left unopened", 0.4: Against("you leave much from this sender unopened")}),
    Variable("written lately", _lately_written, [0.001, 0.2, 0.7, 1.5, 4, 10],
             {0: Against("you have not written to this sender lately"),
              0.2: For("you have written to this sender lately"), 4: For("you write to this sender often")},
             {0.001: ("mail from people you do not write to", "mail from people you write to")}),
    Variable("last written", _hours_unwritten, [2, 24, 170, 700, NEVER],
             {0: For("you had just written to this sender"), 24: For("you wrote to this sender in the month before"),
              700: "you last wrote to this sender long ago", NEVER: Against("you have never written to this sender")}),
    Variable("writing to sender", _writing("sender"), [0.05, 0.15, 0.35, 0.7, 1.01, 2, 4],
             {0: Against("this sender writes far more than you write back"),
              0.35: "mail with this sender is in balance",
              2: For("you write to this sender more than they write to you")}),
    Variable("writing to domain", _writing("domain"), [0.05, 0.15, 0.35, 0.7, 1.01, 2, 4],
             {0: Against("you seldom write to this organisation"), 0.35: "mail with this organisation is in balance",
              2: For("you write to this organisation more than it writes to you")}),
    _answers("sender", "mail from this sender"),
    _answers("domain", "mail from this domain"),
    _labels("sender", "mail from this sender"),
    _labels("domain", "mail from this domain"),
)
_SUBJECT = grouped(
    Group.SUBJECT,
    Variable("subject's mail", lambda facts: facts.tally("stem", "received"), [1, 2, 4, 10, 25],
             {0: "a new subject", 1: "a subject seen before", 10: Against("a subject that keeps coming")}),
    Variable("series", lambda facts: facts.tally("pattern", "received"), [1, 3, 10, 30],
             {0: "not one of a series", 3: Against("one of a series with like subjects")}),
    Variable("series' silence", _silence("pattern"), [0.02, 0.5, 12, 100, NEVER],
             {0: "a like subject came just before", 12: "a like subject came days before",
              NEVER: "no like subject came lately"}),
    _answers("pattern", "mail with such subjects"),
    _answers("stem", "mail with this subject"),
    _labels("pattern", "mail with such subjects"),
    _labels("stem", "mail with this subject"),
)
# fmt: on
MESSAGE_VARIABLES = (*_ADDRESSING, *_FORM, *_THREAD, *_SENDER, *_SUBJECT)
