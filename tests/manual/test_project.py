"""What the README prints is true, and the project's files agree on its version."""

import re
import tomllib

from shared import ROOT

from doc_tables.gallery_page import SECTIONS


def test_the_readme_shows_what_its_snippet_prints(capsys):
    readme = (ROOT / "README.md").read_text("utf-8")
    code, shown = re.search(r"```python\n(.*?)```\s+```text\n(.*?)```", readme, re.S).groups()
    exec(code, {})
    assert capsys.readouterr().out.split() == shown.split()


def test_the_version_is_the_same_everywhere():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
    assert re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.M)[1] == version


def test_the_gallery_has_a_gif_for_each_entry_and_no_other():
    wanted = {entry.file_name for entries in SECTIONS.values() for entry in entries}
    assert {path.name for path in (ROOT / "docs/images/gallery").iterdir()} == wanted
