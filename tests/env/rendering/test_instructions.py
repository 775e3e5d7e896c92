import pytest

import gscan_env
from gscan_env import Dataset, Example
from gscan_env.data.dataset import as_examples
from gscan_env.rendering.instructions import instructions


@pytest.mark.parametrize(
    "adverb, expected",
    [
        ("hesitantly", "After each walk, push or pull: stay."),
        ("cautiously", "face the way to go. Then turn left, turn right twice, turn left."),
        ("while spinning", "turn left 4 times. Only then face the way to go."),
        ("while zigzagging", "Alternate a step east or west with a step north or south"),
    ],
)
def test_each_official_adverb_is_explained(data, adverb, expected):
    split = data["G"] if adverb == "cautiously" else data["train"]
    one = split.filter(verb="push", size="big", adverb=adverb)[:1]
    lines = instructions(one, exact=True)
    assert expected in lines[f'"{adverb}"']
    assert "until something blocks it" in lines['"push"']
    assert "biggest" in lines['"big"']


def test_the_route_is_given_where_it_counts(data):
    plain = data["A"].filter(adverb=None)[:1]
    zigzag = data["A"].filter(adverb="while zigzagging")[:1]
    assert instructions(plain, exact=True)["Route"].startswith("Go east or west first")
    assert instructions(plain, exact=False)["Route"].startswith("Any route counts")
    assert instructions(zigzag, exact=False)["Route"] == "Start by going east or west."


def test_an_own_adverb_is_explained_from_its_program():
    adverbs = {"warily": "walk -> stay stay walk stay", "widely": "East -> North East South"}
    train = gscan_env.load(adverbs=adverbs, grid_size=4)["train"]
    warily, widely = (instructions(train.filter(adverb=each)[:1], True) for each in adverbs)
    assert warily['"warily"'].endswith("Then stay twice. After each walk: stay.")
    assert "each step east, go north, east, south" in widely['"widely"']


def test_nothing_is_claimed_about_an_unknown_verb():
    circle = ("circle", "red", 1, 0, 1)
    own = Example("greet a circle", (0, 0), [circle], target=(0, 1), actions=["walk", "stay"])
    assert list(instructions(as_examples([own]), exact=True)) == ["Command"]


@pytest.mark.parametrize(
    "definition, expected",
    [
        ({"action": "push", "cells": 1}, "push it forwards by 1 cell, unless"),
        ({"action": "pull", "cells": 3}, "pull it backwards by 3 cells, or until"),
        ({"action": "pull"}, "pull it backwards until something blocks it"),
    ],
)
def test_an_own_verb_is_explained_from_its_definition(definition, expected):
    own = Example("budge a circle", (0, 0), [("circle", "red", 1, 0, 1)])
    data = Dataset.from_examples({"train": [own]}, verbs={"budge": definition})
    lines = instructions(data["train"], exact=True)
    assert expected in lines['"budge"']
    assert f"To {definition['action']}, keep facing" in lines["Route"]
    assert "Walls" not in lines


def test_the_way_round_walls_is_explained_where_the_route_counts():
    def walls(command, exact):
        own = Example(command, (0, 0), [("circle", "red", 1, 0, 2)], walls=[(0, 1)])
        return instructions(as_examples([own]), exact)["Walls"]

    assert "in the order east, west, south, north" in walls("walk to a circle", exact=True)
    assert walls("walk to a circle", exact=False) == "They block you, and objects too."
    assert "do not zigzag" in walls("walk to a circle while zigzagging", exact=False)
