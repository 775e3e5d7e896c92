"""Support sets."""

import pytest
import torch
from shared import MODEL

import gscan_env
from gscan_agents import check_agent, data_loader, train
from gscan_env import GscanError, Support, evaluate, load

TINY = {"steps": 2, "evaluations": 1, "dev_examples": 4, "width": 16}
WITH_SUPPORT = MODEL.replace("previous):", "previous, support):").replace(
    "        return",
    "        x = x + self.words(support['command']).sum((1, 2))[:, None]\n        return",
)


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
