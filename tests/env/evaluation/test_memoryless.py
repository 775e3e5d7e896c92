"""A memoryless policy is shown only the episodes that are still running."""

import numpy as np

import gscan_env
from gscan_env import Action


class WalksByTheLengthOfTheCommand:
    def __init__(self, memoryless):
        self.memoryless = memoryless
        self.rows_shown = 0

    def act(self, observation):
        self.rows_shown += len(observation["history"])
        walks = (observation["history"] == Action.WALK).sum(1)
        words = np.count_nonzero(observation["command"], axis=1)
        return np.where(walks < words, Action.WALK, Action.DONE)


def test_it_takes_the_same_actions_from_fewer_rows(data):
    examples = data["A"].sample(50)
    policies = [WalksByTheLengthOfTheCommand(memoryless) for memoryless in (False, True)]
    shown_all, shown_running = (gscan_env.roll_out(policy, examples) for policy in policies)

    actions = [list(each) for each in shown_running.actions]
    assert actions == [list(each) for each in shown_all.actions]
    assert policies[1].rows_shown == sum(len(each) + 1 for each in actions)
    assert policies[1].rows_shown < policies[0].rows_shown
