"""Time to a result: our PPO beside Stable-Baselines3's, with the same network and settings.

torch is imported inside the jobs, so that it does not count towards the other jobs' memory.
"""

import statistics
import time

import gymnasium as gym

import gscan_env

SEEDS = (0, 1, 2, 3, 4)
MARKS = (95, 99)
"""The percentages of obeyed commands on dev whose first crossing is noted."""
MOST_ROLLOUTS = 600
ROLLOUTS_BETWEEN_TESTS = 4
DEV_EXAMPLES = 500

ENVS, ROLLOUT, BATCH_SIZE, EPOCHS = 512, 16, 512, 1
RATE, GAMMA, GAE_LAMBDA, ENTROPY = 5e-3, 0.95, 0.8, 0.05


def our_ppo(level, seed):
    """Return a function that trains on one rollout and counts the episodes, and a policy."""
    import torch

    from gscan_agents.lookup.kinds import find_kind
    from gscan_agents.training.step import take_step

    kind, train = find_kind("attention-ppo"), gscan_env.load()["train"].filter(**level["filter"])
    settings = {"envs": ENVS, "rollout": ROLLOUT, "batch_size": BATCH_SIZE, "epochs": EPOCHS}
    settings |= {"gamma": GAMMA, "gae_lambda": GAE_LAMBDA, "entropy": ENTROPY, "seed": seed}
    config = kind.agent.config.of(settings | {"learning_rate": RATE, "reward": level["reward"]})
    torch.manual_seed(seed)
    task = gscan_env.Task.of(train)
    model = kind.model(config, task)
    learner = kind.agent.learner(config, model, train)

    def train_once(number):
        # With none of the budget spent, the learning rate stays constant, as SB3's does.
        return take_step(model, learner, seed, number, spent=0.0)["episodes"]

    return train_once, model.policy(task)


def sb3_ppo(level, seed):
    """Return the same for SB3's PPO, on our native `VecEnv`."""
    from stable_baselines3 import PPO
    from stable_baselines3.common.logger import Logger

    from gscan_agents.sb3 import ATTENTION_KWARGS, GscanVecEnv, SB3Policy

    settings = {"n_steps": ROLLOUT, "batch_size": BATCH_SIZE, "n_epochs": EPOCHS, "gamma": GAMMA}
    settings |= {"gae_lambda": GAE_LAMBDA, "ent_coef": ENTROPY, "seed": seed, "device": "cpu"}
    env = GscanVecEnv(ENVS, **level)
    model = PPO("MultiInputPolicy", env, RATE, policy_kwargs=ATTENTION_KWARGS, **settings)
    model.set_logger(Logger(folder=None, output_formats=[]))
    episodes = 0

    def train_once(number):
        nonlocal episodes
        model.learn(ENVS * ROLLOUT, reset_num_timesteps=False)
        episodes += int(model.rollout_buffer.episode_starts.sum())
        return episodes

    return train_once, SB3Policy(model, view="egocentric")


def one_run(make, level_id, seed, marks):
    """Train until the last mark is passed. The clock stops while dev is scored."""
    level = gym.spec(level_id).kwargs
    dev = gscan_env.load()["dev"].filter(**level["filter"]).sample(DEV_EXAMPLES)
    train_once, policy = make(level, seed)

    seconds, passed = 0.0, {}
    for number in range(MOST_ROLLOUTS):
        start = time.perf_counter()
        episodes = train_once(number)
        seconds += time.perf_counter() - start
        actions = (number + 1) * ENVS * ROLLOUT

        if (number + 1) % ROLLOUTS_BETWEEN_TESTS == 0:
            obeyed = 100 * gscan_env.roll_out(policy, dev).obeyed.mean()
            now = {"seconds": round(seconds, 1), "actions": actions, "episodes": episodes}
            passed = {str(mark): now for mark in marks if obeyed >= mark} | passed
            if len(passed) == len(marks):
                break
    return {"seed": seed, "actions_a_second": round(actions / seconds), "passed": passed}


def _median(runs, mark, unit):
    """A run that never passed the mark counts as the slowest."""
    values = [run["passed"].get(str(mark), {}).get(unit, float("inf")) for run in runs]
    median = statistics.median(values)
    return None if median == float("inf") else median


def learning():
    """Time both on gSCAN-Interact-v0, and count our episodes to 99% on two levels."""
    for make in (our_ppo, sb3_ppo):
        make(gym.spec("gSCAN-Interact-v0").kwargs, 0)[0](0)  # This compiles.

    runs = {"ours": [], "sb3": [], "ours_on_walks": []}
    for seed in SEEDS:  # They take turns, so that a busy moment on the machine hits both alike.
        runs["ours"].append(one_run(our_ppo, "gSCAN-Interact-v0", seed, MARKS))
        runs["sb3"].append(one_run(sb3_ppo, "gSCAN-Interact-v0", seed, MARKS[:1]))
        runs["ours_on_walks"].append(one_run(our_ppo, "gSCAN-Walk-v0", seed, MARKS))

    medians = {
        name: {
            "actions_a_second": statistics.median(run["actions_a_second"] for run in each),
            "seconds_to_95": _median(each, 95, "seconds"),
            "seconds_to_99": _median(each, 99, "seconds"),
            "episodes_to_99": _median(each, 99, "episodes"),
        }
        for name, each in runs.items()
    }
    ours, sb3 = medians["ours"], medians["sb3"]
    ratios = {"rate_ratio": round(ours["actions_a_second"] / sb3["actions_a_second"], 2)}
    if ours["seconds_to_95"] and sb3["seconds_to_95"]:
        ratios["time_ratio"] = round(ours["seconds_to_95"] / sb3["seconds_to_95"], 2)
    return {"medians": medians, **ratios, "runs": runs}
