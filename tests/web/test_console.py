"""The console in a real Chromium. Each test also fails on any error in the browser's console."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tagtide import Document
from tagtide.operations import labelling
from tagtide.store.labels import read_labels
from tagtide.store.lease import leased
from tests.support.live import human_labels, retrain_here, send, tag_waiting
from tests.support.news import make_news
from tests.support.topics import USUAL, listed, stories

PAGES = (
    "",
    "review",
    "tags",
    "labels",
    "topics",
    "quality",
    "models",
    "try",
    "files",
    "history",
    "dead",
)
MARKUP = """<img src=x onerror="alert(1)">'"</textarea><script>alert(1)</script>"""
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium") or pytest.fail("this test needs the package chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium, site):
    """Opens a page in a new browser profile. `page.expected` starts the errors that are meant."""
    opened, errors = [], []

    def open_page(path="", token=site.token, **options):
        page = chromium.new_context(**{"locale": "en-GB"} | options).new_page()
        page.expected = ()
        page.set_default_timeout(60_000)
        page.on("pageerror", errors.append)
        page.on(
            "dialog", lambda it: it.accept() if it.type == "beforeunload" else errors.append(it)
        )
        page.on("request", lambda it: it.url.startswith(site.url) or errors.append(it.url))
        page.on("console", lambda it: it.text.startswith(page.expected) or errors.append(it.text))
        opened.append(page)
        if token:
            page.goto(f"{site.url}/{path}{'&' if '?' in path else '?'}token={token}")
        return page

    yield open_page
    for page in opened:
        page.context.close()
    assert errors == []


def assert_usable(page):
    found = Axe().run(page).response["violations"]
    assert [(it["id"], it["nodes"][0]["html"]) for it in found] == [], page.url
    width = page.viewport_size["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url


def bring_in(page, title, rows):
    page.get_by_role("link", name="Import and export").click()
    form = page.locator("form", has=page.get_by_role("heading", name=title))
    file = {"name": "表.csv", "mimeType": "text/csv", "buffer": "\n".join(rows).encode()}
    form.locator("[type=file]").set_input_files(file)
    form.locator("button").click()


def press(page, key):
    """Answers the story on show, and returns its text."""
    text = page.locator("#story .text").inner_text()
    page.keyboard.press(key)
    return text


def test_an_editor_goes_from_an_empty_project_to_a_corrected_tag(visit, site, server):
    page = visit(token=None)
    page.expected = ("Failed to load resource: the server responded with a status of 401",)
    page.goto(site.url)
    assert_usable(page)
    page.get_by_label("Token").fill(site.token)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Set up topics").click()
    assert page.evaluate("document.cookie") == ""
    page.get_by_label("New topic").fill("体育 > 足球")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="体育 › 足球")).to_be_visible()
    for path in PAGES:
        assert page.request.get(f"{site.url}/{path}").ok, path

    notices = page.locator("#notices")
    bring_in(page, "Labelled stories", ["text,kind", "央行,财经"])
    expect(notices).to_contain_text("表.csv has no column of topics")
    bring_in(
        page, "Labelled stories", ["text,label", *(f"{d.text},{d.label}" for d in make_news(10))]
    )
    expect(notices).to_contain_text("40 new")
    page.get_by_role("link", name="Overview").click()
    with leased(server):  # or the round could end before the page shows it
        page.get_by_role("button", name="Train now").click()
        expect(notices.get_by_role("progressbar")).to_be_visible()
    expect(notices).to_contain_text("A new model is in use")
    page.get_by_role("link", name="Try a text").click()
    page.get_by_label("Text").fill("央行利率")
    page.get_by_role("button", name="Tag it").click()
    expect(page.locator("#result .chip")).to_have_text("财经")
    expect(page.locator("#result mark").first).to_contain_text("央行")

    bring_in(page, "News to tag", ["title", "球迷 比分 裁判"])
    expect(notices).to_contain_text("sent to the stream: 1")
    tag_waiting(server)
    page.get_by_role("link", name="Tags", exact=True).click()
    page.get_by_role("link", name="球迷 比分 裁判").click()
    for topic in ("体育 › 足球", "健康"):
        page.get_by_label(topic).check()
    page.get_by_role("button", name="Save").click()
    expect(notices).to_contain_text("Saved")
    assert set(human_labels(server)["球迷 比分 裁判"].split(" + ")) == {"体育 > 足球", "健康"}
    page.get_by_role("button", name="Erase").click()
    page.get_by_role("dialog").get_by_role("button", name="Erase").click()
    expect(notices).to_contain_text("Erased")
    assert "球迷 比分 裁判" not in human_labels(server)


