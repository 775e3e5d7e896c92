"""The actor and the critic of the `ppo` agent."""

from dataclasses import dataclass

import torch
from gymnasium import spaces
from stable_baselines3.common.policies import MultiInputActorCriticPolicy
from torch import Tensor

from gscan_agents import bounded, open_run
from gscan_agents.layers import GroundedFeatures, ReactivePolicy
from gscan_agents.learners import PpoConfig, StepModel
from gscan_agents.sb3 import GscanExtractor
from gscan_env import Action, GscanError, Task
from gscan_env.toolkit import Observation


@dataclass(frozen=True)
class PointerPpoConfig(PpoConfig):
    """The settings of `gscan train ppo`, which adds a curriculum and the pointer network."""

    curriculum: float = bounded(0.0, 0, 1)
    """The share of the budget over which ever longer demonstrations are let in. 0 lets all in."""
    blind: bool = False
    """Hide the command, as a control."""
    start_from: str | None = None
    """An imitation run, or the shipped "imitation", whose weights to start with."""
    width: int = bounded(128, 1)
    """The size of the two hidden layers."""

    def source_runs(self) -> list[str]:
        """Return the run that `start_from` names, if it names one."""
        return [self.start_from] if self.start_from else []


class ActorCritic(StepModel):
    """The imitation agent's features, with one linear head for the actor and one for the critic."""

    built_in = (
        "Our design, on the features of the imitation agent: a pointer matches words to an "
        "object's attributes, and the policy sees the way to that object at every step."
    )

    def __init__(self, config: PointerPpoConfig, task: Task) -> None:
        super().__init__()
        # Stored runs name their weights as this class of Stable-Baselines3 does.
        self.network = MultiInputActorCriticPolicy(
            task.observation_space(),
            spaces.Discrete(len(Action)),
            lr_schedule=lambda _: config.learning_rate,
            net_arch=[],  # No layers stand between the features and the two heads.
            ortho_init=False,  # The features keep their own initialisation.
            features_extractor_class=GscanExtractor,
            features_extractor_kwargs={
                "features_dim": config.width,
                "blind": config.blind,
                "world": task.world,
            },
        )

    @property
    def features(self) -> GroundedFeatures:
        """The part of the network that the actor and the critic share."""
        features = self.network.features_extractor.features
        assert isinstance(features, GroundedFeatures)
        return features

    def forward(self, observations: Observation) -> tuple[Tensor, Tensor]:
        """Return the actions' logits, `[batch, action]`, and the values, `[batch]`."""
        features = self.features(*self.features.prepare(observations))
        return self.network.action_net(features), self.network.value_net(features)[:, 0]

    def policy(self, task: Task) -> ReactivePolicy:
        """Return a policy that takes the actor's likeliest action."""
        return ReactivePolicy(self.features, self.network.action_net)

    def start_from(self, name: str, task: Task) -> None:
        """Copy the weights of an imitation run into the features and the actor."""
        run = open_run(name)
        if run.kind != "imitation" or run.task.vocabulary != task.vocabulary:
            raise GscanError(
                f"start_from needs an imitation run with this data's vocabulary, and {name} "
                "is not one"
            )
        if run.settings["width"] != self.network.features_dim:
            raise GscanError(f"{name} has width {run.settings['width']}; set the same width here")

        imitator = run.best_model()
        self.features.load_state_dict(imitator.get_submodule("features").state_dict())
        self.network.action_net.load_state_dict(imitator.get_submodule("head").state_dict())
        # The critic shares the features. From 0, its first errors do the least harm to them.
        torch.nn.init.zeros_(self.network.value_net.weight)
