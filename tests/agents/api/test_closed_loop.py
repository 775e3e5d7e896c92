"""Closed loops, own losses, beams and the quick mode."""

import itertools
import math

import gymnasium as gym
import numpy as np
import pytest
import torch
from shared import MODEL, ROOT

import gscan_env
from gscan_agents import SequenceModel, check_agent, data_loader, load_agent, train
from gscan_agents.api.decoding import beam_search, greedy
from gscan_env import GscanError, Task, evaluate, roll_out
from gscan_env.utils import progress

WATCHER = (ROOT / "demos/closed_loop.py").read_text()
TINY = {"steps": 2, "evaluations": 1, "dev_examples": 2, "width": 8}


def test_training_and_scoring_show_the_grid_before_each_action(data):
    examples = data["H"].sample(6)
    batch = next(iter(data_loader(examples, 6, closed_loop=True, shuffle=False)))
    env = gym.make("gSCAN-v0", dataset=examples)
    for i, example in enumerate(examples):
        grids = [env.reset(options={"index": i})[0]["grid"]]
        grids += [env.step(action)[0]["grid"] for action in example.actions]
        assert np.array_equal(batch["grid"][i, : len(grids)], grids)

    class Recites(SequenceModel):
        closed_loop = True

        def forward(self, grid, command, previous):
            assert torch.equal(grid, batch["grid"][:1, : previous.shape[1]])
            return torch.eye(7)[batch["actions"][:1, : previous.shape[1]]]

    assert roll_out(Recites().as_policy(Task.of(data)), examples[:1]).exact_match.all()
    with pytest.raises(GscanError, match="leave the beam out"):
        Recites().as_policy(Task.of(data), beam=2)


@pytest.mark.parametrize("pointing", [0.0, 0.5])
def test_an_own_loss_is_used_and_the_result_says_what_it_read(here, saved, small_file, pointing):
    name, data = f"{saved(WATCHER, 'w.py')}:Watcher", gscan_env.load(small_file)
    run = train(name, "run", data=data.source, pointing=pointing, **TINY)
    point = run.progress.curve[0]
    assert point["loss"] == pytest.approx(point["actions"] + point.get("target", 0), abs=1e-4)
    result = evaluate(load_agent("run", data), data, "A", limit=2)
    assert ("target" in point) == ("target cell" in "".join(result.notes)) == bool(pointing)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[grid.flatten(2),", "[grid.flip(1).flatten(2),", "sees later grids"),
        ("loss(self, batch)", "loss(self, logits, batch)", r"loss\(batch\)"),
        ("return terms", "return 0.5", "tensor of one number"),
    ],
)
def test_the_check_covers_them(here, saved, small_file, old, new, message):
    check_agent(f"{saved(WATCHER, 'good.py')}:Watcher", data={"dataset": small_file}, pointing=1)
    with pytest.raises(GscanError, match=message):
        check_agent(
            f"{saved(WATCHER.replace(old, new), 'bad.py')}:Watcher", data={"dataset": small_file}
        )


def test_the_check_covers_the_beam(here, saved, small_file):
    flags_only = """
    def select_rows(self, state, rows):
        return super().select_rows(state, rows.nonzero()[:, 0])
"""
    with pytest.raises(GscanError, match="for --beam"):
        check_agent(f"{saved(MODEL + flags_only, 'bad.py')}:Mine", data={"dataset": small_file})


def test_a_wide_beam_finds_the_likeliest_sequence():
    tables = torch.randn(20, 4, 8, 7, generator=torch.Generator().manual_seed(0))
    tables[:, 0, :, 6], tables[:, 3, :, 6] = -9, 99

    def step(state, symbols):
        rows, places = state
        return tables[rows, places, symbols], (rows, places + 1)

    def chance(row, sequence):
        steps = enumerate(itertools.pairwise((7, *sequence, 6)))
        return math.prod(tables[row, i, a].softmax(0)[b].item() for i, (a, b) in steps)

    start = step, (torch.arange(20), torch.zeros(20).long()), torch.full((20,), 7), 4
    every = [s for n in range(4) for s in itertools.product(range(6), repeat=n)]
    best = [list(max(every, key=lambda s: chance(row, s))) for row in range(20)]
    wide, narrow, plain = (
        [found[i].tolist() for i in range(20)]
        for found in (beam_search(*start, 300), beam_search(*start, 1), greedy(*start))
    )
    assert wide == best != narrow == plain


@pytest.mark.parametrize("agent", ["seq2seq", "transformer"])
def test_the_beam_is_on_the_record(gscan, here, agent):
    gscan("evaluate", agent, "--split", "A", "--limit", 30, "--beam", 3, "--json", "r.json")
    result = gscan_env.Result.read("r.json")
    assert (result.decoding, result.splits["random"]["exact_match"] > 90) == ("beam 3", True)
    plain = "evaluate", agent, "--split", "A", "--limit", 30, "--json", "r.json"
    assert "decoding beam 3, not greedy" in gscan(*plain, fails=True)
    assert "open-loop" in gscan("evaluate", "composer", "--beam", 2, fails=True)


def test_the_quick_mode_gives_the_same_exact_match_alone(data):
    policy, examples = load_agent("transformer", data), data["H"].sample(60)
    whole, quick = (roll_out(policy, examples, quick=each) for each in (False, True))
    assert 0 < whole.exact_match.sum() < 60
    assert np.array_equal(whole.exact_match, quick.exact_match)
    assert quick.actions.lengths.sum() < whole.actions.lengths.sum()
    scores = evaluate(policy, examples, quick=True).splits["pull_spinning"]
    assert (scores["token_accuracy"], scores["goal_reached"]) == (None, None)


def test_a_log_shows_progress_with_an_estimate(data, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_LOG_SECONDS", 0)
    evaluate(gscan_env.Oracle(), data, "A", limit=9, progress=True)
    assert "rolling out: 100%, about 0:00:00 left" in capsys.readouterr().err


def test_the_baselines_auxiliary_loss(here, data, small_file):
    losses = [
        train(
            "seq2seq", f"r{w}", data={"dataset": small_file}, steps=1, hidden=8, auxiliary=w
        ).progress
        for w in (0, 0.3)
    ]
    assert [each.read_target for each in losses] == [False, True]
    gap = losses[1].curve[0]["loss"] - losses[0].curve[0]["loss"]
    assert gap == pytest.approx(0.3 * math.log(36), rel=0.3)
