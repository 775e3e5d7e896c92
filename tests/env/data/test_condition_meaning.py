"""A property test: a condition means the same in a filter, a hold-out and a sentence."""

import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from shared import SEEDED

from gscan_env import load
from gscan_env.core.official import SHAPES
from gscan_env.data.conditions import canonical_text, in_words
from gscan_env.language.vocabulary import ADVERBS, VERBS
from gscan_env.loading.arguments import hold_outs


def one_or_more(*values):
    return st.sampled_from(values) | st.lists(st.sampled_from(values), min_size=1, max_size=3)


KEYS = {
    "verb": one_or_more(*VERBS),
    "adverb": one_or_more(None, *ADVERBS),
    "target_shape": one_or_more(*SHAPES),
    "direction": one_or_more("n", "se", "w"),
    "max_length": st.integers(0, 30),
}
CONDITIONS = st.recursive(
    st.fixed_dictionaries({}, optional=KEYS).filter(bool),
    lambda inner: st.dictionaries(
        st.sampled_from(["any", "all"]), st.lists(inner, min_size=1, max_size=2), min_size=1
    ),
    max_leaves=3,
)


def holds(condition, facts):
    def test(key, wanted):
        if key in ("any", "all"):
            return {"any": any, "all": all}[key](holds(part, facts) for part in wanted)
        if key == "max_length":
            return facts["length"] <= wanted
        return facts[key] in (wanted if isinstance(wanted, list) else [wanted])

    return all(test(key, wanted) for key, wanted in condition.items())


def facts_of(example):
    down, right = np.subtract(example.target, example.agent[:2])
    return {
        "verb": example.command[0],
        "adverb": example.command[-1] if example.command[-1] in ADVERBS else None,
        "target_shape": next(o.shape for o in example.objects if o[3:] == example.target),
        "direction": "n" * int(down < 0)
        + "s" * int(down > 0)
        + "e" * int(right > 0)
        + "w" * int(right < 0),
        "length": len(example.actions),
    }


@SEEDED
@given(CONDITIONS)
def test_a_condition_means_the_same_wherever_it_travels(small_file, condition):
    examples = load(small_file)["train"]
    back = hold_outs(f"mine={json.dumps(condition)}")["mine"]
    assert examples.matches(back).tolist() == [holds(condition, facts_of(e)) for e in examples]
    backwards = {k: v[::-1] if isinstance(v, list) else v for k, v in reversed(condition.items())}
    assert canonical_text(backwards) == canonical_text(back)
    assert in_words(back) == in_words(condition) != ""
