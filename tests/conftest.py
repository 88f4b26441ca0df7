import os
import subprocess
import sys

import pytest

import tagtide
from tests.support.news import make_news

pytest_plugins = ["tests.support.servers"]

_KEPT_VARIABLES = {"TAGTIDE_CACHE_DIR", "TAGTIDE_TEST_SERVER"}


@pytest.fixture(autouse=True)
def _own_settings_and_state(monkeypatch, tmp_path_factory):
    for name in [name for name in os.environ if name.startswith("TAGTIDE_")]:
        if name not in _KEPT_VARIABLES:
            monkeypatch.delenv(name)
    monkeypatch.setenv("TAGTIDE_STATE_DIR", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(scope="session")
def cli():
    """Runs the real command. It must succeed unless `ok=False`, and never shows a traceback."""

    def run(*arguments, ok=True, timeout=180, **options):
        command = [sys.executable, "-m", "tagtide", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode == 0) == ok, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def news():
    return make_news(30)


@pytest.fixture(scope="session")
def model(news):
    return tagtide.train(news)


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "news.model"
    model.save(path)
    return path
