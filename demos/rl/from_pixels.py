"""Stable-Baselines3's PPO on pictures of what the agent sees."""

import stable_baselines3 as sb3
from common import BUILT_IN, ENVIRONMENT, main

from gscan_agents.sb3 import ATTENTION_KWARGS, GscanVecEnv, SB3Policy


def trained(task, train_split, seed: int = 0, actions: int = 400_000):
    """Return a policy that has been trained on plain walks, from the dense reward."""
    env = GscanVecEnv(128, dataset=train_split, reward="dense", observation="pixels", **ENVIRONMENT)
    model = sb3.PPO(
        "MultiInputPolicy",
        env,
        learning_rate=2e-3,
        n_steps=16,
        batch_size=256,
        n_epochs=1,
        gamma=0.5,
        ent_coef=0.02,
        seed=seed,
        policy_kwargs=ATTENTION_KWARGS,
    )
    model.learn(actions)

    policy = SB3Policy(model, observation="pixels", view="egocentric")
    library = f"stable-baselines3 {sb3.__version__}"
    policy.result_entries = {"library": library, "budget": f"{actions:,} actions"}
    policy.report_sections = lambda result: [BUILT_IN]
    return policy


if __name__ == "__main__":
    main(trained)
