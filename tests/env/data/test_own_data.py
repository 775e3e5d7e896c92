"""Own training data, support sets and edited examples."""

import dataclasses
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from shared import MODEL

import gscan_agents
import gscan_env
from gscan_agents import check_agent, compare, data_loader, load_agent, train
from gscan_env import Dataset, Example, GscanError, Oracle, Support, audit, evaluate, load, roll_out

TINY = {"steps": 2, "evaluations": 1, "dev_examples": 4, "width": 16}
CIRCLES = [("circle", "red", 1, 0, 3), ("circle", "blue", 1, 2, 0), ("circle", "blue", 2, 4, 4)]
WITH_SUPPORT = MODEL.replace("previous):", "previous, support):").replace(
    "        return",
    "        x = x + self.words(support['command']).sum((1, 2))[:, None]\n        return",
)


def turned(dataset, count=20):
    some = dataset["train"].sample(count)
    return dataset.with_train([e.edited(agent=e.agent._replace(heading=1)) for e in some])


def test_a_fraction_lies_inside_a_larger_one_and_changes_nothing_else():
    whole, tenth, hundredth = (load(k=5, train_fraction=f) for f in (1, 0.1, 0.01))
    assert len(tenth["train"]) == pytest.approx(len(whole["train"]) / 10, abs=6)
    assert np.isin(hundredth["train"].rows, tenth["train"].rows).all()
    assert (hundredth.k, hundredth.vocabulary) == (5, whole.vocabulary)
    assert all(hundredth[name].digest == whole[name].digest for name in ("dev", "A", "G"))
    gap = compare(*(evaluate(Oracle(), each, "A", limit=9) for each in (whole, tenth)))
    assert gap.fingerprint == whole.fingerprint


def test_with_train_keeps_every_hold_out(data):
    fresh = data["train"][0].edited(agent=data["train"][0].agent._replace(heading=2))
    with pytest.warns(UserWarning, match="4 of the 5 examples: 2 meet a hold-out, and 2 more"):
        more = data.with_train([data["C"][0], data["G"][0], fresh, data["A"][0], data["dev"][0]])
    assert (len(more["train"]) - len(data["train"]), more["train"][-1]) == (1, fresh)
    other = load(extra_adverbs=1, per_adverb=5, grid_size=4)
    with pytest.raises(GscanError, match="grid of 4 cannot join"):
        data.with_train(other["train"][:1])
    wider = load(grid_size=4).with_train(other["train"].filter(adverb="manner1"))
    assert wider["train"].filter(adverb="manner1").oracle_answers()[0].tolist() == [True] * 5


@pytest.mark.parametrize("own", [False, True])
def test_a_run_keeps_its_data_compactly_and_resumes(data, here, gscan, own):
    dataset = Dataset.from_examples({k: list(data[k][:30]) for k in ("train", "dev", "random")})
    dataset = dataset if own else turned(data)
    train("imitation", "run", data=dataset, **TINY)
    assert (
        sum(Path("run", name).stat().st_size for name in ("data.npz", "examples.txt.gz")) < 50_000
    )
    shutil.move("run", "moved")
    assert "4 steps" in gscan("train", "imitation", "--out", "moved", "--steps", 4)
    gscan("evaluate", "moved", "--split", "A", "--limit", 9, "--json", "r.json")
    result = gscan_env.Result.read("r.json")
    assert (result.training.fingerprint, result.remarks("random")) == (dataset.fingerprint, [])
    assert result.fingerprint == (dataset if own else data).fingerprint
    with pytest.raises(GscanError, match="training data"):
        train("imitation", "moved", data=turned(data, 9), steps=4)
    Path("moved/examples.txt.gz").unlink()
    assert "cannot be put together" in gscan("evaluate", "moved", fails=True)


def test_a_sweep_derives_its_data_and_tells_its_cost(
    here, saved, gscan, small_file, jobs_in_this_process
):
    code = "def more(data):\n    return data.with_train(data['train'][:5])\n"
    saved(code, "aug.py")
    run = (
        f"kind = 'imitation'\nderive = 'aug.py:more'\ndata.dataset = '{small_file}'\nsplits = ['A']"
    )
    saved(f"[[runs]]\n{run}\nsettings = {{steps = 2, evaluations = 1}}", "s.toml")
    gscan("sweep", "s.toml")
    assert "already finished" in gscan("sweep", "s.toml")
    saved(code.replace(":5", ":6"), "aug.py")
    assert "training data" in gscan("sweep", "s.toml", fails=True)
    saved("[[runs]]\nkind = ['composer', 'ppo']\nsettings.steps = 130_000", "t.toml")
    out = gscan("sweep", "t.toml", "--dry-run")
    minutes = 100 * gscan_agents.open_run("composer").progress.cpu_seconds / 60
    assert f"take {minutes:.0f} core-minutes, besides scoring and 1 runs" in out


