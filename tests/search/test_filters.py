import time
from contextlib import nullcontext
from datetime import date

import pytest

from mailrank import open as open_profile
from mailrank.views.search import matching
from tests.mail import DAY, HOUR, ME, START, Maildir, Mailrank, mail
from tests.postgres import postgres
from tests.search.finding import names, rows

WITH_FILE = """--b
Content-Type: text/plain

crane
--b
Content-Type: application/pdf
Content-Disposition: attachment; filename="LiftPlan-7.pdf"

x
--b--"""
SECOND_DAY = date.fromtimestamp(START + 2 * DAY)
EVERYTHING = {"site", "offsite", "desk", "mine", "recent"}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def office(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("filters")
    with postgres() if request.param == "postgresql" else nullcontext(str) as new_database:
        yield fill(folder, new_database())


def fill(folder, database):
    maildir, mailrank = Maildir(folder / "Maildir"), Mailrank(folder / "profile")
    mailrank("set", "database", database)
    mixed = "multipart/mixed; boundary=b"
    maildir.put(mail("site", sender="Site Office <site@builders.example>", text=WITH_FILE, Content_Type=mixed))
    tagged = ME.replace("@", "+yard@")
    maildir.put(mail("offsite", 48, sender="off.site@builders.example", to=tagged, subject="Hoists", text="crane"))
    desk = mail("desk", 96, to="team@example.org", Cc=ME, text="crane at the site office", List_Id="<yard.example.org>")
    maildir.put(desk, "FS", "Work/Tenders")
    to, cc = "Wanda Okafor <wokafor@studio.example>", "site@builders.example"
    maildir.put(mail("mine", 120, sender=ME, to=to, Cc=cc, text="crane"), "S", "Sent")
    maildir.put(mail("recent", (time.time() - START) / HOUR - 5, sender="a@notbuilders.example", text="crane"))
    mailrank("add", maildir.root, "--me", ME)
    mailrank("label", "relevant", "site@example.org")
    mailrank("label", "nonrelevant", "desk@example.org")
    mailrank("rule", "never", "off.site@builders.example")
    mailrank("rule", "always", "a@notbuilders.example")
    return mailrank


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ("from:builders.example", {"site", "offsite"}),
        ("from:SITE@builders.example", {"site"}),
        ('from:"office site"', {"site"}),
        ("from:offi", {"site"}),
        ("from:builders", {"site", "offsite", "recent"}),
        ("from:desk from:office", {"desk", "site"}),
        ("from:me", {"mine"}),
        ("to:me", EVERYTHING - {"mine"}),
        ("cc:me", {"desk"}),
        ("to:okafor", {"mine"}),
        ('to:"wan okaf"', {"mine"}),
        ("to:wokafor@studio.example", {"mine"}),
        ("to:site@builders.example", {"mine"}),
        ("cc:wokafor", set()),
        ("subject:hoist", {"offsite"}),
        ("subject:crane", set()),
        ("has:attachment", {"site"}),
        ("filename:plan", {"site"}),
        ("filename:*.pdf", {"site"}),
        ("list:yard", {"desk"}),
        ("in:inbox", {"site", "offsite", "recent"}),
        ("in:Sent", {"mine"}),
        ("in:tenders", {"desk"}),
        ("in:work/tenders OR from:me", {"desk", "mine"}),
        ("is:unread", {"site", "offsite", "recent"}),
        ("is:read", {"desk", "mine"}),
        ("is:starred", {"desk"}),
        ("band:read", {"site", "recent"}),
        ("band:later band:unsure", {"offsite"}),
        ("label:relevant", {"site"}),
        ("label:none", {"offsite", "mine", "recent"}),
        ("-label:nonrelevant -in:inbox", {"mine"}),
        (f"after:{SECOND_DAY}", EVERYTHING - {"site"}),
        (f"before:{SECOND_DAY}", {"site"}),
        (f"on:{SECOND_DAY} from:builders is:unread", {"offsite"}),
        ("newer_than:1d", {"recent"}),
        ("older_than:6h", EVERYTHING - {"recent"}),
    ],
)
def test_filters_narrow_a_search_or_stand_alone(office, monkeypatch, wanted, expected):
    assert set(names(office, wanted)) == expected
    monkeypatch.setattr(matching, "FEW_CANDIDATES", 0)  # so that the store lists what passes
    assert set(names(office, "crane", wanted)) == expected


def test_each_kind_finds_the_rows_that_show_it(office):
    kinds = {row["id"]: row["kind"] for row in rows(office, "crane")}
    for kind in {*kinds.values(), "bill"}:
        assert {row["id"] for row in rows(office, f"kind:{kind}")} == {id for id in kinds if kinds[id] == kind}


def test_a_folder_that_does_not_exist_is_refused(office):
    assert "no folder 'tender'" in office.fails("search", "in:tender")


def test_sent_mail_is_found_by_its_recipient_and_shows_them(office):
    (found,) = rows(office, "wokafor@studio.example")
    assert rows(office, "Okafor")[0]["id"] == found["id"]
    assert found["own"] and found["to"] == ["wokafor@studio.example", "site@builders.example"]
    assert office("search", "in:sent").startswith(f"{found['id']}  you  To wokafor@studio")


def test_newest_first_is_a_choice(office):
    assert names(office, "crane", "--newest") == ["recent", "mine", "desk", "offsite", "site"]


def test_matching_takes_no_partial_match_and_gives_ids_that_work(office):
    with open_profile(office.home) as profile:
        assert len(profile.search("crane office")) == len(EVERYTHING)
        subjects = [profile.show(id).item.subject for id in profile.matching("crane office")]
        assert subjects == ["About site", "About desk"]
        assert profile.matching("crane office", only_unread=True) == profile.matching("label:relevant")
        assert profile.matching("the office") == profile.matching("is:starred")


def test_list_takes_the_same_filters_and_a_band(office):
    everything = names(office, command="list")
    assert names(office, "from:builders.example", command="list") == ["site", "offsite"]
    assert names(office, "crane", "-office", command="list") == [name for name in everything if name != "site"]
    assert names(office, "--band", "later", command="list") == ["offsite"]
    assert names(office, "from:builders.example", "--band", "read", command="list") == ["site"]
    shown = office("list", "from:builders.example", "--limit", 1)
    assert shown.startswith("Read first  1\n") and "1 more message;" in shown
    assert office("list", "from:nobody") == "No unread mail matches.\n"
    assert "no filter bcc:" in office.fails("list", "bcc:me")


def test_list_folds_threads_on_request_but_not_in_json(holding):
    replies = [
        mail(n, n, sender=f"p{n}@example.org", subject="Re: Gate", In_Reply_To="<0@example.org>") for n in (1, 2)
    ]
    mailrank = holding(mail(0, subject="Gate"), *replies, mail("other", 3))
    folded = mailrank("list", "--threads")
    assert folded.count("Gate") == 1 and "+2 more" in folded and "About other" in folded
    assert "more message" not in folded
    assert "+1 more" in mailrank("list", "--threads", "-from:p1")
    assert rows(mailrank, "--threads", command="list") == mailrank.listed()
