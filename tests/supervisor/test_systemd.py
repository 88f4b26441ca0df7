import os
import socket
import sys

import pytest

from tagtide.supervisor.systemd import Systemd

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="systemd runs on Linux alone")


@pytest.fixture
def heard(monkeypatch):
    """What a manager on an abstract socket has been told."""
    name = f"tagtide-test-{os.urandom(8).hex()}"
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0{name}")

        def messages():
            manager.sendto(b"end", f"\0{name}")
            return list(iter(lambda: manager.recv(4096), b"end"))

        yield messages


def test_a_status_is_sent_once_and_as_one_line(heard):
    systemd = Systemd()
    systemd.show("tagging\nREADY=1")
    systemd.show("tagging\nREADY=1")
    assert heard() == [b"STATUS=tagging READY=1"]


@pytest.mark.parametrize(("ours", "messages"), [(True, [b"WATCHDOG=1"]), (False, [])])
def test_only_our_own_watchdog_is_fed_and_only_when_due(heard, monkeypatch, ours, messages):
    monkeypatch.setenv("WATCHDOG_USEC", "3600000000")
    monkeypatch.setenv("WATCHDOG_PID", str(os.getpid() if ours else os.getppid()))
    systemd = Systemd()
    systemd.feed_watchdog()
    systemd.feed_watchdog()
    assert heard() == messages
