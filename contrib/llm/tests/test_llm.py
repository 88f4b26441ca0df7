import random

import numpy as np
import pytest

from tagtide import TagtideError
from tagtide.plugin import Batch, Brief, Matrix, Memory, Teacher, TopicRow, stage
from tagtide.testing import assert_conforms

TOPICS = {"1": TopicRow("sport"), "2": TopicRow("money", (), "banks"), "3": TopicRow("health")}
TEXTS = [f"{word} story {n}" for n in range(100) for word in ("football", "bank", "doctor", "rain")]
TRUTH = np.arange(len(TEXTS)) % 4


def brief(memory=None, topics=TOPICS, doubted=()):
    def counts(texts):
        return Batch(Matrix(np.ones((len(texts), 1), np.float32)), texts)

    def refine(beliefs):
        sure = np.ones_like(beliefs)
        sure[list(doubted)] = 0
        return sure

    return Brief(
        topics=list(topics.values()),
        topic_ids=list(topics),
        pool=counts(TEXTS),
        keys=list(map(str, range(len(TEXTS)))),
        memory=memory or Memory(),
        count=counts,
        student=None,
        refine=refine,
    )


def answers(given, **options):
    """The column of each row that has an answer."""
    beliefs = stage(Teacher, "llm", **{"calls": 12, "parallel": 1} | options).advise(given)
    return {
        int(row): int(beliefs[row].argmax()) for row in np.flatnonzero(beliefs.max(axis=1) == 1)
    }


def failure(**options):
    with pytest.raises(TagtideError) as raised:
        answers(brief(), **options)
    return str(raised.value)


def refusal(status, code=None, **headers):
    error = {"message": "Incorrect key sk-not-a-real-key for football", "code": code}
    return (
        status,
        {name.replace("_", "-"): value for name, value in headers.items()},
        {"error": error},
    )


def test_it_keeps_the_contract(service):
    words = {"sport": "足球 篮球 联赛 冠军 教练", "money": "央行 利率 股票 基金 贷款"}
    words["health"] = "医院 疫苗 患者 药物 手术"
    service.answer_with(
        lambda text: max(words, key=lambda n: sum(map(text.count, words[n].split())))
    )
    assert_conforms("llm")


def test_a_request_has_the_topics_in_one_message_and_the_document_in_another(service):
    assert answers(brief(), calls=4) == {0: 0, 1: 1, 2: 2, 3: 3}
    request = service.requests[0]
    assert (request["path"], request["model"]) == ("/v1/chat/completions", "small")
    assert request["key"] == f"Bearer {service.key}"
    system, user = request["messages"]
    assert (system["role"], user) == ("system", {"role": "user", "content": TEXTS[0]})
    assert "- money: banks" in system["content"]


def test_the_budget_holds_across_rounds_and_threads_and_is_new_each_day(service, monkeypatch):
    memory = Memory()
    first = answers(brief(memory), calls=50, parallel=8)
    assert answers(brief(memory), calls=50, parallel=8) == first
    assert len(service.requests) == len(first) == 50
    monkeypatch.setattr("tagtide_llm.budget._today", lambda: "another-day")
    both = answers(brief(memory), calls=50)
    assert len(service.requests) == len(both) == 100
    assert all(TRUTH[row] == column for row, column in both.items())
    assert not any(word in repr(memory.entries) for word in (service.key, "story"))


def test_after_a_fair_sample_it_asks_about_what_the_chain_doubts(service):
    doubted = random.Random(0).sample(range(30, len(TEXTS)), 60)
    assert set(answers(brief(doubted=doubted), calls=90)) == {*range(30), *doubted}


def test_answers_outlast_a_rename_and_none_does_not_outlast_a_new_topic(service):
    answers(brief(memory := Memory()), calls=4)
    renamed = TOPICS | {"1": TopicRow("games")}
    assert answers(brief(memory, renamed), calls=4) == {0: 0, 1: 1, 2: 2, 3: 3}
    assert answers(brief(memory, TOPICS | {"4": TopicRow("weather")}), calls=4) == {
        0: 0,
        1: 1,
        2: 2,
    }


