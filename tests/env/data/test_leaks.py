"""Near-copies of test examples: `with_train`, support sets and caveats all see them."""

import numpy as np
import pytest

from gscan_env import Dataset, Oracle, evaluate, load
from gscan_env.evaluation.caveats import UNKNOWN_DATA, Learned, caveats, questions_of
from gscan_env.records.training import TrainingData


@pytest.fixture(scope="module")
def small():
    return load(resampling=1)


def without_a_distractor(example):
    """Return a near-copy with one object fewer, or None if there is none."""
    for dropped in example.objects:
        if (dropped.row, dropped.column) != example.target:
            objects = [thing for thing in example.objects if thing != dropped]
            copy = example.edited(objects=objects, target=example.target)
            if copy.actions == example.actions:
                return copy
    return None


def near_copies(examples):
    return [copy for copy in map(without_a_distractor, examples) if copy]


def in_blue(example):
    """Return a near-copy of an example of C that does not meet C's condition."""
    objects = [thing._replace(color="blue") for thing in example.objects]
    return example.edited(objects=objects, target=example.target)


def caveats_of(examples, trained_on):
    result = evaluate(Oracle(), examples, trained_on=trained_on)
    (scores,) = result.splits.values()
    return scores["caveats"]


def test_with_train_leaves_out_near_copies(small):
    copies = near_copies(small["A"].sample(30))
    harmless = near_copies(small["train"].sample(30))
    with pytest.warns(UserWarning, match=f"0 meet a hold-out, and {len(copies)} more are copies"):
        more = small.with_train(copies + harmless)
    assert len(copies) > 20
    assert list(more["train"][len(small["train"]) :]) == harmless


def test_with_train_adds_no_near_copy_that_train_lacks(small):
    questions = small["C"].filter(color=None).sample(60)
    has_one = np.isin(questions.near_copy_keys(), small["train"].near_copy_keys())
    with pytest.warns(UserWarning, match="0 meet a hold-out"):
        more = small.with_train([in_blue(example) for example in questions])
    assert 0 < has_one.sum() < len(questions)
    assert list(more["train"][len(small["train"]) :]) == list(map(in_blue, questions[has_one]))


@pytest.mark.parametrize("options", [{"resampling": 1}, {"dataset": "reascan", "resampling": 4}])
def test_support_has_no_near_copy_of_the_question(options):
    data = load(**options)
    question = next(each for each in data["random"] if without_a_distractor(each))
    others = list(data["train"].sample(5))
    pool = Dataset.from_examples({"train": [without_a_distractor(question), *others]})["train"]
    (support,) = pool.support_for([question], len(others))
    assert set(support) == set(others)


def test_training_on_near_copies_is_a_caveat(small):
    questions = small["A"].sample(30)
    copies = near_copies(questions)
    (text,) = caveats_of(questions, copies)
    assert text.startswith(f"For {len(copies)} of the 30 examples")

    # A dataset's own train is no excuse, unless its recipe made it.
    own = Dataset.from_examples({"train": copies, "random": list(questions)})
    assert caveats_of(own["A"], own) == [text]


def test_another_seed_leaks_the_random_split_alone(small):
    scores = evaluate(Oracle(), small, limit=300, trained_on=load(resampling=1, seed=1)).splits
    assert [name for name in scores if scores[name]["caveats"]] == ["random"]
    assert "near-copy" in scores["random"]["caveats"][-1]


def test_a_held_out_split_may_have_only_the_recipes_share_of_near_copies(small, small_file, data):
    questions = small["C"].filter(color=None).sample(60)
    assert not any("near-copy" in text for text in caveats_of(questions, small["train"]))
    assert "For 60 of the 60" in caveats_of(questions, list(map(in_blue, questions)))[0]

    # The share does not depend on how much of train the scored data has.
    for scored in (data.sample(200), load(train_fraction=0.01), load(small_file)):
        assert caveats_of(scored["C"].sample(200), data) == []


def test_kept_hashes_find_near_copies_after_the_data_has_gone(small):
    questions = small["A"].sample(30)
    gone = Dataset.from_examples({"train": near_copies(questions)})
    record, kept = TrainingData.of(gone), questions_of(gone)
    (text,) = caveats(questions, small, [Learned(record, None, kept)])
    assert "near-copy" in text
    # Older runs kept only the hashes of the questions, which cannot show a near-copy.
    assert caveats(questions, small, [Learned(record, None, kept[0])]) == [UNKNOWN_DATA]