@pytest.mark.parametrize("options", [{}, PHONE | {"locale": "zh-CN", "color_scheme": "dark"}])
def test_every_page_is_accessible_and_shows_markup_as_text(visit, site, server, flowing, options):
    story = Document(MARKUP, MARKUP, id=MARKUP, label=MARKUP)
    labelling.learn(site.project, [story], MARKUP)
    (source,) = send(server, [story])
    server.client.xadd("news", {MARKUP: MARKUP})
    tag_waiting(server)
    page = visit(**options)
    assert page.url == f"{site.url}/"
    expect(page.locator("h1")).to_have_text("概览" if options else "Overview")
    showing_it = {*PAGES} - {"quality", "models", "try", "files"}
    for path in (*PAGES, f"story?source={source}", f"topic?name={MARKUP}"):
        page.goto(f"{site.url}/{path}")
        if path == "review":
            expect(page.locator("#story article")).to_be_visible()
        if path in showing_it or "?" in path:
            expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main img, main script").count() == 0
        assert_usable(page)


def test_reviewing_by_keys_with_several_topics_and_undo(visit, site, server, flowing):
    page, before = visit("review", site.review_token), human_labels(server)
    expect(page.locator("nav a")).to_have_text(["Review"])
    first, skipped, nothing = (press(page, key) for key in "1sn")
    page.keyboard.type("m23")
    both = press(page, "Enter")
    page.keyboard.press("m")
    undone = press(page, "4")
    expect(page.locator("#answers small")).to_have_text(["Saved"] * 4)
    page.keyboard.press("u")
    expect(page.locator("#story .text")).to_have_text(undone)
    expect(page.locator("#answers small")).to_have_text(["Undone", "Saved", "Saved", "Saved"])
    given = {first: "体育", nothing: "(none)", both: "健康 + 科技"}
    assert human_labels(server) == before | given
    assert skipped not in given


def test_a_long_tree_is_searched_and_an_audit_offers_no_guess(visit, site, server, flowing):
    site.upload(
        "topics/import",
        "a.csv",
        "\n".join(["name", *(f"地区 > 城市{n}" for n in range(40))]).encode(),
    )
    page = visit("review?audit=1", **PHONE)
    offered = set()
    for _ in range(4):
        expect(page.locator("#story")).to_contain_text("its guess is hidden")
        assert page.locator("mark, .guessed").count() == 0
        offered.add(page.locator("#choices").inner_text())
        page.get_by_role("button", name="Skip").tap()
    assert len(offered) == 1
    text = page.locator("#story .text").inner_text()
    page.get_by_label("Find a topic").fill("城市37")
    page.get_by_role("button", name="地区 › 城市37").tap()
    expect(page.locator("#counted")).to_have_text("1 saved")
    (audit,) = [it for it in read_labels(server).documents.values() if it.given == "audit"]
    assert (audit.text, audit.label) == (text, "地区 > 城市37")


