"""Every agent trains, resumes and acts on a CUDA GPU. Without one, these tests are skipped."""

import pytest
import torch

import gscan_env
from gscan_agents import load_agent, open_run, train
from gscan_agents.lookup.kinds import find_kind
from gscan_agents.lookup.registry import kinds, shipped_models

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")

# The composer has no named recipe, and takes its defaults under the name "cpu".
RECIPES = [(kind, name) for kind in kinds() for name in find_kind(kind).agent.recipes or ["cpu"]]


@pytest.mark.parametrize(("kind", "recipe"), RECIPES)
def test_a_run_moves_between_the_gpu_and_the_cpu(kind, recipe, data, tmp_path):
    settings = {"recipe": recipe, "evaluations": 1, "dev_examples": 8}
    run = train(kind, tmp_path, data=data.source, device="cuda", steps=2, **settings)
    assert torch.cuda.get_device_name() in run.hardware

    # The inducer searches once, so it has no further steps to take.
    if kind != "inducer":
        assert train(kind, tmp_path, device="cpu", steps=3).progress.step == 3
        assert train(kind, tmp_path, device="cuda", steps=4).progress.step == 4

    policy = load_agent(tmp_path, data, device="cuda")
    assert len(gscan_env.roll_out(policy, data["dev"].sample(4)).exact_match) == 4


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_scores_alike_on_both(name):
    data = open_run(name).data_spec({}).load()
    examples = data["dev" if "dev" in data else "train"].sample(100)
    on_cpu, on_gpu = (
        gscan_env.roll_out(load_agent(name, data, device=device), examples).exact_match
        for device in ("cpu", "cuda")
    )
    # The two round differently, which may tip a close choice.
    assert (on_cpu != on_gpu).sum() <= 2
