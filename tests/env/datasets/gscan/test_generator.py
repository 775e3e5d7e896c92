import numpy as np
import pytest

import gscan_env
from gscan_env import GscanError
from gscan_env.core.official import SHAPE_OF
from gscan_env.data.audit import audit

FIXED_SIZES = {
    "train": 367_933, "dev": 3716, "B": 18_718, "C": 37_436, "D": 88_642,
    "E": 16_808, "F": 11_460, "G": 112_880, "H": 38_582,
}  # fmt: skip


def test_official_sizes_and_token_counts(data):
    assert {name: len(data[name]) for name in FIXED_SIZES} == FIXED_SIZES
    assert 18_900 < len(data["A"]) < 19_700
    counts = np.bincount(data["train"].actions.values)[[0, 1, 2, 4, 5]]
    assert counts == pytest.approx([1_801_011, 272_628, 1_722_358, 362_529, 624_267], rel=0.01)
    assert data.table.longest_answer == 103


def test_the_length_set():
    with pytest.warns(UserWarning, match="k has no effect"):
        data = gscan_env.load("length", k=5)
    sizes = [len(data[name]) for name in ("train", "dev", "test", "I")]
    assert sizes == pytest.approx([180_301, 1821, 37_784, 198_588], rel=0.01)
    assert (data["train"].lengths.max(), data["I"].lengths.min(), data.grid_size) == (15, 16, 12)
    assert data.fingerprint == "3b0f2b33aa4f2a5b"


def test_a_seed_gives_the_same_data_in_every_release(data):
    assert data.fingerprint == "a3ce7263be7410db"
    tiny = {"grid_size": 3, "resampling": 1}
    assert gscan_env.load(seed=1, **tiny) != gscan_env.load(seed=2, **tiny)


def test_the_audit_passes(data):
    findings = audit(data)
    assert findings["passed"]
    assert not findings["unanswerable"]
    assert "random" not in findings["equivalents"]


@pytest.mark.parametrize(
    ("phrase", "objects"),
    [("circle", 2), ("red circle", 6), ("small circle", 12), ("red big circle", 12)],
)
def test_distractors(data, phrase, objects):
    examples = data["train"].filter(phrase=phrase)
    cells, (rows, columns, _) = examples.cells, examples.poses.T
    assert set((cells != 0).sum((1, 2))) == {objects}
    assert not cells[np.arange(len(cells)), rows, columns].any()
    assert set(np.unique(SHAPE_OF[cells])) == {-1, 0, 1, 2}


def test_k_moves_examples_from_g_to_train():
    none, five, fifty = (gscan_env.load(k=k) for k in (0, 5, 50))
    assert [each.k for each in (none, five, fifty)] == [0, 5, 50]
    assert len(five["G"]) == 112_876
    assert set(five["train"].rows) < set(fifty["train"].rows)
    assert not set(fifty["train"].rows) & set(fifty["G"].rows)


def test_a_crowded_grid_keeps_every_command_answerable():
    assert not audit(gscan_env.load(grid_size=3, resampling=1))["unanswerable"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": -1}, "k must be"),
        ({"k": 10**6}, "has only 112,881"),
        ({"seed": 1.5}, "seed must be"),
        ({"grid_size": 2}, "from 3 to 64"),
        ({"grid_size": 60}, "the limits are"),
        ({"dataset": "compositonal"}, "does not exist"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(GscanError, match=message):
        gscan_env.load(**arguments)


def test_split_names(data):
    assert data["c"] is data["VISUAL"] is data["Red_Squares"]
    assert "nonsense" not in data
    with pytest.raises(KeyError, match="Did you mean 'red_squares'"):
        data["red_square"]


def test_filters_only_narrow(data):
    chosen = data["A"].filter(verb=["push", "pull"], adverb=None, max_length=6, direction="ne")
    assert set(chosen.rows) < set(data["A"].rows)
    for example in chosen:
        assert example.command[0] != "walk"
        assert example.command[-1] in ("circle", "square", "cylinder")
        assert len(example.actions) <= 6
        assert example.target.row < example.agent.row
    for conditions, message in [
        ({"adverb": "cautiously"}, "leaves none"),
        ({"verbs": "walk"}, "Did you mean 'verb'"),
        ({"verb": "wlak"}, "Did you mean 'walk'"),
        ({"max_length": "3"}, "whole number"),
    ]:
        with pytest.raises(GscanError, match=message):
            data["A"].filter(**conditions)


@pytest.mark.parametrize(
    "options", [{}, {"rewired": 2}, {"extra_adverbs": 8}, {"dataset": "reascan"}], ids=str
)
def test_the_oracle_knows_where_its_answers_end(options):
    examples = gscan_env.load(resampling=1, **options)["train"].sample(3000)
    replayed = gscan_env.roll_out(gscan_env.Oracle(), examples)
    assert (examples.table.facts["end"][examples.rows] == replayed.end_poses[:, :2]).all()
    assert (replayed.end_poses[:, :2] != examples.targets).any()
