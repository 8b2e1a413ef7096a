import json
from random import Random

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from mailrank import open as open_profile
from mailrank.mail.blocks import index_block
from mailrank.mail.parsing import parse
from mailrank.model.ranker import Branch
from mailrank.views.insights.spelling import is_readable
from mailrank.views.insights.top_terms import mutual_information
from mailrank.views.insights.trees import sentence
from mailrank.views.insights.vocabulary import fit_law, measure_vocabulary
from tests.mail import mail, office, small_talk


def test_insights_name_who_matters_and_how_well_it_ranks(ranked, maildir):
    small_talk(maildir)
    ranked("sync")
    found = json.loads(ranked("insights", "--json"))
    lead = found["people"][0]
    assert (lead["name"], lead["relevant"], lead["in_favour"]) == ("lead@lead.example", 1, True)
    assert lead["bits"] == pytest.approx(1, abs=0.005)  # all that there is to know of one in two
    assert all(period["ordered"] > 0.95 for period in found["quality"]["periods"])
    text = ranked("insights")
    assert all(part in text for part in ("lead@lead.example", "you often answer", "Zipf", "Heaps", "Drift", "synced"))


def test_labels_given_at_random_show_no_quality(mailrank, maildir):
    """Each message has words of its own, so a network that had seen it would rank it perfectly."""
    random, said = Random(0), {"relevant": [], "nonrelevant": []}
    for number in range(300):
        message = mail(number, number, text=" ".join(f"w{random.randrange(2000)}" for _ in range(30)))
        maildir.put(message, "S")
        said[random.choice(list(said))].append(message.id)
    mailrank("add", maildir.root)
    for word, ids in said.items():
        mailrank("label", word, *ids)
    mailrank("refine")
    periods = json.loads(mailrank("insights", "--json"))["quality"]["periods"]
    assert 0.38 < np.mean([period["ordered"] for period in periods]) < 0.62


def test_little_or_no_mail_is_said_to_be_too_little(mailrank, maildir):
    assert "too little" in mailrank("insights")
    maildir.put(mail("only", text=""))
    mailrank("add", maildir.root)
    assert "too little" in mailrank("insights")


def test_mutual_information_agrees_with_scikit_learn():
    expected = mutual_info_score(None, None, contingency=np.array([[8, 2], [22, 68]])) / np.log(2)
    assert mutual_information(np.array([10]), np.array([8]), 30, 100) == pytest.approx([expected])


def test_a_split_is_put_in_plain_words():
    contexts = ("direct mail", "list mail")
    assert sentence(Branch("", 1, 0, contexts, (0.8, 0.0), True), "'roof' in the text") == (
        "In list mail, 'roof' in the text makes no difference; in direct mail, it counts for a message (+0.80)."
    )
    assert sentence(Branch("", None, 0, contexts, (0.0, 1.2), True), "questions").startswith(
        "In direct mail, “questions” makes no difference; in list mail, it does"
    )


def test_a_power_law_gives_back_its_constants():
    xs = np.arange(1.0, 5000) * 100
    law = fit_law(xs, 44 * xs**0.49)
    assert (law.factor, law.exponent) == pytest.approx((44, 0.49), rel=0.01)


def test_the_vocabulary_is_counted_across_blocks():
    texts = ["a a b", "a c", "", "d e a", "b f\n> quoted", "g"]
    messages = [parse(mail(number, text=text).raw) for number, text in enumerate(texts)]
    found = measure_vocabulary(index_block(part) for part in (messages[:2], messages[2:3], messages[3:]))
    assert found.zipf.points[:3] == [(1, 4), (2, 2), (3, 1)]
    assert found.heaps.points == [(3, 2), (5, 3), (8, 5), (10, 6), (11, 7)]


def test_mail_of_another_kind_shows_as_drift(ranked, maildir):
    for number in range(60):
        maildir.put(mail(f"ward{number}", 2000 + number, sender="ward@clinic.example", text="Night rota swap"))
    ranked("sync")
    assert "Your mail has changed." in ranked("insights")
    ranked("refine")
    assert "Your mail has changed." in ranked("insights")


