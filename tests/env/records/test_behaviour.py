import random

import numpy as np
import pytest

from gscan_env import Action
from gscan_env.evaluation.probe import fixed_examples, observe
from gscan_env.records.behaviour import Behaviour, Measurement, change_since, if_possible


def measured(*numbers):
    return Behaviour(examples="x", measurements={"logits": Measurement.of(numbers)})


def test_rounding_is_no_change():
    assert measured(10, 0.001).change_to(measured(10.001, -0.001)) is None
    assert measured(10, 0.001).change_to(measured(10, 0.1)) == "other logits"
    assert measured(10).change_to(measured(10, 0)) == "other logits"


@pytest.mark.parametrize(("tipped", "is_a_change"), [(2, False), (3, True)])
def test_a_few_close_choices_may_tip(tipped, is_a_change):
    before = Behaviour(examples="x", episodes=["22"] * 64)
    after = before.changed(episodes=["20"] * tipped + ["22"] * (64 - tipped))
    assert bool(before.change_to(after)) == is_a_change


def test_an_error_is_a_change():
    assert "ZeroDivisionError" in change_since(measured(1), lambda: 1 / 0)


class Wanders:
    def __init__(self, rng, walks):
        self.rng, self.chances = rng, [walks, 0.8 - walks, 0.2]

    def act(self, observation):
        actions = [Action.WALK, Action.STAY, Action.DONE]
        return self.rng.choice(actions, len(observation["grid"]), p=self.chances)


def test_a_random_policy_is_known_by_its_averages(data):
    examples, rng = fixed_examples([data["A"]]), np.random.default_rng(0)
    before = observe(Wanders(rng, 0.75), examples)
    assert before.is_random
    assert not any(before.change_to(observe(Wanders(rng, 0.75), examples)) for _ in range(30))
    assert "other actions" in before.change_to(observe(Wanders(rng, 0.05), examples))


def test_global_generators_are_seeded_for_a_check_and_left_as_they_were(data):
    examples = fixed_examples([data["A"]])
    first = observe(Wanders(np.random, 0.4), examples)
    np.random.seed(7), random.seed(7)
    assert observe(Wanders(np.random, 0.4), examples) == first
    assert np.random.random() == np.random.RandomState(7).random()
    assert random.random() == random.Random(7).random()


def test_a_check_that_cannot_run_is_not_left_out_silently():
    def needs_a_gpu():
        raise RuntimeError("no CUDA")

    with pytest.warns(UserWarning, match="no CUDA"):
        assert if_possible(needs_a_gpu) is None
