import re
import runpy
from pathlib import Path

import pytest

from gscan_agents.experiments.sweeps.plan import read_sweep

ROOT = Path(__file__).parent.parent
TABLES = runpy.run_path(str(ROOT / "benchmarks/tables.py"))
pytestmark = pytest.mark.parametrize("page", TABLES["PAGES"], ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


def test_tables_match_the_result_files(page):
    assert page.read_text("utf-8") == TABLES["rewritten"](page), "run python benchmarks/tables.py"


def test_samples_run(page, tmp_path, monkeypatch, saved):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")).replace("2_000_000", "100"), {})
    for text in blocks(page, "toml"):
        assert read_sweep(saved(text, "sweep.toml")).jobs


def test_commands_have_the_options_shown(page, gscan):
    for command, rest in re.findall(r"^gscan (\w+)([^#\n]*)", "".join(blocks(page, "sh")), re.M):
        assert set(re.findall(r"--[\w-]+", rest)) <= set(
            re.findall(r"--[\w-]+", gscan(command, "--help"))
        )


def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists()