def test_answers_outlast_an_outage_and_a_reload(visit, site, server, redis_server, flowing):
    page = visit("review")
    page.expected = ("Failed to load resource",)
    expect(page.locator("#story article")).to_be_visible()
    server.client.save()
    redis_server.kill()
    given = {press(page, "1"): "体育" for _ in range(2)}
    expect(page.locator("#unsaved")).to_contain_text("not saved yet: 2")
    page.reload()
    expect(page.locator("#unsaved")).to_contain_text("not saved yet: 2")
    redis_server.start()
    expect(page.locator("#counted")).to_have_text("2 saved")
    expect(page.locator("#story article")).to_be_visible()

    page.context.set_offline(True)
    given[press(page, "2")] = "健康"
    expect(page.locator("#unsaved")).to_contain_text("cannot be reached")
    other = page.context.new_page()
    page.close()
    other.context.set_offline(False)
    other.goto(f"{site.url}/review")
    expect(other.locator("#counted")).to_have_text("1 saved")
    assert given.items() <= human_labels(server).items()


def test_an_editor_keeps_topics_chooses_a_precision_and_undoes(visit, site, flowing):
    page = visit("topic?name=体育")
    page.get_by_label("Keywords").fill("足球；篮球")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("Keywords")).to_have_value("足球; 篮球")
    page.get_by_label("Merge it into").select_option("健康")
    page.get_by_role("button", name="Merge").click()
    expect(page.locator("tr", has_text="健康")).to_contain_text("足球 · 篮球")
    page.get_by_role("link", name="History").click()
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("dialog").get_by_role("button", name="Undo").click()
    expect(page.locator("#notices")).to_contain_text("Undone")
    assert site.get("topics", search="体育")["items"][0]["labels"] == 10

    page.get_by_role("link", name="Quality").click()
    page.get_by_label("95%").check()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    expect(page.locator("[value='0.95'][checked]")).to_be_visible()
    assert site.get("precision")["chosen"] == 0.95
    page.get_by_label("No promise").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("[value=null][checked]")).to_be_visible()
    page.expected = ("Failed to load resource",)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()


def test_a_link_on_another_site_signs_in_only_if_it_has_the_token(visit, site):
    page = visit(token=None)
    page.expected = ("Failed to load resource",)
    loads = []
    page.on("request", lambda it: it.is_navigation_request() and loads.append(it))
    for query, heading in (("", "Sign in"), (f"?token={site.token}", "Topics"), ("", "Topics")):
        page.goto("about:blank")
        page.set_content(f'<a href="{site.url}/topics{query}">the console</a>')
        loads.clear()
        page.get_by_role("link").click()
        page.wait_for_timeout(500)  # in which a page that reloads itself for ever would show it
        expect(page.locator("h1")).to_have_text(heading)
        assert len(loads) <= 2 + bool(query)


def test_keywords_and_topics_are_suggested_with_no_label(visit, site, server):
    for name, keywords in listed().items():
        site.post("topics", name=name, keywords=keywords)
    send(server, stories(200, 0, [*USUAL, "jobs"]))
    retrain_here(server)
    page = visit("topic?name=golf")
    suggested = page.get_by_role("button", name="+ ").first
    word = suggested.inner_text().removeprefix("+ ")
    suggested.click()
    expect(page.get_by_label("Keywords")).to_have_value("; ".join([*listed()["golf"], word]))
    page.get_by_role("link", name="Topics").click()
    page.get_by_role("button", name="Suggest topics").click()
    expect(page.locator("h1")).to_have_text("Suggested topics")
    assert_usable(page)
    page.get_by_label("New topic").first.fill("jobs")
    page.keyboard.press("Enter")
    expect(page.locator("#notices")).to_contain_text("added")
    (added,) = site.get("topics", search="jobs")["items"]
    assert set(added["keywords"]) & {w for d in stories(99, 1, ["jobs"]) for w in d.text.split()}


def test_an_answer_that_is_refused_says_so(visit, site, flowing):
    page = visit("review")
    page.expected = ("Failed to load resource",)
    expect(page.locator("#story article")).to_be_visible()
    site.post("topics/remove", name="体育")
    press(page, "1")
    expect(page.locator("#unsaved")).to_contain_text("There is no topic 体育")
    expect(page.locator("#answers small")).to_have_text("Not saved")
