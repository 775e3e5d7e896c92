import sys

import numpy as np
import pytest

from gscan_env.utils.jit import kernel
from gscan_env.utils.rng import Stream, below, below_each, upcoming

pytestmark = pytest.mark.filterwarnings("error")
BOUNDS = [1, 2, 36, 2**31 - 1, 2**31, 2**32 - 1] * 20


@kernel
def compiled_below(states, bound):
    return below(states, 0, bound)


def test_the_numbers_are_those_of_splitmix64():
    numbers = upcoming(np.array([1234567], np.uint64), 3)[0]
    assert numbers.tolist() == [6457827717110365317, 3203168211198807973, 9817491932198370423]


def test_python_numpy_and_compiled_code_draw_alike():
    stream, for_numpy, for_numba = Stream(3), Stream(3).state, Stream(3).state
    for bound in BOUNDS:
        number = stream.below(bound)
        assert 0 <= number < bound
        assert below_each(for_numpy, np.array([bound]))[0] == number
        assert compiled_below(for_numba, bound) == number


@pytest.mark.parametrize("numba_is_loaded", [True, False])
@pytest.mark.parametrize("count", [0, 1, 2, 500])
def test_a_permutation_is_a_fisher_yates_shuffle(count, numba_is_loaded, monkeypatch):
    pytest.importorskip("numba")
    if not numba_is_loaded:
        monkeypatch.delitem(sys.modules, "numba")
    plain, expected = Stream("shuffle"), list(range(count))
    for i in range(count - 1, 0, -1):
        j = plain.below(i + 1)
        expected[i], expected[j] = expected[j], expected[i]

    stream = Stream("shuffle")
    assert stream.permutation(count).tolist() == expected
    assert stream.state == plain.state
