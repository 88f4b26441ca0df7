"""The files in deploy/ and systemd/, checked by the programs that will read them."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tagtide.runtime.settings import Settings, load_settings

ROOT = Path(__file__).parents[2]
UNITS = sorted(ROOT.glob("systemd/*.service"))
CONFIG = ROOT / "deploy/tagtide.toml"

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="systemd runs on Linux alone")


def run(program, *arguments, package, **options):
    if not shutil.which(program):
        pytest.fail(f"this test needs {program}; install the package {package}")
    done = subprocess.run([program, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@linux_only
@pytest.mark.parametrize("unit", UNITS)
def test_systemd_has_nothing_to_say_about_the_unit(unit):
    # It exits 0 on a setting that it does not know, so silence is the test.
    assert run("systemd-analyze", "verify", unit, package="systemd") == ""


@linux_only
@pytest.mark.parametrize("unit", UNITS)
def test_the_unit_is_hardened_but_lets_numba_run_its_code(unit):
    arguments = ("security", "--offline=true", "--threshold=25", unit)
    report = run("systemd-analyze", *arguments, package="systemd")
    assert "may create writable executable memory" in report


def test_the_alerts_fire_when_they_should():
    run("promtool", "check", "rules", ROOT / "deploy/alerts.yaml", package="prometheus")
    run("promtool", "test", "rules", ROOT / "deploy/alerts_test.yaml", package="prometheus")


def test_every_alert_is_tested_and_explained():
    def named(path):
        return set(re.findall(r"\bTagtide[A-Z]\w+", (ROOT / path).read_text()))

    alerts = named("deploy/alerts.yaml")
    assert alerts == named("deploy/alerts_test.yaml") == named("docs/operations.md")


def test_the_example_config_loads_and_removes_nothing():
    settings = load_settings(CONFIG)
    assert settings.redis == "redis://127.0.0.1:6379"
    assert (settings.keep_input, settings.keep_labels, settings.keep_dead) == (None, None, None)


def test_the_example_config_loads_with_every_example_switched_on(tmp_path):
    path = tmp_path / "all.toml"
    path.write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", CONFIG.read_text()))
    settings = load_settings(path)
    assert settings.keep_labels == 7 * 86400
    assert settings.copy_fields == ("url", "site")


@pytest.mark.parametrize("path", [*UNITS, ROOT / "deploy/Dockerfile", ROOT / "deploy/compose.yaml"])
def test_every_variable_is_one_that_tagtide_reads(path):
    known = {*Settings.__struct_fields__, "config", "cache_dir", "state_dir"}
    used = {name.lower() for name in re.findall(r"TAGTIDE_(\w+)", path.read_text())}
    assert used
    assert used <= known
