import random

import pytest
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from tagtide import Document
from tagtide.corpus.decoding import decode_page
from tagtide.errors import DocumentError
from tagtide.plugin import parse_page, title_and_main_text

STORY = "央行今天宣布下调存款利率，银行贷款和债券市场随之波动。" * 3
SPORT = "足球联赛决赛，冠军球员进球，教练和球迷在主场庆祝。"


def page(body):
    menu = "".join(f'<a href="/{n}">{SPORT}</a>' for n in range(5))
    return f"""<html><head><meta charset="utf-8"><title> 今日\n要闻 </title>
        <script>var a = "<div>{SPORT}";</script><style>p::after {{content: "足球"}}</style></head>
        <body><div>{menu}</div><!-- <div>{SPORT} -->{body}
        <div class="post_recommend"><p>{SPORT * 9}</p></div>
        <footer>{SPORT}</footer></body></html>"""


def test_menus_scripts_buttons_and_teasers_are_left_out():
    body = f'<h1>降息</h1><div>分享</div><p><a href="/x">人民银行</a>{STORY}</p>'
    assert title_and_main_text(page(body)) == ("今日 要闻", f"降息\n人民银行{STORY}")


def test_a_short_story_is_not_outweighed_by_what_surrounds_it():
    assert title_and_main_text(page("<p>央行降息</p>"))[1] == "央行降息"


def test_a_story_inside_a_block_named_like_teasers_is_kept():
    body = f'<div>首页</div><div class="with-related"><h1>降息</h1><p>{STORY}</p></div>'
    assert STORY in title_and_main_text(page(body))[1]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("", ("", "")),
        ("<p><b>央</b>行<i>降</i><span>息</span>", ("", "央行降息")),
        ("央行降息", ("", "央行降息")),
        ("<h1>央行降息</h1>", ("央行降息", "央行降息")),
        ('<a href="/x">央行降息</a>', ("", "央行降息")),
        ("<title>央行</title><frameset></frameset>", ("央行", "")),
    ],
)
def test_fragments(html, expected):
    assert title_and_main_text(html) == expected


def test_a_gbk_page_that_claims_utf8_is_tagged_on_its_story(model):
    html = decode_page(page(f"<p>{STORY}</p>").encode("gbk"))
    assert model.tag([Document(html=html)])[0].label == "财经"


@pytest.mark.parametrize(
    ("html", "limit"),
    [
        ("<div>" * 100_000, "400 levels"),
        ("<span>x</i>" * 50_000, "400 levels"),
        ("<span><div></span>" * 1000, "400 levels"),
        ("<table><tr><td>" * 200, "400 levels"),
        ("<br>" * 200_001, "200,000 tags"),
        ("".join(f"<p><font id={n}>x</p>" for n in range(5000)), "200,000 tags"),
        ("<p " + " ".join(f"a{n}" for n in range(100_000)) + ">", "1,000 attributes"),
    ],
    ids=range(7),
)
def test_a_page_past_a_limit_is_refused_by_name(html, limit):
    with pytest.raises(DocumentError, match=limit):
        parse_page(html)


@pytest.mark.parametrize(
    "sloppy",
    [
        "<p>x" * 2000,
        "<p><font color=red>x</p>" * 2000,
        "<ul>" + "<li><a href=x>x" * 2000,
        "<table>" + "<tr><td><span>x<td>y" * 2000,
        "<svg>" + "<path/>" * 2000 + '<path d="' + "1 2 " * 5000 + '"/></svg>',
        "<script>" + "'<div>' +" * 2000 + "</script>",
    ],
    ids=range(6),
)
def test_sloppy_markup_is_no_reason_to_refuse(sloppy):
    assert STORY in title_and_main_text(f"<p>{STORY}</p>{sloppy}")[1]


def test_half_an_emoji_does_not_spoil_a_page():
    assert title_and_main_text("<title>央行\ud83d降息</title>")[0] == "央行降息"


@pytest.mark.parametrize("name", ["", 'id="js_content"'])
@pytest.mark.parametrize(
    "hiding",
    [
        'style="visibility: hidden; opacity: 0;"',
        'style="DISPLAY:none"',
        "hidden",
        'aria-hidden="true"',
        'class="text is-hidden"',
    ],
)
def test_a_story_that_a_script_would_show_is_read(name, hiding):
    body = "<h1>降息</h1><div {}><section><p>{}</p></section></div><p>扫一扫，关注</p>"
    shown, hidden = (page(body.format(f"{name} {how}", STORY)) for how in ("", hiding))
    assert title_and_main_text(hidden) == title_and_main_text(shown)
    assert STORY in title_and_main_text(hidden)[1]


@pytest.mark.parametrize(("name", "story"), [("", STORY), ('class="login-content"', "央行降息。")])
def test_other_hidden_text_stays_out(name, story):
    body = f'<p>{story}</p><div {name} style="display:none"><p>{SPORT * 20}</p></div>'
    assert title_and_main_text(page(body))[1] == story


@pytest.mark.parametrize("seed", range(5))
def test_dropping_scripts_and_comments_first_changes_no_text(seed):
    rng = random.Random(seed)
    parts = [
        "<p>",
        "</p>",
        "<div>",
        "</DIV>",
        "<b>",
        "央行",
        "word",
        "<",
        ">",
        "'",
        '"',
        "-",
        "=",
        "🔥",
    ]
    parts += ["<script>", "</script>", "</SCRIPT >", "<style>", "</style>", "<!--", "-->", "--!>"]
    parts += ["<textarea>", "</textarea>", "<title>", "</title>", '<a title="<script>">', "<a x='"]
    for _ in range(400):
        html = "<body>" + "".join(rng.choices(parts, k=rng.randint(1, 25)))
        ours, plain = (
            "".join(extract_plain_text(tree).split())
            for tree in (parse_page(html, scripts=False), HTMLTree.parse(html))
        )
        assert ours.replace("\u2060", "") == plain, html
