"""Numba is an accelerator: the environment starts without it, and runs with it switched off."""

import os
import subprocess
import sys

import pytest

ROLL_OUT = """
import hashlib, gymnasium as gym, numpy as np
digest, rng = hashlib.sha256(), np.random.default_rng(0)
for more in {}, {"view": "egocentric", "copy": False}, {"endless": True}:
    more |= {"reward": "command", "grid_size": 3, "resampling": 1}
    envs = gym.make_vec("gscan_env:gSCAN-v0", 2, **more)
    envs.reset(seed=0)
    for _ in range(150):
        actions = np.where(rng.random(2) < 0.9, envs.expert_actions(), rng.integers(7, size=2))
        observations, rewards, *_ = envs.step(actions)
        digest.update(observations["grid"].tobytes() + rewards.tobytes())
print(digest.hexdigest())
"""

KERNEL = """
from gscan_env.utils.jit import compiled

@compiled
def double(number):
    return 2 * number

print(double(21))
"""


def python(*arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(command, env=os.environ | variables, text=True).strip()


def test_plain_python_gives_the_episodes_of_compiled_code():
    assert python("-c", ROLL_OUT) == python("-c", ROLL_OUT, NUMBA_DISABLE_JIT="1")


def test_an_own_scene_with_walls_is_solved_without_compiling():
    code = (
        "import gscan_env; objects = [('star', 'teal', 1, 0, 2)];"
        "scene = gscan_env.Example('walk to a star', (0, 0), objects, walls=[(0, 1)]);"
        "print(gscan_env.roll_out(gscan_env.Oracle(), [scene]).actions[0].tolist())"
    )
    assert python("-c", code, NUMBA_DISABLE_JIT="1") == "[1, 2, 0, 2, 2, 0, 2]"


def test_a_short_run_imports_neither_numba_nor_torch(data):
    code = (
        "import sys, gymnasium; env = gymnasium.make('gscan_env:gSCAN-v0'); env.reset();"
        "env.step(0); print({'numba', 'torch', 'pygame'} & set(sys.modules))"
    )
    assert python("-c", code) == "set()"


@pytest.mark.parametrize(("ending", "kept"), [("nbi", 0), ("nbc", 0.5)])
def test_a_cache_file_that_was_cut_off_is_compiled_again(ending, kept, tmp_path):
    script = tmp_path / "kernel.py"
    script.write_text(KERNEL)
    python(script, NUMBA_CACHE_DIR=str(tmp_path))

    (file,) = tmp_path.rglob(f"*.{ending}")
    whole = file.read_bytes()
    file.write_bytes(whole[: int(kept * len(whole))])
    assert python(script, NUMBA_CACHE_DIR=str(tmp_path)) == "42"
    assert file.stat().st_size > 0.9 * len(whole)
