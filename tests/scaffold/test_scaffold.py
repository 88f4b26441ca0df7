import shutil
import tomllib

import pytest

from tagtide.chain.stages import KINDS
from tagtide.errors import PluginError
from tagtide.scaffold import write_plugin
from tests.support.packages import ROOT, install, run_pytest

# Besides the usual form: a Python keyword, capitals, and names that the templates import.
NAMES = dict(
    zip(KINDS, ["my-idea", "import", "Top_10", "path", "stage", "recipe", "brief"], strict=True)
)


def test_each_kind_unedited_installs_and_passes_its_own_tests(tmp_path):
    folders = [write_plugin(kind, name, tmp_path) for kind, name in NAMES.items()]
    report = run_pytest(install(tmp_path / "site", *folders), *folders)
    assert f"{2 * len(KINDS)} passed" in report


def test_the_package_does_not_ask_an_index_for_tagtide(tmp_path):
    project = tomllib.loads(
        (write_plugin("reader", "lead", tmp_path) / "pyproject.toml").read_text()
    )
    assert (project["project"]["name"], project["project"]["dependencies"]) == ("tagtide-lead", [])


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [
        ("tokeniser", "mine", "did you mean 'tokenizer'"),
        ("reader", "../mine", "cannot name a package"),
        ("reader", "分词", "cannot name a package"),
        ("reader", "2nd", "start with a letter"),
        ("reader", "none", "reserved"),
        ("classifier", "nb", "tagtide already uses 'nb'"),
    ],
)
def test_a_bad_kind_or_name_writes_nothing(tmp_path, kind, name, message):
    (tmp_path / "here").mkdir()
    with pytest.raises(PluginError, match=message):
        write_plugin(kind, name, tmp_path / "here")
    assert list(tmp_path.rglob("*")) == [tmp_path / "here"]


def test_an_existing_folder_is_left_as_it_is(tmp_path):
    readme = write_plugin("reader", "mine", tmp_path) / "README.md"
    readme.write_text("my notes")
    with pytest.raises(PluginError, match="already exists"):
        write_plugin("tokenizer", "mine", tmp_path)
    assert readme.read_text() == "my notes"


def test_plugins_from_the_first_releases_scaffold_and_tutorial_work_unchanged(tmp_path):
    shutil.unpack_archive(ROOT / "tests/fixtures/0.1.0/plugins.zip", tmp_path / "old")
    folders = sorted((tmp_path / "old").iterdir())
    assert "14 passed" in run_pytest(install(tmp_path / "site", *folders), *folders)
