"""A property test: whatever a researcher edits and runs again, no row mixes two agents."""

import contextlib
import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from shared import SEEDED

from gscan_agents.cli import main
from gscan_agents.experiments.groups import find_documents, grouped, read_results
from gscan_env.evaluation.results import RESULT_FORMAT

MODEL = """
import torch, gscan_agents, helper

class Mine(gscan_agents.SequenceModel):
    def __init__(self, task, width: int = 1):
        super().__init__()
        self.register_buffer("made", torch.tensor([{version}, helper.VERSION, width]))
        self.bias = torch.nn.Parameter(torch.randn(7) - 9 * (torch.arange(7) < 6))

    def forward(self, grid, command, previous):
        return self.bias.expand(*previous.shape, 7)

    def as_policy(self, task):
        policy = super().as_policy(task)
        policy.result_entries = {{"truth": [*self.made.tolist(), {version}, helper.VERSION]}}
        return policy
"""


def gscan(*arguments):
    with contextlib.suppress(SystemExit):
        main(list(map(str, arguments)))


class Day(RuleBasedStateMachine):
    """The model writes what truly made it into each result, whatever our record says."""

    data = None

    def __init__(self):
        super().__init__()
        os.chdir(tempfile.mkdtemp(dir=self.data.parent))
        self.versions, self.width, self.k, self.steps = {"mine": 0, "helper": 0}, 1, 1, 2
        self.kept, self.notes = set(), {}
        self.write_code()

    def write_code(self, comment=""):
        Path("mine.py").write_text(MODEL.format(version=self.versions["mine"]) + comment)
        Path("helper.py").write_text(f"VERSION = {self.versions['helper']}\n{comment}")

    @rule(file=st.sampled_from(["mine", "helper", None]), version=st.integers(0, 1))
    def edit_code(self, file, version):
        self.versions |= {file: version}
        self.write_code("# a comment" * (file is None))

    @rule(width=st.integers(1, 2), k=st.integers(1, 2), steps=st.integers(2, 3))
    def edit_settings(self, width, k, steps):
        self.width, self.k, self.steps = width, k, steps

    @rule(seed=st.integers(0, 1), out=st.sampled_from(["own.json", "other.json"]))
    def train_or_resume_and_evaluate(self, seed, out):
        options = "--dataset", self.data, "--k", self.k, "--set", f"width={self.width}"
        run = "--out", f"run{seed}", "--seed", seed, "--steps", self.steps
        gscan("train", "mine.py:Mine", *run, *options)
        gscan("evaluate", f"run{seed}", "--split", "A", "--label", "mine", "--json", out)

    @rule(seeds=st.sampled_from([[0], [1], [0, 1]]), redo=st.booleans())
    def sweep(self, seeds, redo):
        Path("s.toml").write_text(
            f"[[runs]]\nname = 'mine'\nkind = 'mine.py:Mine'\nseeds = {seeds}\nsplits = ['A']\n"
            f"data = {{ dataset = {json.dumps(str(self.data))}, k = {self.k} }}\n"
            f"settings = {{ steps = {self.steps}, width = {self.width} }}"
        )
        gscan("sweep", "s.toml", *["--redo"] * redo)

    @rule(edit=st.booleans())
    def copy_a_result_and_report(self, edit):
        for path in list(find_documents(Path(), RESULT_FORMAT))[:1]:
            shutil.copy(path, f"copy of {path.name}")
        gscan("report", ".", "--out", "table.csv")
        if edit and (table := Path("table.csv")).exists():
            table.write_bytes(b"my row\n" + table.read_bytes())
            self.notes[table] = table.read_bytes()

    @invariant()
    def no_row_mixes_two_records_and_nothing_is_lost(self):
        assert all(path.read_bytes() == content for path, content in self.notes.items())
        files = [json.loads(p.read_text()) for p in Path().rglob("*.json*") if p.name != "run.json"]
        now = {str([f["weights"], f["truth"], f["training"]["settings"]]) for f in files}
        assert self.kept <= now
        self.kept = now
        groups = grouped(read_results(Path()).values()) if files else []
        assert len({(group.label, group.data) for group in groups}) == len(groups)
        for group in groups:
            made = {
                str([r["truth"], r.data["k"], len(r.training.progress.curve)])
                for r in group.results
            }
            assert (len(made), len(set(group.seeds))) == (1, len(group.seeds))


@pytest.mark.usefixtures("jobs_in_this_process")
def test_a_day_of_editing_and_running_again(here, small_file):
    Day.data = Path(shutil.copy(small_file, here))
    run_state_machine_as_test(
        Day, settings=settings(SEEDED, max_examples=8, stateful_step_count=14)
    )
