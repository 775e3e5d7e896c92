"""Turning a live episode into the `Frame` that the renderers take."""

from gscan_env.core.actions import DONE
from gscan_env.core.episode import Episode, actions_taken
from gscan_env.core.rewards import REWARDS
from gscan_env.data.example import Example
from gscan_env.rendering.frame import Frame, Outcome


def frame_of(episode: Episode, example: Example, view_size: int | None) -> Frame:
    """Return the episode as it stands. `view_size` is that of an egocentric view, if it has one."""
    state = episode.state
    actions = tuple(actions_taken(episode).tolist())
    reward = REWARDS[episode.reward_kind]

    outcome = None
    if state.terminated and actions[-1] != DONE:  # The dense reward has ended it.
        outcome = Outcome.WRONG_ACTION
    elif state.terminated or state.truncated:
        outcome = Outcome.of(
            state.exact_match, state.goal_reached, state.terminated, state.obeyed, reward
        )
    return Frame(example, actions, outcome, view_size=view_size, reward=reward)
