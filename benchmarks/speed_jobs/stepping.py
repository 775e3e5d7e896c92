"""How many steps a second the environments take, under random actions."""

from importlib.util import find_spec

import gymnasium as gym

from gscan_env import Action
from gscan_env.wrappers import PixelObservation
from speed_jobs.datasets import OWN_WORLDS
from speed_jobs.timing import (
    SEED,
    Contender,
    cartpole_rate,
    copying,
    rates_of,
    single_rate,
    stepping_batch,
    stepping_one,
)

BABYAI = "BabyAI-GoToLocal-v0"
BATCH_SIZES = (1, 16, 256, 1024, 4096, 16_384)
USUAL_BATCH = 1024
PIXEL_BATCH = 256
ATARI_SIDE = 84
"""The side of a picture that RL libraries most often expect."""


def _batch(count, **arguments):
    return gym.make_vec("gSCAN-v0", count, **arguments)


def _ratio(rates, ours, yardstick):
    return round(rates[ours] / rates[yardstick], 2)


def single():
    """Time a long run of one environment, beside CartPole."""
    rate = single_rate("gSCAN-v0")
    cartpole = cartpole_rate()
    return {"steps_a_second": rate, "cartpole": cartpole, "ratio": round(rate / cartpole, 2)}


def _rates_of_batches(count):
    steps = min(500, 200_000 // count)
    contenders = {
        "cartpole": stepping_batch(gym.make_vec("CartPole-v1", count), steps),
        "grid_12": stepping_batch(_batch(count, dataset="length"), steps),
        "in_place_6": stepping_batch(_batch(count, copy=False), steps),
        "grid_6": stepping_batch(_batch(count), steps),
        "copying_6": copying(_batch(count), steps),
    }
    if find_spec("envpool"):
        import envpool

        pool = envpool.make_gymnasium(BABYAI, num_envs=count, num_threads=1, seed=SEED)
        pool.reset()
        contenders["envpool"] = Contender(pool.step, pool.action_space.n, max(steps // 25, 1))
    return rates_of(contenders, count)


def batched():
    """Time batches of several sizes, beside CartPole's, BabyAI's and a copy of the observation."""
    rates = {count: _rates_of_batches(count) for count in BATCH_SIZES}
    result = {
        "steps_a_second": rates,
        "ratio_to_cartpole": _ratio(rates[USUAL_BATCH], "grid_6", "cartpole"),
        "ratio_to_copying": _ratio(rates[USUAL_BATCH], "grid_6", "copying_6"),
    }
    if find_spec("minigrid"):  # It has no batched form, so one rate holds for every size.
        result["minigrid"] = single_rate(f"minigrid:{BABYAI}", 1000)
    return result


def libraries():
    """Time the two forms of a batch that RL libraries use, beside the default `NextStep`."""
    from gscan_agents.sb3 import GscanVecEnv

    contenders = {
        "next_step": stepping_batch(_batch(USUAL_BATCH), 200),
        "same_step": stepping_batch(_batch(USUAL_BATCH, autoreset_mode="SameStep"), 200),
    }
    large = rates_of(contenders, USUAL_BATCH)

    for_sb3 = GscanVecEnv(256)
    for_sb3.seed(SEED)
    for_sb3.reset()
    contenders = {
        "next_step": stepping_batch(_batch(256), 400),
        "sb3": Contender(for_sb3.step, len(Action), 400),
    }
    small = rates_of(contenders, 256)
    return {
        "same_step": {
            "steps_a_second": large["same_step"],
            "ratio": _ratio(large, "same_step", "next_step"),
        },
        "sb3": {"steps_a_second": small["sb3"], "ratio": _ratio(small, "sb3", "next_step")},
    }


def egocentric():
    """Time the egocentric view, as symbols and as pixels, beside a copy of its observation."""
    result = {}
    for observation, count, steps in (("grid", USUAL_BATCH, 100), ("pixels", PIXEL_BATCH, 10)):
        envs = _batch(count, view="egocentric", observation=observation)
        contenders = {"copying": copying(envs, steps), "stepping": stepping_batch(envs, steps)}
        rates = rates_of(contenders, count)
        result[observation] = {
            "environments": count,
            "steps_a_second": rates["stepping"],
            "ratio": _ratio(rates, "stepping", "copying"),
        }
    return result


def pixels():
    """Time pictures of the default size, beside CartPole and Minigrid's pictures of that size."""
    one = gym.make("gSCAN-v0", observation="pixels")
    shape = one.observation_space["image"].shape
    contenders = {
        "one": stepping_one(one, 2000),
        "cartpole": stepping_one(gym.make("CartPole-v1"), 2000),
    }
    if find_spec("minigrid"):
        from minigrid.wrappers import RGBImgObsWrapper

        env = gym.make(f"minigrid:{BABYAI}")
        env = RGBImgObsWrapper(env, tile_size=shape[0] // env.unwrapped.width)
        assert env.observation_space["image"].shape == shape
        contenders["minigrid"] = stepping_one(env, 100)
    rates = rates_of(contenders, 1)

    batch = stepping_batch(_batch(PIXEL_BATCH, observation="pixels"), 40)
    rates |= rates_of({"batch_256": batch}, PIXEL_BATCH)

    result = {"side": shape[0], "steps_a_second": rates}
    for yardstick in ("minigrid", "cartpole"):
        if yardstick in rates:
            result[f"one_to_{yardstick}"] = _ratio(rates, "one", yardstick)
            result[f"batch_256_to_{yardstick}"] = _ratio(rates, "batch_256", yardstick)
    return result


def pixel_sizes():
    """Time pictures of another size, beside those of the default size."""
    sizes = {"default": None, "other": ATARI_SIDE}
    singles = {
        name: stepping_one(PixelObservation(gym.make("gSCAN-v0"), size), 1000)
        for name, size in sizes.items()
    }
    batches = {
        name: stepping_batch(PixelObservation(_batch(PIXEL_BATCH), size), 20)
        for name, size in sizes.items()
    }
    measured = {"one": rates_of(singles, 1), "batch_256": rates_of(batches, PIXEL_BATCH)}
    return {"side": ATARI_SIDE} | {
        name: {"steps_a_second": rates["other"], "ratio": _ratio(rates, "other", "default")}
        for name, rates in measured.items()
    }


def endless():
    """Time a batch that draws new scenes, beside one that draws stored examples."""
    steps = 1500  # A round must use up several stocks of scenes, so that making them counts.
    contenders = {
        "stored": stepping_batch(_batch(USUAL_BATCH), steps),
        "endless": stepping_batch(_batch(USUAL_BATCH, endless=True), steps),
    }
    rates = rates_of(contenders, USUAL_BATCH)
    return {"steps_a_second": rates, "ratio": _ratio(rates, "endless", "stored")}


def own_worlds():
    """Time batches in the largest worlds, for each byte of observation, beside the official one."""
    contenders, sizes = {}, {}
    for name, options in ({"official": {}} | OWN_WORLDS).items():
        envs = _batch(USUAL_BATCH, **options)
        observation, _ = envs.reset(seed=SEED)
        sizes[name] = sum(array.nbytes for array in observation.values())
        contenders[name] = stepping_batch(envs, 200)

    rates = rates_of(contenders, USUAL_BATCH)
    bytes_a_second = {name: rates[name] * sizes[name] for name in rates}
    return {
        name: {
            "steps_a_second": rates[name],
            "time_per_byte": round(bytes_a_second["official"] / bytes_a_second[name], 2),
        }
        for name in OWN_WORLDS
    }
