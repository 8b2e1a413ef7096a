"""Going through the list in a browser. No key or click may act on mail that the user has not seen."""

from playwright.sync_api import expect

from mailrank import open as open_profile
from mailrank.web.inbox import PAGE_ROWS
from mailrank.web.invitation import forwarding_page
from mailrank.web.server import serving
from tests.mail import fingerprint, mail
from tests.web.conftest import LEAD, NOW, fits_the_screen, subjects


def reply(name, hours=NOW, sender="lead@lead.example"):
    return mail(name, hours, sender=sender, subject="Re: About lead", text=f"This is {name}.", References=LEAD)


def deliver_offers(ranked, maildir, count):
    for number in range(count):
        maildir.put(mail(f"offer{number}", NOW + number, sender=f"shop@shop{number % 2}.example"))
    ranked("sync")
    return [row["subject"] for row in ranked.listed()]


def test_reading_with_the_keys_follows_the_list_and_changes_no_mail(ranked, maildir, visit):
    before, listed = fingerprint(maildir.root), [row["subject"] for row in ranked.listed()]
    page = visit(address=forwarding_page(ranked.home).as_uri())
    expect(subjects(page)).to_have_text(listed)
    expect(page.locator(".text")).to_have_text("Can you approve the drawings today?")
    page.keyboard.press("w")
    expect(page.get_by_role("table", name="evidence")).to_be_visible()
    for key, place in zip("jjk", (1, 2, 1), strict=True):
        page.keyboard.press(key)
        expect(page.locator("#subject")).to_have_text(listed[place])
    page.reload()
    expect(page.locator(".row[aria-current]")).to_contain_text(listed[1])
    assert fingerprint(maildir.root) == before


def test_an_address_that_has_gone_stale_still_gives_a_page(visit):
    page = visit()
    root = page.url.partition("?")[0]
    page.goto(f"{root}?id=aaaaaaaa")
    expect(page.locator("#subject")).to_have_text("About lead")
    page.goto(f"{root}nowhere")
    expect(page.get_by_text("That did not work")).to_be_visible()


def test_keys_pressed_in_a_hurry_are_kept_and_undone_even_after_a_reload(ranked, maildir, visit):
    page, (first, second, third), before = visit(), ranked.listed(), ranked.ids()
    page.keyboard.type("xrd")
    expect(page.get_by_role("link", name="All 1")).to_be_visible()
    expect(subjects(page)).to_have_text([second["subject"]])
    assert ranked.labels() == {first["message_id"]: "nonrelevant", second["message_id"]: "relevant"}
    assert len(list((maildir.root / "new").iterdir())) == 2
    page.keyboard.press("u")
    expect(page.locator("#subject")).to_have_text(third["subject"])
    page.reload()
    page.keyboard.type("uu")
    expect(subjects(page)).to_have_count(3)
    expect(page.locator("#subject")).to_have_text(first["subject"])
    assert not ranked.labels() and ranked.ids() == before


def test_undo_stays_at_hand_and_brings_back_the_earlier_label(ranked, visit):
    ranked("label", "relevant", LEAD)
    page = visit()
    page.get_by_role("button", name="Nonrelevant").click()
    expect(page.get_by_role("status")).to_have_text("Labelled nonrelevant")
    page.get_by_role("link", name="Insights").click()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_have_text("Undone: labelled nonrelevant")
    assert ranked.labels() == {LEAD: "relevant"}


def test_labelled_mail_is_listed_and_can_be_put_right(ranked, visit):
    ranked("label", "relevant", "<journal3@example.org>")
    ranked("label", "nonrelevant", LEAD)
    page = visit()
    page.get_by_role("link", name="Labelled").click()
    expect(subjects(page)).to_have_text(["About lead", "About journal3"])
    page.get_by_role("button", name="Nonrelevant", pressed=True).click()
    expect(page.get_by_role("link", name="Nonrelevant 0")).to_be_visible()
    assert LEAD in ranked.ids()


