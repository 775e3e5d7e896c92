"""Own worlds: what the options make, what they refuse, and that everything follows from them."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from shared import OWN_WORLD

import gscan_env
from gscan_env import Action, Example, GscanError, Oracle, Task, evaluate, load

SMALL = {"resampling": 1}


@pytest.fixture(scope="module")
def own(_own_cache):
    return load(**OWN_WORLD, **SMALL)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"colors": 17}, "16"),
        ({"colors": 3}, "4"),
        ({"shapes": 9}, "8"),
        ({"colors": ["circle"]}, "another meaning"),
        ({"colors": ["big"]}, "another meaning"),
        ({"colors": ["blurple"]}, "give its shade"),
        ({"colors": ["teal", "teal"]}, "twice"),
        ({"colors": {"ruby": "#dc4438"}}, "look alike"),
        ({"colors": {"ruby": "shiny"}}, "not an opaque CSS colour"),
        ({"colors": {"dark red": "darkred"}}, "one word"),
        ({"verbs": {"push": {"action": "push"}}}, "another meaning"),
        ({"verbs": {"kick": {"action": "kick"}}}, "action"),
        ({"verbs": {"kick": {"action": "push", "cells": 0}}}, "cells"),
        ({"verbs": {"kick": {"action": "push", "cell": 1}}}, "cells"),
        ({"colors": ["teal"], "verbs": {"teal": {"action": "push"}}}, "both a colour and a verb"),
        ({"colors": ["teal"], "adverbs": {"teal": "move -> stay move"}}, "teal"),
        ({"walls": 13}, "12"),
        ({"walls": 6, "grid_size": 4}, "5"),
        ({"dataset": "reascan", "colors": 5}, "colors"),
        ({"dataset": "spatial", "walls": 2}, "walls"),
    ],
)
def test_a_world_that_cannot_be_built_is_refused(options, reason):
    with pytest.raises(GscanError, match=reason):
        load(**options, **SMALL)


def test_official_values_give_the_official_data(data):
    same = load(colors=4, shapes=3, verbs={}, walls=0)
    assert (same.fingerprint, same.source) == (data.fingerprint, data.source)


def test_the_cache_tells_all_worlds_apart():
    worlds = [
        {},
        {"colors": 5},
        {"colors": ["teal"]},
        {"colors": {"teal": "#003333"}},
        {"verbs": {"nudge": {"action": "push", "cells": 1}}},
        {"verbs": {"nudge": {"action": "push", "cells": 2}}},
        {"walls": 1},
        {"walls": 2},
    ]
    made = [load(**world, **SMALL, grid_size=4) for world in worlds]
    cached = [load(**world, **SMALL, grid_size=4) for world in worlds]
    assert len({data.fingerprint for data in made}) == len(worlds)
    assert [(d.fingerprint, d.world) for d in made] == [(d.fingerprint, d.world) for d in cached]


def test_the_sizes_stay_about_the_same_and_every_word_occurs(own):
    official = load(**SMALL)
    assert len(own["train"]) == pytest.approx(len(official["train"]), rel=0.25)
    counts = [np.mean([len(e.objects) for e in d["train"].sample(500)]) for d in (own, official)]
    assert counts[0] == pytest.approx(counts[1], rel=0.1)
    assert {*own.world.colors, *own.world.shapes, "nudge", "drag"} <= set(own["train"].words)


def test_the_target_is_what_the_command_names(own):
    for example in own["train"].sample(500):
        words = example.command
        fitting = [
            thing
            for thing in example.objects
            if thing.shape in words
            and (thing.color in words or not set(words) & {*own.world.colors})
        ]
        if "small" in words or "big" in words:
            size = (min if "small" in words else max)(thing.size for thing in fitting)
            fitting = [thing for thing in fitting if thing.size == size]
        assert [(thing.row, thing.column) for thing in fitting] == [example.target], example


def test_the_official_hold_outs_stand(own):
    for condition in (
        {"target_color": "red", "target_shape": "square"},
        {"direction": "sw"},
        {"verb": "pull", "adverb": "while spinning"},
    ):
        with pytest.raises(GscanError, match="leaves none"):
            own["train"].filter(**condition)
    assert all(len(own[letter]) for letter in "ABCDEFGH")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"exam": 0},
        {"exam": 3},
        {"rewired": 1},
        {"extra_adverbs": 10, "per_adverb": 50},
        {"held_out": {"new": {"verb": "nudge", "target_color": "purple", "blocked": True}}},
    ],
)
def test_the_audit_passes_and_the_oracle_obeys(options):
    data = load(**OWN_WORLD, **SMALL, **options)
    assert gscan_env.audit(data)["passed"]
    result = evaluate(Oracle(), data, limit=100)
    assert {scores["obeyed"] for scores in result.splits.values()} == {100}


def test_an_own_verb_stops_after_its_cells():
    objects = [("circle", "purple", 4, 0, 1)]
    scenes = [Example(f"{verb} a purple circle", (0, 0), objects) for verb in ("nudge", "push")]
    data = gscan_env.Dataset.from_examples({"train": scenes}, verbs=OWN_WORLD["verbs"])
    assert [example.actions.count(Action.PUSH) for example in data["train"]] == [2, 8]


def test_an_unknown_verb_is_an_error():
    with pytest.raises(GscanError, match="kick"):
        gscan_env.Dataset.from_examples(
            {"train": [Example("kick a circle", (0, 0), [("circle", "red", 1, 0, 1)])]}
        )


def test_the_channels_are_named(own):
    example, channels = own["dev"][0], Task.of(own).channels
    grid = own["dev"][:1].grids[0]
    for thing in example.objects:
        names = {channels[i] for i in np.flatnonzero(grid[thing.row, thing.column])}
        assert names == {thing.shape, thing.color, f"size {thing.size}"}
    assert np.argwhere(grid[..., channels.index("wall")]).tolist() == [*map(list, example.walls)]


@pytest.mark.parametrize("view", ["world", "egocentric"])
@pytest.mark.parametrize("observation", ["grid", "flat", "captions", "text"])
def test_every_observation_works(own, view, observation):
    env = gym.make("gSCAN-v0", dataset=own, view=view, observation=observation)
    check_env(env.unwrapped, skip_render_check=True)


def test_a_caption_names_own_objects_and_walls():
    scene = Example("walk to a star", (0, 0), [("star", "teal", 1, 0, 1)], walls=[(1, 0)])
    text, _ = gym.make("gSCAN-v0", dataset=[scene], observation="text").reset()
    assert "teal star, 1st row, column 2" in text
    assert "wall, 2nd row, column 1" in text


def test_endless_scenes_have_the_world_and_keep_the_hold_outs(own):
    env = gym.make("gSCAN-v0", dataset=own, endless=True, reward="command")
    env.reset(seed=0)
    colors = set()
    for _ in range(200):
        env.reset()
        example = env.unwrapped.example
        target = next(t for t in example.objects if (t.row, t.column) == example.target)
        assert len(example.walls) == OWN_WORLD["walls"]
        assert (target.color, target.shape) != ("red", "square")
        colors |= {thing.color for thing in example.objects}
        *_, (_, reward, *_) = [env.step(a) for a in [*example.actions, Action.DONE]]
        assert reward == 1
    assert colors == set(own.world.colors)
