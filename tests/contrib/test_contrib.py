"""Installs the packages in contrib/, and runs their own tests through their entry points."""

import pytest

from tests.support.packages import ROOT, install, run_pytest


@pytest.mark.parametrize(
    ("package", "tests"),
    [("char-ngrams", "tests"), ("embeddings", "tests/test_embeddings.py"), ("feeds", "tests")],
)
def test_a_package_installs_alone_and_passes_its_tests(package, tests, tmp_path):
    folder = ROOT / "contrib" / package
    assert "skipped" not in run_pytest(install(tmp_path, folder), folder / tests)