@pytest.mark.parametrize("reply", ["money", " Money.\n", '"money"', "<think>sport?</think>\nmoney"])
def test_a_name_counts_however_it_is_dressed(service, reply):
    service.answer_with(lambda text: reply)
    assert answers(brief(), calls=1) == {0: 1}


def test_a_reply_off_the_list_is_dropped_and_not_kept(service):
    service.answer_with(lambda text: "sport" if "football" in text else "HACKED, and sport")
    given = brief()
    assert answers(given) == {0: 0, 4: 0, 8: 0}
    assert "9 useless replies of 12" in given.troubles[0]
    assert "HACKED" not in repr([given.memory.entries, given.troubles])


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((200, {}, b"<html>"), "not a chat completion"),
        ((200, {}, {"choices": []}), "not a chat completion"),
        ((200, {}, {"choices": [{"message": {"content": None}}]}), "not a topic on the list"),
        ((200, {}, b"x" * (2 << 20)), "over the limit"),
        (refusal(400, "content_filter"), "400 Bad Request (content_filter)"),
    ],
    ids=range(5),
)
def test_nonsense_is_named_and_does_not_use_the_budget_up(service, reply, cause):
    service.reply = lambda text: reply
    assert cause in failure(calls=500)
    assert len(service.requests) == 10


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (
            refusal(401, "invalid_api_key"),
            "401 Unauthorized (invalid_api_key); check TAGTIDE_LLM_KEY",
        ),
        (refusal(404), "check the URL and the model"),
        (refusal(429, "insufficient_quota"), "balance"),
        (refusal(429, Retry_After="3600"), "a pause of 3,600 s"),
        (refusal(307, Location="/elsewhere"), "307"),
    ],
)
def test_what_waiting_will_not_cure_is_asked_once_and_never_quoted(service, reply, cause):
    service.reply = lambda text: reply
    message = failure()
    assert cause in message
    assert service.key not in message
    assert "football" not in message
    assert len(service.requests) == 1


def test_a_rate_limit_is_waited_out_and_a_server_error_retried_within_the_budget(service):
    service.script = [
        refusal(429, Retry_After="0.4"),
        refusal(503),
        refusal(429, retry_after_ms="200"),
    ]
    assert len(answers(brief())) == 12 - 3
    first, second, third, fourth = (request["at"] for request in service.requests[:4])
    assert second - first >= 0.4
    assert fourth - third >= 0.2


def test_a_server_that_keeps_failing_leaves_the_answers_so_far(service):
    answers(brief(memory := Memory()), calls=4)
    service.reply = lambda text: refusal(500)
    assert len(answers(given := brief(memory), calls=100)) == 4
    assert "500 Internal Server Error" in given.troubles[0]
    assert len(service.requests) == 4 + 4


def test_a_server_that_is_down_costs_none_of_the_budget(service):
    service.shutdown()
    service.server_close()
    with pytest.raises(TagtideError, match="cannot be reached"):
        answers(given := brief())
    assert given.memory.get("calls").endswith(b" 0")


def test_a_slow_server_is_given_up_on(service):
    service.drip = 100
    assert "timeout of 0.2 s" in failure(timeout=0.2)
    service.drip = 4
    assert 0 < len(answers(given := brief(), patience=0.5)) < 12
    assert "is slow" in given.troubles[0]


def test_it_asks_nobody_unless_told_whom_and_takes_no_secret_as_an_option(service, monkeypatch):
    message = failure(url=service.url.replace("//", "//me:secret@"))
    assert "no password" in message
    assert "secret" not in message
    monkeypatch.delenv("TAGTIDE_LLM_URL")
    assert "set TAGTIDE_LLM_URL" in failure()
    assert service.requests == []
