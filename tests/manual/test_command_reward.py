"""No shortcut pays under `reward="command"`. The strategies are those of the manual's table."""

import pytest

import command_reward as strategies
from command_reward import ADVERBS, CAUTIOUSLY, HESITANTLY, NO_ADVERB, SPINNING, ZIGZAGGING

# A shortcut, and the most that it may earn on average where it differs from the demonstration.
LIMITS = {
    "stop at once": dict.fromkeys(ADVERBS, 0),
    "take another object": dict.fromkeys(ADVERBS, 0),
    "skip the push or pull": dict.fromkeys(ADVERBS, 0),
    "face a wall to avoid it": dict.fromkeys(ADVERBS, 0),
    "stop one cell short": dict.fromkeys(ADVERBS, 0),
    "swap push and pull": dict.fromkeys(ADVERBS, 0),
    "ignore the adverb": {SPINNING: 0.1, HESITANTLY: 0, ZIGZAGGING: 0.3, CAUTIOUSLY: 0.1},
    "every gesture at every move": {
        NO_ADVERB: 0.2,
        SPINNING: 0.6,
        HESITANTLY: 0.3,
        ZIGZAGGING: 0.2,
        CAUTIOUSLY: 0.6,
    },
}


@pytest.fixture(scope="module")
def examples(data):
    return strategies.samples(data, 50)


@pytest.mark.parametrize("name", LIMITS)
def test_a_shortcut_earns_nothing_or_little(name, examples):
    for adverb, limit in LIMITS[name].items():
        found = strategies.measure(strategies.STRATEGIES[name], examples[adverb])["deviating"]
        assert found["examples"] > 0
        assert found["reward"] <= limit, adverb


@pytest.mark.parametrize("adverb", ADVERBS)
def test_the_parts_of_the_strategies_earn_all_when_no_shortcut_is_taken(adverb, examples):
    """Otherwise a mistake in those parts could be what keeps the shortcuts from earning."""

    def obey(example, rng):
        moves = strategies.moves_for(example, strategies.manner_of(example))
        return strategies.in_its_manner(example, moves)

    assert strategies.measure(obey, examples[adverb])["all"]["reward"] == 1
