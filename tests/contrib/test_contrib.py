"""Installs the packages in contrib/, and runs their own tests through their entry points."""

import pytest

from tests.support.packages import ROOT, install, run_pytest


@pytest.mark.parametrize("package", sorted(path.name for path in (ROOT / "contrib").iterdir()))
def test_a_package_installs_alone_and_passes_its_tests(package, tmp_path):
    folder = ROOT / "contrib" / package
    assert " passed" in run_pytest(install(tmp_path, folder), folder / "tests")
