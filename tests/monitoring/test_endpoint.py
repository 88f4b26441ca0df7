import socket

import pytest

from tagtide.errors import ConfigError
from tagtide.monitoring.endpoint import listen


@pytest.mark.parametrize("setting", ["", "0", ":0", "127.0.0.1:0"])
def test_it_listens_on_loopback_unless_told_otherwise(setting):
    with listen(setting) as endpoint:
        assert endpoint.socket.getsockname()[0] == "127.0.0.1"


def test_it_can_be_switched_off():
    assert listen("off") is None


@pytest.mark.parametrize("setting", ["yes", "70000", "http://127.0.0.1:80", "127.0.0.1:", "a..b:1"])
def test_an_address_that_cannot_be_read_is_refused(setting):
    with pytest.raises(ConfigError, match="PORT, HOST:PORT or off"):
        listen(setting)


def test_a_chosen_port_that_is_taken_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(ConfigError, match=f"{port}: Address already in use"):
            listen(str(port))
