import pytest

from tagtide.cli.credentials import without_credentials


@pytest.mark.parametrize(
    "arguments",
    [
        ["status", "redis://:hunter2@127.0.0.1"],
        ["status", "rediss://me:1/hunter2 \"x'@y@127.0.0.1:6380/0"],
        ["status", "unix:///run/redis.sock?db=1&password=hunter2"],
        ["status", "me:hunter2@127.0.0.1"],
        ["redis://hunter2@127.0.0.1"],
        ["--config", "redis://:hunter2//@127.0.0.1", "status"],
        ["status", "redis://:hunter2\\@127.0.0.1"],
    ],
)
def test_a_misplaced_url_is_shown_without_its_password(cli, arguments):
    done = cli(*arguments, ok=False)
    assert "hunter2" not in done.stdout + done.stderr
    assert "***" in done.stderr


@pytest.mark.parametrize(
    "message",
    ["https://site.test/@name/feed", "http://site.test:80/@name", "ask a@b.test: it is 1/2"],
)
def test_other_messages_are_left_alone(message):
    assert without_credentials(message) == message


def test_a_url_from_a_file_or_a_library_is_hidden_too():
    message = '{"error": "cannot reach redis://me:a/b@c@host:1/0", "to": "a@b"}'
    assert without_credentials(message) == message.replace("me:a/b@c@", "***@")
