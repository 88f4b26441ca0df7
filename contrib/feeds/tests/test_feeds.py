import gzip
import time

import pytest

from tagtide_feeds.fetching import Download, FeedError, download, time_limit
from tagtide_feeds.items import items_of

ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Site</title><entry>
<id>urn:example:1</id><title type="text">a &lt; b</title><link href="http://site.test/1"/>
<summary>短</summary>
<content type="html">&lt;p&gt;央&lt;b&gt;行&lt;/b&gt;&lt;/p&gt;&lt;p&gt;R&amp;amp;D&lt;/p&gt;
&lt;script&gt;track()&lt;/script&gt;</content></entry></feed>"""


def rss(*items, head=""):
    channel = "<link>http://site.test/</link>" + "".join(f"<item>{item}</item>" for item in items)
    return f'{head}<rss version="2.0"><channel>{channel}</channel></rss>'


def numbered(numbers):
    return rss(*(f"<guid>urn:example:{n}</guid><title>新闻 {n}</title>" for n in numbers))


def read(feed, url="http://site.test/feed", content_type="text/xml"):
    return items_of(
        url, Download(feed if isinstance(feed, bytes) else feed.encode(), content_type, {})
    )


def titles(client):
    return [fields["title"] for _, fields in client.xrange("news")]


def finish(process):
    log = process.communicate(timeout=90)[1]
    assert "Traceback" not in log
    return process.returncode, log


def test_an_item_becomes_its_link_title_and_fullest_text():
    (item,) = read(ATOM)
    assert item.fields == {"id": "http://site.test/1", "title": "a < b", "text": "央行\nR&D"}


@pytest.mark.parametrize(
    ("declared", "encoding", "content_type"),
    [
        ("gb2312", "gb18030", "text/xml"),
        ("big5", "big5", ""),
        ("utf-16", "utf-16", "application/rss+xml"),
        ("utf-8", "utf-8-sig", "text/html"),
        ("utf-8", "gbk", "text/xml; charset=gbk"),
    ],
)
def test_a_feed_is_read_in_its_own_encoding(declared, encoding, content_type):
    feed = rss("<title>央行降息</title>", head=f'<?xml version="1.0" encoding="{declared}"?>')
    (item,) = read(feed.encode(encoding), content_type=content_type)
    assert item.fields["title"] == "央行降息"


@pytest.mark.parametrize("name", ["<guid>42</guid>", "<link>http://site.test/42</link>"])
def test_an_edited_item_is_the_same_item(name):
    first, edited = read(rss(f"{name}<title>a</title>", f"{name}<title>b</title>"))
    assert first.key == edited.key


@pytest.mark.parametrize("name", ["", "<link>http://site.test/</link>"])
def test_items_with_no_name_of_their_own_are_told_apart_by_their_text(name):
    one, other, again = read(rss(*(f"{name}<title>{title}</title>" for title in "aba")))
    assert one.key == again.key != other.key


@pytest.mark.parametrize(("guid", "same"), [("42", False), ("http://site.test/42", True)])
def test_only_a_universal_id_names_one_item_in_two_feeds(guid, same):
    feed = rss(f"<guid>{guid}</guid><title>a</title>")
    assert (read(feed, "http://a.test/")[0].key == read(feed, "http://b.test/")[0].key) == same


def test_an_item_that_is_cut_short_waits_for_the_next_poll():
    feed = numbered([1, 2]).removesuffix(" 2</title></item></channel></rss>")
    assert [item.fields["title"] for item in read(feed)] == ["新闻 1"]


def test_a_feed_with_sloppy_markup_loses_no_item():
    assert len(read(rss("<title>R&D</title>", "<title>b&nbsp;c</title>"))) == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_declared_entities_are_not_expanded(encoding):
    head = f'<?xml version="1.0" encoding="{encoding}"?>\n'
    head += f'<!DOCTYPE rss [\n<!ENTITY big "{"x" * 1000}">\n]>\n'
    (item,) = read(rss(f"<title>央行{'&big;' * 100}</title>", head=head).encode(encoding))
    assert "xxx" not in item.fields["title"]


def test_a_body_that_names_a_file_does_not_open_it(tmp_path):
    (tmp_path / "feed.xml").write_text(numbered([1]), "utf-8")
    with pytest.raises(FeedError, match="not an RSS or Atom feed"):
        read(str(tmp_path / "feed.xml"))


def test_a_redirect_to_a_compressed_feed_at_a_chinese_path_is_followed(site):
    zipped = gzip.compress(b"feed")
    target = site.serve("/new", lambda r: r.answer(200, zipped, {"Content-Encoding": "gzip"}))
    site.serve("/%E6%96%B0", lambda r: r.answer(301, b"", {"Location": target}))
    assert download(target.replace("new", "新"), {}, 100).body == b"feed"


def test_only_http_is_followed(site, tmp_path):
    (tmp_path / "feed.xml").write_text(numbered([1]), "utf-8")
    local, ftp = (tmp_path / "feed.xml").as_uri(), f"ftp://127.0.0.1:{site.server_port}/feed"
    to_ftp = site.serve("/ftp", lambda r: r.answer(302, b"", {"Location": ftp}))
    to_file = site.serve("/file", lambda r: r.answer(302, b"", {"Location": local}))
    for url in (local, ftp, to_ftp, to_file):
        with pytest.raises(FeedError, match=r"only http|not allowed"), time_limit(60):
            download(url, {}, 1000)


def endless(request):
    request.answer(200)
    while True:
        request.wfile.write(b" " * 4096)


def small_until_unpacked(request):
    request.answer(200, gzip.compress(b" " * 10**6), {"Content-Encoding": "gzip"})


@pytest.mark.parametrize("page", [endless, small_until_unpacked])
def test_a_feed_past_the_size_limit_is_refused(site, page):
    with pytest.raises(FeedError, match="limit of 10,000 bytes"):
        download(site.serve("/feed", page), {}, 10_000)


def test_a_download_that_breaks_off_is_refused(site):
    url = site.serve("/feed", lambda r: r.answer(200, b"<rss>", {"Content-Length": "99"}))
    with pytest.raises(FeedError, match="broke off"):
        download(url, {}, 1000)


def test_a_server_that_drips_meets_the_time_limit(site):
    def drip(request):
        while True:
            request.wfile.write(b"H")
            time.sleep(0.01)

    with pytest.raises(FeedError, match=r"limit of 0\.2 s"), time_limit(0.2):
        download(site.serve("/feed", drip), {}, 1000)


def test_a_restart_sends_only_what_is_new_oldest_first(site, start, client):
    assert finish(start(site.serve("/feed", numbered([2, 1])), "--once"))[0] == 0
    status, log = finish(start(site.serve("/feed", numbered([3, 2, 1])), "--once"))
    assert (status, titles(client)) == (0, ["新闻 1", "新闻 2", "新闻 3"])
    assert "1 new of 3 items" in log


def test_a_bad_feed_is_named_and_the_others_are_sent(site, start, client):
    bad = [site.serve("/gone?key=secret", None), site.serve("/page", "<html>Hello</html>")]
    status, log = finish(start(*bad, site.serve("/feed", numbered([1])), "--once"))
    assert (status, titles(client)) == (1, ["新闻 1"])
    assert "/gone: not read: the server answered 404" in log
    assert "/page: not read: it is not an RSS or Atom feed" in log


def test_feeders_that_are_killed_and_that_race_send_each_item_once(site, start, client, wait_until):
    urls = [site.serve(f"/{n}", numbered(range(50 * n, 50 * n + 75))) for n in range(20)]
    doomed = start(*urls)
    wait_until(lambda: client.xlen("news"))
    doomed.kill()
    assert [finish(p)[0] for p in (start(*urls, "--once"), start(*urls, "--once"))] == [0, 0]
    assert sorted(titles(client)) == sorted(f"新闻 {n}" for n in range(1025))


def test_items_that_the_server_refused_are_sent_once_it_accepts(site, start, client, wait_until):
    def page(request):
        unchanged = request.headers["If-None-Match"] == '"1"'
        request.answer(
            *((304, b"") if unchanged else (200, numbered([1]).encode())), {"ETag": '"1"'}
        )

    client.set("news", "not a stream")
    feeder = start(site.serve("/feed", page), "--every", "20ms")
    wait_until(lambda: len(site.requests) >= 2)
    client.delete("news")
    wait_until(lambda: client.exists("news"))
    polls = len(site.requests)
    wait_until(lambda: len(site.requests) >= polls + 2)
    feeder.terminate()
    log = finish(feeder)[1]
    assert titles(client) == ["新闻 1"]
    assert "not sent: WRONGTYPE" in log
    assert "unchanged" in log
