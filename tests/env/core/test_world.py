import gzip
import json
from dataclasses import replace

import numpy as np
import pytest

from gscan_env import Action, Dataset, Example, GscanError
from gscan_env.core.grids import decode_grids, encode_grids
from gscan_env.core.rules import replay
from gscan_env.data.builder import TableBuilder
from gscan_env.data.example import layers_of
from gscan_env.data.formats.records import parse_record
from gscan_env.datasets.gscan.grammar import GRAMMAR, all_commands
from gscan_env.language.commands import Language
from gscan_env.language.vocabulary import ADVERBS, ENGLISH

LETTERS = dict(zip("LRWPQS", Action, strict=False))


def after(letters, agent, *objects):
    example = Example("walk to a circle", agent, objects, grid_size=4)
    *_, (cells, pose) = replay(layers_of(example)[0], example.agent, [LETTERS[x] for x in letters])
    return tuple(pose), np.argwhere(cells).tolist()


def answer(command, agent, *objects):
    example = Dataset.from_examples({"train": [Example(command, agent, objects)]})["train"][0]
    return "".join("LRWPQS"[action] for action in example.actions)


@pytest.mark.parametrize(
    ("size", "letters", "pose", "cell"),
    [
        (2, "P", (1, 2, 0), [1, 2]),
        (2, "Q", (1, 0, 0), [1, 0]),
        (2, "QQ", (1, 0, 0), [1, 0]),
        (2, "WWWW", (1, 3, 0), [1, 1]),
        (2, "WP", (1, 2, 0), [1, 1]),
        (3, "P", (1, 1, 0), [1, 1]),
        (3, "PP", (1, 2, 0), [1, 2]),
        (4, "PPP", (1, 2, 0), [1, 2]),
        (4, "PSRP", (2, 1, 1), [2, 1]),
        (4, "PWLLWLLP", (1, 1, 0), [1, 1]),
    ],
)
def test_pushing_pulling_and_effort(size, letters, pose, cell):
    assert after(letters, (1, 1), ("circle", "red", size, 1, 1)) == (pose, [cell])


def test_an_object_blocks_a_push_but_not_a_walk():
    objects = ("circle", "red", 1, 0, 0), ("square", "red", 1, 0, 1)
    assert after("P", (0, 0), *objects)[0] == (0, 0, 0)
    assert after("W", (0, 0), *objects)[0] == (0, 1, 0)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("walk to a circle", "LLWWRWW"),
        ("walk to a circle while zigzagging", "LLWRWLWRW"),
        ("push a circle hesitantly", "LLWSWSRWSWSPSPS"),
        ("push a circle while spinning", "LLLLLLWLLLLWLLLLRWLLLLWLLLLPLLLLP"),
        ("push a circle cautiously", "LLLRRLWLRRLWRLRRLWLRRLWLRRLPLRRLP"),
        ("pull a circle", "LLWWRWWQQQQQQQQ"),
    ],
)
def test_manners(command, expected):
    assert answer(command, (3, 3), ("circle", "red", 4, 1, 1)) == expected


def test_size_words_are_relative_and_may_precede_the_colour():
    objects = ("circle", "red", 3, 0, 1), ("circle", "red", 4, 0, 2), ("circle", "blue", 1, 0, 3)
    assert answer("walk to a red small circle", (0, 0), *objects) == "W"
    assert answer("walk to a small red circle", (0, 0), *objects) == "W"
    assert answer("walk to a big circle", (0, 0), *objects) == "WW"
    assert answer("walk to a small circle", (0, 0), *objects) == "WWW"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("walk to a circle", "ambiguous: 2 objects"),
        ("walk to a big circle", "ambiguous: 2 objects"),
        ("walk to a square", "fits no object"),
        ("walk to a cirkle", "unknown word 'cirkle'. Did you mean 'circle'"),
        ("walk a red circle", "outside the grammar"),
        ("push a red", "outside the grammar"),
    ],
)
def test_commands_that_the_oracle_cannot_answer(command, message):
    with pytest.raises(GscanError, match=message):
        answer(command, (0, 0), ("circle", "red", 2, 0, 1), ("circle", "blue", 2, 0, 2))


def test_the_grammar():
    commands = list(all_commands(ADVERBS))
    assert (len(set(map(GRAMMAR.spell, commands))), len(ENGLISH)) == (675, 21)
    assert all(GRAMMAR.parse(GRAMMAR.spell(command), Language()) == command for command in commands)


def test_grid_tensors_decode_to_their_worlds(data):
    cells, poses = data["dev"].cells, data["dev"].poses
    poses[:, 2] = np.arange(len(poses)) % 4
    decoded = decode_grids(encode_grids(cells, poses))
    assert np.array_equal(decoded[0], cells)
    assert np.array_equal(decoded[1], poses)


def test_the_authors_demonstrations(reference):
    with gzip.open(reference / "generated/demonstrations.jsonl.gz") as file:
        records = [json.loads(line) for line in file]
    assert len(records) == 3000
    for record in records:
        builder = TableBuilder()
        builder.add(replace(parse_record(record), target=None, actions=None))
        example = builder.build(Language(), str).example(0)
        assert ",".join(action.text for action in example.actions) == record["target_commands"]
        poses = [
            list(pose) for _, pose in replay(layers_of(example)[0], example.agent, example.actions)
        ]
        assert poses[1:] == record["poses"]
        assert np.flatnonzero(example.grid).tolist() == record["grid_ones"]
