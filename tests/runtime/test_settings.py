import re
from pathlib import Path

import pytest

from tagtide.errors import ConfigError
from tagtide.runtime.settings import Settings, load_settings


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "tagtide.toml").write_text(text, "utf-8")
        return tmp_path / "tagtide.toml"

    return write


def test_a_flag_beats_a_variable_which_beats_the_file(config, monkeypatch):
    path = config('\ufeffstream = "file"\nworkers = 2\ntop = 1\nburst = true')
    monkeypatch.setenv("TAGTIDE_STREAM", "variable")
    monkeypatch.setenv("TAGTIDE_WORKERS", "3")
    settings = load_settings(path, stream="flag", workers=None, burst=None)
    assert (settings.stream, settings.workers, settings.top, settings.burst) == ("flag", 3, 1, True)


@pytest.mark.parametrize(
    ("name", "written", "meant"),
    [
        ("claim_after", "500ms", 0.5),
        ("retrain_every", "1.5h", 5400),
        ("keep_input", "7d", 604_800),
        ("keep_labels", "0s", 0),
        ("batch_bytes", "2MiB", 2**21),
        ("copy_fields", "url, 来源", ("url", "来源")),
        ("burst", "true", True),
        ("password", "0123", "0123"),
    ],
)
def test_variables_are_read_as_people_write_them(monkeypatch, name, written, meant):
    monkeypatch.setenv(f"TAGTIDE_{name.upper()}", written)
    assert getattr(load_settings(), name) == meant


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("wrokers = 2", "unknown key `wrokers`; did you mean `workers`"),
        ("[worker]\ncount = 2", "unknown key `worker`"),
        ("workers = 0", "workers in .*tagtide.toml"),
        ("claim_after = 30", "claim_after .* with its unit"),
        ('claim_after = "0s"', "claim_after"),
        ('start = "now"', "beginning, end"),
        ('encoding = "klingon"', "klingon"),
        ('encoding = "base64"', "base64"),
        ("stream = ", "not valid TOML"),
    ],
)
def test_a_mistake_is_named(config, text, said):
    with pytest.raises(ConfigError, match=said):
        load_settings(config(text))


def test_a_password_in_a_variable_beats_a_password_file_in_the_config(config, monkeypatch):
    monkeypatch.setenv("TAGTIDE_PASSWORD", "hunter2")
    settings = load_settings(config('password_file = "/nowhere"'))
    assert (settings.password, settings.password_file) == ("hunter2", "")
    assert "hunter2" not in repr(settings)


def test_every_setting_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/configuration.md").read_text("utf-8")
    assert set(Settings.__struct_fields__) <= set(re.findall(r"`(\w+)`", manual))
