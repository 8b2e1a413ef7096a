"""Insights in a browser."""

from playwright.sync_api import expect

from tests.mail import mail
from tests.web.conftest import NOW, fits_the_screen, outwait_a_double_tap


def test_a_sender_is_corrected_with_one_click_and_the_tab_stays_current(ranked, maildir, visit):
    page = visit()
    page.get_by_role("link", name="Insights").click()
    expect(page.locator(".opinion", has_text="lead@lead.example")).to_contain_text("Of 57 messages, you answered 56")
    page.get_by_role("button", name="Always: shop@shop.example").first.click()
    expect(page.locator("#rules li", has_text="shop")).to_contain_text("Meets 57 messages, 1 unread")
    assert ranked.scores()["<shop@example.org>"] == 1
    maildir.put(mail("more", NOW, sender="shop@shop.example"))
    ranked("sync")
    expect(page.locator("#rules")).to_contain_text("Meets 58 messages, 2 unread")
    outwait_a_double_tap(page)
    page.get_by_role("button", name="Always: shop@shop.example", pressed=True).first.click()
    expect(page.locator("#rules li")).to_have_count(1)

    page.get_by_label("Address, domain, list or kind").fill("no good")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("is not an address")
    page.get_by_label("Address, domain, list or kind").fill("kind:promotion")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Remove the rule for kind:promotion")).to_be_visible()


def test_the_pictures_fit_a_phone_and_the_threshold_and_network_can_be_changed(ranked, visit):
    ranked("label", "relevant", "<journal0@example.org>")
    ranked("refine")
    page = visit(width=320)
    page.get_by_role("link", name="Insights").click()
    expect(page.get_by_role("img", name="The network")).to_be_visible(timeout=120_000)
    expect(page.get_by_text("Zipf")).to_be_hidden()
    page.get_by_text("For the curious").click()
    expect(page.get_by_text("Zipf")).to_be_visible()
    assert fits_the_screen(page)

    page.get_by_label("Threshold in percent").fill("55")
    with page.expect_navigation():
        page.get_by_role("button", name="Save").click()
    assert "threshold = 0.55" in ranked("settings")
    page.get_by_role("button", name="Use network 1").click(timeout=120_000)
    expect(page.get_by_role("button", name="Use network 2")).to_be_visible(timeout=120_000)
    assert ranked.status()["network"]["id"] == 1
