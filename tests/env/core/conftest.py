import pytest
from shared import OWN_WORLD

import gscan_env

OWN_ADVERBS = {
    "warily": "move -> stay turn_left turn_right move turn_right turn_left stay",
    "dizzily": "Move -> turn_left Move turn_right turn_right",
    "eastily": "East -> stay turn_right East stay; push -> turn_left push",
    "widely": "East -> North East South; South -> West South East",
    "aslant": "East South -> South East",
}


@pytest.fixture(scope="session", params=["official", "own"])
def small_world(request, _own_cache):
    """Examples on a grid of 4, with the official adverbs and own ones of every type.

    They come from the official world, and from one with more colours, shapes and verbs, and walls.
    """
    world = OWN_WORLD if request.param == "own" else {}
    data = gscan_env.load(grid_size=4, resampling=1, adverbs=OWN_ADVERBS, per_adverb=3000, **world)
    return data["train"]