def test_a_thread_is_one_row_until_it_is_unfolded(ranked, maildir, visit):
    maildir.put(reply("second"))
    maildir.put(reply("third", NOW + 1))
    ranked("sync")
    page = visit()
    expect(subjects(page)).to_have_count(3)
    expect(page.locator("#scope")).to_have_text("Acts on all 3 unread in this thread")
    page.keyboard.press("x")
    expect(page.get_by_role("status")).to_have_text("Labelled 3 messages nonrelevant")
    page.keyboard.press("u")
    expect(page.locator("#scope")).to_have_text("Acts on all 3 unread in this thread")
    page.keyboard.press("o")
    expect(page.locator("#scope")).to_have_text("Acts on 1 of the 3 unread in this thread")
    expect(subjects(page)).to_have_count(5)
    page.keyboard.press("x")
    expect(page.get_by_role("status")).to_have_text("Labelled nonrelevant")
    assert len(ranked.labels()) == 1


def test_in_a_band_a_thread_takes_its_lower_messages_along_and_spares_its_higher_ones(ranked, maildir, visit):
    ranked("rule", "never", "shop@shop.example")
    maildir.put(reply("low", sender="shop@shop.example"))
    ranked("sync")
    page = visit()
    page.get_by_role("link", name="Later 2").or_(page.get_by_role("link", name="Later 3")).click()
    page.get_by_role("link", name="Re: About lead").click()
    expect(page.locator("#scope")).to_have_text("Acts on 1 of the 2 unread in this thread")
    page.get_by_role("link", name="Read first 1").click()
    expect(page.locator("#scope")).to_have_text("Acts on all 2 unread in this thread")
    page.keyboard.press("x")
    expect(page.get_by_text("Nothing left in Read first")).to_be_visible()
    assert set(ranked.labels()) == {LEAD, "<low@example.org>"}


def test_until_the_user_begins_new_mail_appears_by_itself(ranked, maildir, visit):
    page = visit()
    maildir.put(mail("news", NOW, sender="lead@lead.example"))
    ranked("sync")
    expect(page.get_by_role("link", name="About news")).to_be_visible()
    expect(page.locator(".row[aria-current] .subject")).to_have_text("About lead")


def test_a_reply_that_comes_while_a_message_is_open_is_not_acted_on(ranked, maildir, visit):
    page = visit()
    maildir.put(reply("unseen"))
    ranked("sync")
    expect(page.locator("#offer")).to_contain_text("Show 1 new")
    page.keyboard.press("x")
    expect(subjects(page)).to_have_count(2)
    assert ranked.labels() == {LEAD: "nonrelevant"}
    page.keyboard.press("n")
    expect(page.locator("#subject")).to_have_text("Re: About lead")


def test_the_order_holds_still_under_a_new_ranking_and_every_row_is_offered_once(ranked, maildir, visit):
    listed = deliver_offers(ranked, maildir, PAGE_ROWS + 20)
    page = visit()
    page.keyboard.type("jjj")
    expect(page.locator("#subject")).to_have_text(listed[3])
    (shown,) = (row for row in ranked.listed() if row["subject"] == listed[3])
    ranked("rule", "always", shown["from"])
    ranked("label", "relevant", ranked.ids()[-1])  # from beyond the rows shown, to the top
    expect(page.locator("#offer")).to_contain_text("Show the new order")
    expect(subjects(page)).to_have_text(listed[:PAGE_ROWS])
    for ring in (".row[aria-current] .ring", "#why .ring"):
        expect(page.locator(ring)).to_contain_text("100")
    subjects(page).last.click()
    expect(subjects(page)).to_have_count(len(listed))
    held = subjects(page).all_inner_texts()
    assert held[:PAGE_ROWS] == listed[:PAGE_ROWS] and sorted(held) == sorted(listed)

    subjects(page).last.click()
    page.keyboard.press("r")
    expect(page.get_by_role("button", name="Relevant", exact=True, pressed=True)).to_be_visible()
    expect(page.locator(".row[aria-current] .subject")).to_have_text(held[-1])


