import re

from tagtide import Document
from tagtide.operations.feeding import Feeding
from tagtide.runtime.settings import load_settings
from tests.support.markdown import DOCS


def test_each_key_is_sent_once_until_forgotten_with_the_documented_permissions(redis_server):
    manual = (DOCS / "configuration.md").read_text("utf-8")
    rules = re.search(r"ACL SETUSER (tagtide .*?)```", manual, re.DOTALL)[1]
    client = redis_server.client
    client.execute_command("ACL SETUSER", *re.findall(r"[^\s'\\]+", rules))
    stream = Feeding(
        load_settings(
            redis=redis_server.url, stream="news", username="tagtide", password="PASSWORD"
        )
    )
    first, second = (b"1", Document("央行")), (b"2", Document("足球"))
    assert stream.send_once("sent", [first, second, first]) == 2
    client.hset("{news}:sent", "1", client.time()[0] - 7200)
    stream.forget("sent", 3600)
    assert stream.send_once("sent", [first, second]) == 1
    assert [fields[b"text"].decode() for _, fields in client.xrange("news")] == [
        "央行",
        "足球",
        "央行",
    ]
