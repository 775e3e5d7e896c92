import numpy as np

from gscan_env.data.ragged import Ragged

SEQUENCES = [[2, 2, 3], [], [255], [2, 0, 3, 4]]


def as_lists(ragged):
    return [ragged[i].tolist() for i in range(len(ragged))]


def test_taking_and_replacing_sequences():
    ragged = Ragged.of(SEQUENCES)
    assert as_lists(ragged.take(np.array([3, 1, 3, 2]))) == [[2, 0, 3, 4], [], [2, 0, 3, 4], [255]]
    replaced = ragged.replace(np.array([1, 3]), Ragged.of([[5], []]))
    assert as_lists(replaced) == [[2, 2, 3], [5], [255], []]


def test_padding_can_be_undone():
    ragged = Ragged.of(SEQUENCES)
    assert as_lists(Ragged.from_padded(ragged.padded(), ragged.lengths)) == SEQUENCES


def test_only_the_shared_positions_are_compared():
    ragged = Ragged.of(SEQUENCES)
    assert ragged.equal_positions(Ragged.of(SEQUENCES[::-1])).tolist() == [2, 0, 0, 2]
