"""Three ways to train a network that acts on one observation at a time.

| learner | learns from |
|---|---|
| `ImitationLearner` | the expert's actions |
| `PpoLearner` | a reward, by proximal policy optimisation |
| `SelfImitationLearner` | a reward, by imitating its own successful episodes |

Each trains any `StepModel`, and each learner's `step` method is its whole algorithm.
"""

from gscan_agents.learners.imitation import ImitationConfig, ImitationLearner
from gscan_agents.learners.model import ObservationBuffer, StepModel
from gscan_agents.learners.ppo import PpoConfig, PpoLearner
from gscan_agents.learners.self_imitation import SelfImitationConfig, SelfImitationLearner

__all__ = [
    "ImitationConfig",
    "ImitationLearner",
    "ObservationBuffer",
    "PpoConfig",
    "PpoLearner",
    "SelfImitationConfig",
    "SelfImitationLearner",
    "StepModel",
]