def test_finishing_the_rows_shown_brings_the_rest_and_opens_none(ranked, maildir, visit):
    listed = deliver_offers(ranked, maildir, PAGE_ROWS)
    page = visit()
    page.get_by_role("button", name=f"Done with the {PAGE_ROWS} above").click()
    expect(subjects(page)).to_have_count(3)
    page.keyboard.type("dd")
    page.keyboard.press("j")
    expect(page.locator("#subject")).to_be_visible()
    assert {row["subject"] for row in ranked.listed()} == set(listed[PAGE_ROWS:]) and not ranked.labels()


def test_a_double_click_acts_once(ranked, visit):
    page = visit()
    for typed, labels in [("", 1), ("/timber\n", 2)]:
        page.keyboard.type(typed)
        expect(page.locator("#pane mark").first if typed else page.locator("#subject")).to_be_visible()
        page.get_by_role("button", name="Nonrelevant").dblclick(delay=200)
        page.keyboard.press("c")  # this clears no label, and is answered after all that came before it
        expect(page.get_by_role("status")).to_have_text("Cleared the label")
        assert len(ranked.labels()) == labels


def test_a_quick_second_tap_is_ignored_in_the_same_place_and_taken_in_another(visit):
    page = visit()
    expect(page.locator("#subject")).to_be_visible()
    taken = page.evaluate(
        """async () => {
          const { bindButtons } = await import(new URL("static/controls.js", location));
          const taken = [], button = document.body.appendChild(document.createElement("button"));
          button.dataset.action = "count";
          bindButtons({ count: () => taken.push(button.value) });
          for (const clientX of [100, 110, 200]) {
            button.value = clientX;
            button.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 1, clientX }));
          }
          return taken;
        }"""
    )
    assert taken == ["100", "200"]


def test_with_the_service_stopped_no_row_goes_and_the_tab_carries_on_after_a_restart(ranked, open_tab):
    with open_profile(ranked.home) as profile:
        with serving(profile):
            page = open_tab()
        page.keyboard.type("xx")
        expect(page.get_by_role("status")).to_contain_text("Not saved")
        expect(page.locator(".row:not(.leaving)")).to_have_count(3)
        expect(page.locator(".row[aria-current] .subject")).to_have_text("About lead")
        with serving(profile):
            expect(page.locator("#lost")).to_be_hidden()
            expect(page.locator("#subject")).to_have_text("About lead")
            page.keyboard.press("x")
            expect(subjects(page)).to_have_count(2)
    assert ranked.labels() == {LEAD: "nonrelevant"}


def test_the_list_is_narrowed_by_sender_and_by_kind(ranked, maildir, visit):
    deliver_offers(ranked, maildir, 4)
    page = visit()
    page.get_by_role("link", name="About offer1").click()
    expect(page.locator("#subject")).to_have_text("About offer1")
    page.keyboard.press("s")
    expect(subjects(page)).to_have_count(2)
    page.get_by_label("Show only").select_option("Bookings")
    expect(page.get_by_text("None of these is unread")).to_be_visible()
    page.keyboard.press("Escape")
    expect(subjects(page)).to_have_count(7)


def test_a_phone_shows_the_list_or_the_message_with_every_button(ranked, visit):
    page = visit(width=320)
    assert fits_the_screen(page)
    subjects(page).first.click()
    expect(page.locator(".text")).to_be_visible()
    expect(page.locator("#list")).to_be_hidden()
    page.get_by_role("button", name="Done").click()
    expect(page.locator("#subject")).to_have_text(ranked.listed()[-2]["subject"])
    expect(page.get_by_role("link", name="Reply")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("button", name="Undo")).to_be_in_viewport(ratio=1)
    assert fits_the_screen(page)
    page.go_back()
    expect(subjects(page)).to_have_count(2)
    expect(page.locator("#pane")).to_be_hidden()