def test_only_the_words_that_are_scored_must_be_known(data, here, gscan):
    plain = {k: list(data[k].filter(adverb=[None, "hesitantly"])[:200]) for k in ("train", "dev")}
    train("imitation", "run", data=Dataset.from_examples(plain), **TINY)
    scored = "evaluate", "run", "--dataset", "compositional", "--limit", 9
    gscan(*scored, "--split", "A", "--filter", "adverb=hesitantly")
    assert "['cautiously']" in gscan(*scored, "--split", "G", fails=True)
    with pytest.raises(GscanError, match="cautiously"):
        roll_out(load_agent("run", data), data["G"][:2])


def test_support_has_the_rarest_words_and_never_the_question():
    data = load(k=3)
    questions = [data["G"][0], *data["train"].filter(adverb="cautiously"), data["A"][0]]
    found = data["train"].support_for(questions, 5)
    shots = [[e.command[-1] == "cautiously" for e in each] for each in found]
    assert shots[:2] == [[True] * 3 + [False] * 2, [True] * 2 + [False] * 3]
    assert not any(question in list(each) for question, each in zip(questions, found, strict=True))
    assert {e.command for e in found[-1]} == {questions[-1].command}
    again, other = (data["train"].support_for(questions[-1:], 5, seed)[0] for seed in (0, 1))
    assert list(again) == list(found[-1]) != list(other)
    batch = next(iter(data_loader(data["G"][:1], 1, support=Support(data["train"], 5))))
    assert torch.equal(batch["support"]["grid"][0], torch.tensor(found[0].grids).float())
    with pytest.raises(GscanError, match="too few examples"):
        data["train"][:3].support_for(questions, 4)


def test_a_model_gets_support_and_the_result_says_so(here, saved, gscan, small_file, data):
    name = f"{saved(WITH_SUPPORT, 'm.py')}:Mine"
    check_agent(name, data={"dataset": small_file})
    run = train(name, "run", data={"dataset": small_file}, support=2, **TINY)
    for count, flags in ((2, []), (0, ["--set", "support=0"])):
        gscan("evaluate", "run", "--split", "C", "--quick", "--json", f"{count}.json", *flags)
        assert gscan_env.Result.read(f"{count}.json").support.get("examples", 0) == count
    leaky = run.best_model().network.as_policy(run.task, support=Support(data["C"], 2))
    caveats = evaluate(leaky, data, "C", limit=4, quick=True).splits["red_squares"]["caveats"]
    assert "this split allows 0" in caveats[0]


@pytest.mark.parametrize("color", ["blue", "green"])
def test_a_target_that_does_not_fit_is_never_clean(color):
    (example,) = Dataset.from_examples({"A": [Example("walk to a red circle", (0, 0), CIRCLES)]})[
        "A"
    ]
    stale = dataclasses.replace(example, command=f"walk to a {color} circle")
    found = audit(Dataset.from_examples({"A": [example, stale]}))
    assert (found["passed"], found["wrong_targets"]["random"]["first"]) == (False, [1])
    caveats = evaluate(Oracle(), [stale]).splits["examples"]["caveats"]
    assert "the target does not fit the command" in " ".join(caveats)
    with pytest.raises(GscanError, match=r"is ambiguous|fits no object"):
        example.edited(command=stale.command)
    pair = example.edited(command="walk to a big blue circle")
    assert (pair.target, evaluate(Oracle(), [pair]).remarks("examples")) == ((4, 4), [])


@pytest.mark.parametrize("options", [{"dataset": "reascan", "resampling": 4}, {"rewired": 2}])
def test_an_edit_keeps_the_rules_of_its_data(options):
    examples = load(**options)["dev"].sample(12)
    assert [each.edited() for each in examples] == list(examples)
    assert roll_out(Oracle(), list(examples)).exact_match.all()
    elsewhere = [next(o for o in e.objects if o[3:] != e.target)[3:] for e in examples]
    stale = [dataclasses.replace(e, target=t) for e, t in zip(examples, elsewhere, strict=True)]
    assert Dataset.from_examples({"A": stale}, examples.table.language)["A"].misnamed().all()
