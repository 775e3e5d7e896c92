"""The attention network, and the short cuts by which it reads a scene."""

import gymnasium as gym
import numpy as np
import pytest
import torch

import gscan_env
from gscan_agents.layers import AttentionFeatures, Looks
from gscan_agents.layers.attention import eye
from gscan_agents.layers.attention.frames import WorldFrame
from gscan_agents.layers.attention.tokens import Bins, tokens_of
from gscan_env import GscanError


@pytest.mark.parametrize("cell_shape", [(1, 1, 12), (1, 1, 7), (16, 16, 3)])
def test_the_numbers_and_the_table_give_the_scenes_back(cell_shape):
    # There are more looks than the first table has room for, and some differ in a single byte.
    rng = np.random.default_rng(0)
    distinct = np.repeat(rng.integers(256, size=(300, *cell_shape), dtype=np.uint8), 2, axis=0)
    distinct[::2, -1, -1, -1] ^= 128
    cells = distinct[rng.permutation(900).reshape(100, 3, 3) % len(distinct)]
    height, width, channels = cell_shape
    scenes = cells.transpose(0, 1, 3, 2, 4, 5).reshape(100, 3 * height, 3 * width, channels)

    looks = Looks(cell_shape)
    numbers = np.concatenate([looks.number(scenes[:10]), looks.number(scenes[10:])])
    assert np.array_equal(looks.table[numbers], cells)
    assert len(looks.table) == len(distinct)


def test_the_cells_of_one_look_make_one_token():
    cells = np.array([[[5, 0, 0], [0, 0, 0], [0, 0, 2]], np.full((3, 3), 2)], np.int32)
    tokens = tokens_of(cells, 6, Bins(np.arange(3), 3), torch.device("cpu"))
    assert tokens.looks[0].tolist() == [5, 0, 2]
    assert (7 * tokens.places[0]).round().tolist() == [
        [7, 0, 0, 7, 0, 0],
        [2, 3, 2, 2, 3, 2],
        [0, 0, 7, 0, 0, 7],
    ]
    assert tokens.padding.softmax(1)[1].tolist() == [1, 0, 0]


def test_the_world_frame_measures_from_the_cell_in_which_it_finds_the_agent():
    agent, target = 1, 2
    cells = np.array([[[0, agent, 3], [target, 4, 0], [0, 0, 0]]], np.int32)
    frame, features = WorldFrame(5), torch.eye(5)
    frame.agent_query.weight.data = 100 * features[agent, None]
    tokens = tokens_of(cells, 5, frame.bins(3), features.device)

    at_target = tokens.places[tokens.looks == target][None]
    values = torch.arange(10.0, 15.0)[:, None]
    signs, near = frame(at_target, cells, values, tokens, features[tokens.looks])
    assert signs.flatten().tolist() == [0, 0, 1, 1, 0, 0]  # It is below, and to the left.
    assert near.flatten().tolist() == [11, 0, 13, 14, 10]  # Here, off the grid, right, below, left.


def observed(**arguments):
    envs = gym.make_vec("gSCAN-v0", 6, **arguments)
    envs.reset(seed=0)
    return envs.single_observation_space, envs.step(np.arange(6))[0]


@pytest.mark.parametrize("observation", ["grid", "pixels"])
@pytest.mark.parametrize(
    "view", [{}, {"view": "egocentric"}, {"view": "egocentric", "view_size": 1}]
)
def test_a_row_does_not_depend_on_the_others(observation, view):
    space, batch = observed(observation=observation, **view)
    network = AttentionFeatures(space, 16).eval()
    alone = network({key: part[4:5] for key, part in batch.items()})
    assert torch.allclose(network(batch)[4:5], alone, atol=1e-5)


def test_no_token_id_or_channel_is_special():
    """Permuting its weights undoes a permutation of its inputs, so it learns as well from those."""
    space, batch = observed(view="egocentric")
    rng, network = np.random.default_rng(0), AttentionFeatures(space, 16, heads=1)
    weights = network.state_dict()
    weights["queries.weight"].normal_()
    before = network(batch)

    channels = rng.permutation(batch["grid"].shape[-1])
    new_id = np.r_[0, 1 + rng.permutation(network.vocabulary_size - 1)]  # 0 stays the padding.
    old_id = np.argsort(new_id)
    weights["queries.weight"] = weights["queries.weight"][old_id][:, channels]
    weights["words.weight"] = weights["words.weight"][old_id]
    weights["values.weight"] = weights["values.weight"][:, channels]
    permuted = batch | {"grid": batch["grid"][..., channels], "command": new_id[batch["command"]]}
    assert not torch.allclose(network(permuted), before, atol=1e-3)
    network.load_state_dict(weights)
    assert torch.allclose(network(permuted), before, atol=1e-5)


def test_it_refuses_what_it_cannot_read():
    with pytest.raises(GscanError, match="'grid', 'box' or 'pixels'"):
        AttentionFeatures(observed(observation="flat")[0])


def test_only_a_words_lesser_pathways_are_penalised():
    queries = torch.zeros(2, 1, eye.FEATURES)
    queries[0, 0, [1, -1]] = torch.tensor([-0.5, 3.0])  # mostly form, and a little colour
    queries[1, 0, [0, -1]] = torch.tensor([1.0, 2.0])  # an amount reaches further than a form
    assert eye.off_pathway_weight(queries) == 0.5 + 2.0


@pytest.mark.parametrize(
    ("side", "dtype", "cause"), [(96, np.uint8, "16 pixels a cell"), (176, np.float32, "as bytes")]
)
def test_resized_or_rescaled_pictures_are_refused(side, dtype, cause):
    space = gym.make("gSCAN-Walk-v0", observation="pixels").observation_space
    image = gym.spaces.Box(0, 1, (side, side, 3), dtype)
    with pytest.raises(gscan_env.GscanError, match=cause):
        AttentionFeatures(gym.spaces.Dict({**space, "image": image}))
