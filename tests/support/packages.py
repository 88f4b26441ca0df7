"""Installs packages into a folder of their own, for commands to find through real entry points."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from tagtide.chain.registry import registry
from tagtide.plugin import hookimpl, register

ROOT = Path(__file__).parents[2]


def install(target, *projects):
    """Returns the PYTHONPATH that finds them. Nothing is downloaded."""
    command = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable]
    command += ["--offline", "--no-cache", "--no-deps", "--no-build-isolation", "--target", target]
    done = subprocess.run([*command, *projects], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return str(target)


def declare(target, plugin, source):
    """A one-module package `plugin`-package, written straight into `target` as pip would."""
    module = f"{plugin.replace('-', '_')}_module"
    info = target / f"{plugin.replace('-', '_')}_package-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {plugin}-package\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[tagtide]\n{plugin} = {module}\n")
    (target / f"{module}.py").write_text(source, "utf-8")
    return str(target)


def with_inherited(python_path):
    return os.pathsep.join(filter(None, (python_path, os.environ.get("PYTHONPATH"))))


def run_pytest(python_path, *arguments):
    """Run a package's own tests, none of which may fail."""
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    variables = os.environ | {"PYTHONPATH": with_inherited(python_path)}
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def lend_stages(monkeypatch, **stages):
    """Registers them for one test."""
    monkeypatch.setattr(registry(), "stages", list(registry().stages))
    register(SimpleNamespace(register_stages=hookimpl(lambda: stages)))
