"""PPO in one loop on the native batch, in the manner of CleanRL. Autoreset: SameStep."""

import gymnasium as gym
import torch
from common import WALKS, Greedy, Network, main
from torch.distributions import Categorical

ENVS, STEPS, GAMMA, LAMBDA = 256, 16, 0.9, 0.8


def trained(task, train_split, seed: int = 0, actions: int = 400_000):
    options = {"dataset": train_split, "filter": WALKS, "reward": "dense", "observation": "flat"}
    envs = gym.make_vec("gSCAN-v0", ENVS, autoreset_mode="SameStep", **options)
    torch.manual_seed(seed)
    network = Network(task, 7 + 1)  # the logits, then the value
    optimizer = torch.optim.Adam(network.parameters(), 3e-3)
    observation = torch.from_numpy(envs.reset(seed=seed)[0])
    for _ in range(max(actions // (ENVS * STEPS), 1)):
        steps, advantages = [], [0]
        with torch.no_grad():
            for _ in range(STEPS):
                logits, value = network(observation).split(7, dim=1)
                action = (policy := Categorical(logits=logits)).sample()
                after, reward, ended, cut, _ = envs.step(action.numpy())
                reward, going = torch.tensor(reward).float(), torch.tensor(~(ended | cut))
                steps.append(
                    (observation, action, policy.log_prob(action), value[:, 0], reward, going)
                )
                observation = torch.from_numpy(after)
            ahead = network(observation)[:, 7]
        for *_, value, reward, going in reversed(steps):
            error = reward + GAMMA * going * ahead - value
            advantages.insert(0, error + GAMMA * LAMBDA * going * advantages[0])
            ahead = value
        seen, taken, old, values, *_ = map(torch.cat, zip(*steps, strict=True))
        advantages = torch.cat(advantages[:-1])
        for rows in torch.cat([torch.randperm(len(seen)) for _ in range(2)]).split(1024):
            logits, value = network(seen[rows]).split(7, dim=1)
            policy, gain = Categorical(logits=logits), advantages[rows]
            ratio = (policy.log_prob(taken[rows]) - old[rows]).exp()
            scaled = (gain - gain.mean()) / (gain.std() + 1e-8)
            loss = (
                -torch.min(ratio * scaled, ratio.clamp(0.8, 1.2) * scaled) - 0.02 * policy.entropy()
            )
            optimizer.zero_grad()
            (loss + 0.5 * (value[:, 0] - values[rows] - gain) ** 2).mean().backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimizer.step()
    return Greedy(lambda flat: network(flat)[:, :7], f"torch {torch.__version__}", actions)


if __name__ == "__main__":
    main(trained)
