import hashlib
import random

import pytest

from tagtide import Document
from tagtide.chain.identity import fingerprints
from tagtide.plugin import normalize
from tagtide.text.folding import folding_tables


@pytest.mark.parametrize(
    ("given", "clean"),
    [
        ("２０２６年ＧＤＰ增速", "2026年gdp增速"),
        ("央行調降利率，衞生署", "央行调降利率,卫生署"),
        ("🔥国足绝杀日本", "🔥国足绝杀日本"),
        ("𠮷祥银行上市", "𠮷祥银行上市"),
        (" 油价\r\n\u3000上涨\xa0\n", "油价 上涨"),
        ("\ufeff油\x00价\u200b上\xad涨\ufffd\ud83d", "油价上涨"),
        ("油价&nbsp上涨&nbsp;&amp;nbsp;了&nbs", "油价 上涨 了"),
        ("&#27833;&#x4EF7;&ldquo;上涨&amp;quot;", '油价"上涨"'),
        ('<p class="a">油<b>价</b></p><br/>上涨<a href="http://x', "油价 上涨"),
        ("&lt;p&gt;油价&lt;/p&gt;", "油价"),
        ("\\u6cb9\\u4ef7\\r\\n上涨", "油价 上涨"),
        ("\x1b[1;32m油价\x1b[m", "油价"),
        ("Café cafe\u0301 ﬁnance 5㎏", "cafe cafe finance 5kg"),
        ("油价<script>if(a<b){go()}</script><style>p{top:0}</style><!-- 广告 -->上涨", "油价上涨"),
        ('油价<script type="text/javascript">\nvar ad = {', "油价"),
        ("<script> 标签被滥用", "标签被滥用"),
        ("<!DOCTYPE html><html><body><figure>油价</figure><st1:place>上涨</p", "油价 上涨"),
        ("<![CDATA[油价]]>上涨</", "油价上涨"),
        (f'<img src="data:image/png;base64,{"Ab9+" * 900}"><a title="a>b">油价', "油价"),
        ("&ldquo油价&rdquo&emsp上涨&#12288了&hell", '"油价" 上涨 了'),
        ("油价https://sports.example.com/nba/1.shtml?a=1&amp;b=2上涨", "油价 上涨"),
        ("![图](http://example.com/a.png)[油价](http://example.com/a)上涨", "油价上涨"),
        ("[url=http://example.com][b]油价[/b][/url][图]", "油价[图]"),
        ('\\"油价\\"\\U0001f525', '"油价"🔥'),
        ("油价锟斤拷锟斤拷上涨", "油价上涨"),
        ("⻓城汽⻋⼈⺠", "长城汽车人民"),
        ("1/2 a<b, c>d rock&roll", "1/2 a<b, c>d rock&roll"),
        ("AT&T <IBM> R&D a < b &notice", "at&t <ibm> r&d a < b &notice"),
    ],
)
def test_text_is_folded_and_cleaned(given, clean):
    assert normalize(["甲", given, "", "乙"]) == ["甲", clean, "", "乙"]


def test_a_string_is_normalised_alike_alone_and_in_a_batch():
    rng = random.Random(0)
    alphabet = " \n\x00ＡﬃⅧ…調🔥aß"
    texts = ["".join(rng.choices(alphabet, k=rng.randrange(8))) for _ in range(300)]
    folded = normalize(texts)
    assert folded == [normalize([text])[0] for text in texts]
    assert normalize(folded) == folded


def test_a_document_is_known_by_its_normalised_content_alone():
    same = [Document("央行 調降利率", id="1"), Document("调降利率\n", title="央行", label="财经")]
    first, second, other = fingerprints([*same, Document("央行 调升利率", id="1")])
    assert first == second != other


def test_folding_is_that_of_the_first_release():
    """Models and stored labels depend on it, whatever OpenCC or Python is installed."""
    digests = [hashlib.sha256(table.tobytes()).hexdigest()[:16] for table in folding_tables()]
    assert digests == ["5754e3f41bd2ebc3", "db3e46f7f3433ad8"]
