"""Own examples, and edited ones."""

import dataclasses

import gymnasium as gym
import pytest

from gscan_env import Dataset, Example, GscanError, Oracle, audit, evaluate, load, roll_out

CIRCLES = [("circle", "red", 1, 0, 3), ("circle", "blue", 1, 2, 0), ("circle", "blue", 2, 4, 4)]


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


def test_the_word_the_does_not_switch_to_reascan():
    example = Example("walk to the red circle", (0, 0), CIRCLES)
    for use in (
        lambda: gym.make("gSCAN-v0", dataset=[example]),
        lambda: roll_out(Oracle(), [example]),
        example.edited,
    ):
        with pytest.raises(GscanError, match=r"Write 'walk to a red circle'.*benchmark='reascan'"):
            use()

    answered = dataclasses.replace(example, target=(0, 3), actions="walk,walk,walk")
    assert Dataset.from_examples({"A": [answered]})["A"].grids.shape == (1, 6, 6, 16)
    asked_for = Dataset.from_examples({"test": [example]}, benchmark="reascan")
    assert (asked_for.benchmark.name, asked_for["test"][0]) == ("reascan", answered)


@pytest.mark.parametrize(
    ("command", "more_objects", "benchmark"),
    [
        ("walk to the red circle", [("box", "green", 2, 3, 3)], "reascan"),
        ("walk to the circle that is in the same row as a square", [], "reascan"),
        ("walk to a circle west of a square", [], "spatial"),
    ],
)
def test_a_box_or_a_clause_tells_the_benchmark(command, more_objects, benchmark):
    objects = [*CIRCLES, ("square", "green", 1, 0, 4), *more_objects]
    example = Example(command, (0, 0), objects)
    dataset = Dataset.from_examples({"train": [example]})
    assert (dataset.benchmark.name, dataset["train"][0].target) == (benchmark, (0, 3))
    assert example.edited() == dataset["train"][0]


@pytest.mark.parametrize(
    ("objects", "message"),
    [
        ([("circle", "red", 1, 1, 3), ("square", "red", 1, 1, 3)], "two objects share the cell"),
        ([("box", "red", 1, 1, 3), ("box", "blue", 2, 1, 3)], "two boxes share the corner"),
        ([("box", "red", 4, 1, 3)], "reaches past the grid"),
        ([("circle", "red", 1, 1, 3), ("circle", "red", 1, True, 3)], "two whole numbers"),
        ([("circle", ["red"], 1, 1, 3)], "unknown colour"),
        ([("circle", "red", 1)], "each object as"),
    ],
)
def test_bad_objects_are_named(objects, message):
    with pytest.raises(GscanError, match=message):
        Example("walk to a circle", (0, 0), objects)
