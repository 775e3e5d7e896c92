"""The manual's snippets run, in order and on tiny budgets, and its tables match the results."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import tables
from gscan_agents.lookup.kinds import Kind
from gscan_env import Examples
from gscan_env.evaluation import probe
from gscan_env.loading.spec import DataSpec

pytestmark = pytest.mark.parametrize(
    "page", tables.PAGES, ids=lambda page: page.relative_to(tables.ROOT).as_posix()
)
NEEDS_MORE = re.compile(
    r"gscan (demo|play|download|evaluate llm|watch(?!.*--save))|--slurm|cuda|\.vec|benchmarks/"
)
"""A window, a network, a cluster, a GPU or large files. Only their options are checked."""
LARGE_NUMBER = re.compile(r"\b\d+(_000)+\b")
"""The manual writes a budget with underscores, as in 2_000_000, so that it can be shrunk here."""


def test_tables_match_the_result_files(page):
    assert page.read_text("utf-8") == tables.rewritten(page), "run python benchmarks/tables.py"


def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists()
    for path in re.findall(r"\b(?:demos|tests|benchmarks)/[\w/.-]*\w", page.read_text("utf-8")):
        assert (tables.ROOT / path).exists()


@pytest.fixture
def tiny_budgets(jobs_in_this_process, monkeypatch):
    config, sample, spec = Kind.config, Examples.sample, DataSpec.of

    def one_step(self, recipe, settings):
        return config(self, recipe, {**settings, "steps": 1, "evaluations": 1, "dev_examples": 2})

    def few(self, count, seed=0):
        return sample(self, count if count and count < 200 else 6, seed)

    def small(options):
        large = options.get("dataset") in ("spatial", "reascan", "length")
        return spec({**options, "resampling": 1} if large else options)

    monkeypatch.setattr(Kind, "config", one_step)
    monkeypatch.setattr(Examples, "sample", few)
    monkeypatch.setattr(DataSpec, "of", small)
    # An untrained model runs every example to the step limit, so even checking it is slow.
    monkeypatch.setattr(probe, "_EXAMPLES_IN_ALL", 2)
    monkeypatch.setattr(probe, "_FEWEST_OF_A_SPLIT", 1)


def test_snippets_run(page, here, gscan, tiny_budgets, monkeypatch):
    shutil.copytree(tables.ROOT / "demos", "demos")
    monkeypatch.syspath_prepend(here)
    names = {}
    for language, text in re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.S):
        if file := re.match(r"# (\S+\.\w+)\n", text):
            Path(file[1]).write_text(text[file.end() :], "utf-8")
        if language == "python":
            exec(LARGE_NUMBER.sub("3", text), names)
        for line in re.findall(r"^gscan .*", text, re.M):
            command, _, _ = line.partition(" #")  # As in a shell, "gold=#b8860b" is no comment.
            words = shlex.split(command)[1:]
            if NEEDS_MORE.search(line):
                known = re.findall(r"--[\w-]+", gscan(words[0], "--help"))
                assert {word for word in words if word.startswith("--")} <= set(known)
            else:
                assert gscan(*words)