def test_the_profile_comes_first_with_its_grounds_and_follows_rules_and_labels(ranked):
    def profile():
        return json.loads(ranked("insights", "--json"))["profile"]

    (lead,) = profile()["people"]["important"]
    assert (lead["target"], lead["grounds"]) == ("lead@lead.example", "Of 57 messages, you answered 56")
    ranked("rule", "never", "lead.example")
    ranked("label", "relevant", "<journal@example.org>")
    found = profile()
    assert found["people"]["unimportant"][0]["grounds"].startswith("Your rule for @lead.example decides.")
    assert found["rules"] == [{"target": "@lead.example", "always": False, "messages": 57, "unread": 1}]
    assert found["doubts"] == []
    text = ranked("insights")
    assert text.index("People who can wait") < text.index("How well it is doing") < text.index("Zipf")


def test_add_names_ten_senders_that_it_is_unsure_of_and_none_that_is_always_answered(mailrank, maildir):
    office(maildir)
    for number in range(12):
        maildir.put(mail(f"new{number}", 1400, sender=f"stranger{number}@example.net"))
    named = mailrank("add", maildir.root).partition("least sure of")[2]
    assert named.count("@") == 10 and "lead@" not in named


def test_a_sender_that_it_is_sure_of_is_no_doubt_however_few_the_senders(mailrank, maildir):
    office(maildir)
    assert "least sure" not in mailrank("add", maildir.root)
    maildir.put(mail("new", 1400, sender="stranger@example.net"))
    mailrank("sync")
    doubts = json.loads(mailrank("insights", "--json"))["profile"]["doubts"]
    assert [doubt["target"] for doubt in doubts] == ["stranger@example.net"]


def test_the_grounds_count_no_fewer_read_messages_than_there_are(ranked, maildir):
    for day in range(6):
        bulk = {"List_Unsubscribe": "<mailto:off@club.example>", "text": "Sale on lamps."} if day % 3 == 0 else {}
        maildir.put(mail(f"club{day}", 1300 + day, sender="desk@club.example", **bulk), "S")
    ranked("sync")
    ranked("rule", "never", "desk@club.example")
    found = json.loads(ranked("insights", "--json"))["profile"]
    grounds = {one["target"]: one["grounds"] for side in ("people", "senders") for one in found[side]["unimportant"]}
    assert grounds["desk@club.example"] == "Of 6 messages, you answered none"


def test_insights_are_kept_until_a_label_is_given_and_erased_by_forget(ranked, maildir):
    small_talk(maildir)
    ranked("sync")
    with open_profile(ranked.home) as profile:
        assert profile.kept_insights() is None
        assert profile.insights() == profile.kept_insights()
        ranked("label", "relevant", "<shop@example.org>")
        assert profile.kept_insights() is None
        assert "lead@lead.example" in [one.name for one in profile.insights().people]
    ranked("forget", "lead@lead.example")
    assert b"lead@lead.example" not in b"".join(file.read_bytes() for file in ranked.home.glob("mailrank.db*"))


def test_numbers_and_scraps_are_not_given_as_words():
    assert list(filter(is_readable, ["00", "nt", "2001", "roof", "屋根"])) == ["roof", "屋根"]


def test_insights_and_evaluate_give_one_figure_and_say_what_it_rests_on(ranked, maildir):
    random = Random(0)
    for number in range(200):
        message = mail(f"note{number}", number * 7, sender=f"p{number % 5}@example.org", text="Could you look at it?")
        maildir.put(message, "FS" if random.random() < number % 5 / 6 else "S")
    ranked("sync")
    found, table = json.loads(ranked("insights", "--json")), ranked("evaluate")
    assert f"{1 - found['quality']['ordered']:.3f}" in table.splitlines()[1]
    assert found["truth"] in " ".join(table.split())
