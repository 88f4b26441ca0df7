import gzip
import hashlib
import socket
import time

import pytest

from tagtide.plugin import Document
from tagtide_feeds.fetching import Download, FeedError, download, time_limit
from tagtide_feeds.items import items_of

RECORD = "{news}:feeds:sent:1"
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


def read(feed, url="http://site.test/feed"):
    return items_of(url, Download(feed if isinstance(feed, bytes) else feed.encode(), url, {}))


def titles(client):
    return [fields["title"] for _, fields in client.xrange("news")]


def finish(process):
    log = process.communicate(timeout=90)[1]
    assert "Traceback" not in log
    return process.returncode, log


def test_an_item_becomes_its_link_title_and_fullest_text():
    (item,) = read(ATOM)
    assert item.document == Document("央行\nR&D", "a < b", id="http://site.test/1")


@pytest.mark.parametrize(
    ("declared", "encoding", "title"),
    [
        ("gb2312", "gb18030", "央行降息"),
        ("gbk", "gb18030", "央行降息，𠮷祥银行跟进"),
        ("big5", "big5", "央行降息"),
        ("utf-16", "utf-16", "央行降息"),
        ("utf-8", "utf-8-sig", "央行降息"),
        ("utf-8", "gbk", "央行降息"),
        ("gbk", "utf-8", "央行降息"),
        ("iso-8859-1", "gbk", "央行降息"),
        ("iso-8859-1", "latin-1", "La réunion a été annulée à Genève"),
        ("windows-1251", "cp1251", "Центральный банк снизил ставку"),
    ],
)
def test_a_feed_is_read_in_its_true_encoding(declared, encoding, title):
    feed = rss(f"<title>{title}</title>", head=f'<?xml version="1.0" encoding="{declared}"?>')
    assert [item.document.title for item in read(feed.encode(encoding))] == [title]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_byte_that_was_cut_spoils_one_character(encoding):
    given = ["央行宣布下调存款利率", "国足客场战胜日本队", "新款手机芯片正式发布"]
    feed = rss(*(f"<title>{title}</title>" for title in given)).encode(encoding)
    last = "队".encode(encoding)
    found = [item.document.title for item in reversed(read(feed.replace(last, last[:-1])))]
    assert found == [given[0], "国足客场战胜日本\ufffd", given[2]]


@pytest.mark.parametrize(
    ("name", "link"),
    [
        ("<link>/a/1.html</link>", "http://site.test/a/1.html"),
        ("<guid>7</guid><link>1.html</link>", "http://site.test/news/1.html"),
        ("<link>#1</link>", "http://site.test/news/feed#1"),
        ("<guid>/a/1</guid>", "http://site.test/a/1"),
        ("<guid>42</guid>", "42"),
        ("<link>http://[</link>", "http://["),
    ],
)
def test_a_relative_link_is_resolved(name, link):
    (item,) = read(rss(f"{name}<title>a</title>"), "http://site.test/news/feed?key=secret")
    assert item.document.id == link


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
    assert [item.document.title for item in read(feed)] == ["新闻 1"]


def test_a_feed_with_sloppy_markup_loses_no_item():
    assert len(read(rss("<title>R&D</title>", "<title>b&nbsp;c</title>"))) == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_declared_entities_are_not_expanded(encoding):
    head = f'<?xml version="1.0" encoding="{encoding}"?>\n'
    head += f'<!DOCTYPE rss [\n<!ENTITY big "{"x" * 1000}">\n]>\n'
    (item,) = read(rss(f"<title>央行{'&big;' * 100}</title>", head=head).encode(encoding))
    assert "xxx" not in item.document.title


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


def test_a_redirects_body_is_not_read(site):
    def endless_redirect(request):
        request.answer(302, b"", {"Location": site.serve("/new", "feed")})
        while True:
            request.wfile.write(b" " * 64)
            time.sleep(0.01)

    with time_limit(30):
        assert download(site.serve("/old", endless_redirect), {}, 100).body == b"feed"


def test_a_failure_to_connect_does_not_quote_the_query():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(FeedError, match="refused") as failure:
            download(f"http://127.0.0.1:{unheard.getsockname()[1]}/?key=secret", {}, 100)
    assert "secret" not in str(failure.value)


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
    assert "not sent: the key news" in log
    assert "unchanged" in log


def key_of(number):
    return hashlib.sha256(f"urn:example:{number}".encode()).digest()[:16]


def test_an_old_item_is_forgotten_only_once_it_has_left_its_feed(site, start, client):
    year_ago, yesterday = (client.time()[0] - days * 86400 for days in (365, 1))
    ages = {key_of(n): year_ago for n in range(5000)} | {key_of(-1): yesterday}
    client.hset(RECORD, mapping=ages)
    assert finish(start(site.serve("/feed", numbered([1])), "--once"))[0] == 0
    assert (titles(client), client.hlen(RECORD)) == ([], 2)
    assert client.hexists(RECORD, key_of(1))
    assert client.hexists(RECORD, key_of(-1))


def test_what_the_first_release_sent_is_not_sent_again(site, start, client):
    client.sadd(RECORD, key_of(1), key_of(2))
    url = site.serve("/feed", numbered([3, 2, 1]))
    client.execute_command("ACL", "SETUSER", "old", "on", ">pw", "~*", "+@all", "-hset")
    assert finish(start(url, "--once", TAGTIDE_USERNAME="old", TAGTIDE_PASSWORD="pw"))[0] == 1
    assert client.scard(RECORD) == 2
    assert finish(start(url, "--once"))[0] == 0
    assert titles(client) == ["新闻 3"]


def test_it_follows_tagtides_settings(site, start, client):
    url = site.serve("/feed", rss("<title>央行</title>", "<title>🔥</title>"))
    status, log = finish(start(url, "--once", TAGTIDE_JSON_FIELD="body", TAGTIDE_TITLE_FIELD="t"))
    assert (status, client.xrange("news")[1][1]) == (0, {"body": '{"t": "央行"}'})
    client.flushall()
    status, log = finish(start(url, "--once", TAGTIDE_ENCODING="gbk"))
    assert (client.xlen("news"), log.count("left out an item")) == (1, 1)
