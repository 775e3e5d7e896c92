"""gSCAN's splits, and exams, which are new hold-outs of the same kinds."""

from collections.abc import Iterable
from itertools import product

from gscan_env.core.actions import WALK
from gscan_env.core.world import World
from gscan_env.data.benchmark import Condition, Split
from gscan_env.data.dataset import EXAM_PREFIX
from gscan_env.language.adverbs.metagrammar import WRAPPING_TYPES
from gscan_env.language.commands import Language
from gscan_env.language.vocabulary import ADVERBS, SIZE_WORDS
from gscan_env.utils.rng import Stream

_MIDDLE_SIZES = (2, 3)
_HEAVY_SIZES = (3, 4)
_DIAGONALS = ("ne", "se", "sw", "nw")


def _target_is(color: str, shape: str) -> Condition:
    return {"target_color": color, "target_shape": shape}


def _target_named_by_color(color: str, shape: str) -> Condition:
    return {"color": color} | _target_is(color, shape)


def _size_word_for(word: str, shape: str, size: int) -> Condition:
    return {"size": word, "target_shape": shape, "target_size": size}


def _verb_on(verb: str, shape: str, size: int) -> Condition:
    return {"verb": verb, "target_shape": shape, "target_size": size}


def _one_shot(adverb: str) -> Condition:
    return {"adverb": adverb, "shots": 1}


TRAIN_AND_DEV = Split("train", "", "train"), Split("dev", "", "dev")
_COMPOSITIONAL_SPLITS = (
    Split("yellow_squares", "B", "visual_easier", _target_named_by_color("yellow", "square")),
    Split("red_squares", "C", "visual", _target_is("red", "square")),
    Split("novel_direction", "D", "situational_1", {"direction": "sw"}),
    Split("relativity", "E", "situational_2", _size_word_for("small", "circle", 2)),
    Split("class_inference", "F", "contextual", _verb_on("push", "square", 3)),
    Split("cautiously", "G", "adverb_1", _one_shot("cautiously")),
    Split("pull_spinning", "H", "adverb_2", {"verb": "pull", "adverb": "while spinning"}),
)
SPLITS = (
    *TRAIN_AND_DEV,
    Split("random", "A", "test"),
    *_COMPOSITIONAL_SPLITS,
    Split("length", "I", "target_lengths", {"min_length": 16}),
)
HELD_OUT_IN_WORDS = {
    "random": "nothing: these are new examples of familiar kinds",
    "yellow_squares": 'a yellow square that the command calls "yellow"',
    "red_squares": "a red square as the target",
    "novel_direction": "a target to the south-west of the agent",
    "relativity": 'a circle of size 2 that the command calls "small"',
    "class_inference": "pushing a square of size 3",
    "cautiously": 'the adverb "cautiously", except for one or a few examples',
    "pull_spinning": '"pull" together with "while spinning"',
    "length": "demonstrations of more than 15 actions",
}
"""What each test split holds out, in words for a newcomer. The demo and the manual show them."""
COMPOSITIONAL = tuple(split.name for split in _COMPOSITIONAL_SPLITS)


def exam(seed: int, language: Language, world: World) -> dict[str, Condition]:
    """Draw hold-outs of the kinds B to H, none of which is the authors'.

    Train keeps the parts of each hold-out, so that a learner that composes them can pass.
    """
    stream = Stream(seed, "exam")
    official = [split.condition for split in SPLITS]
    shapes = world.shapes
    transitive_verbs = [verb.name for verb in world.verbs if verb.action != WALK]

    def draw(candidates: Iterable[Condition]) -> Condition:
        return stream.choice([each for each in candidates if each not in official])

    # The order of these draws is part of every seed's data.
    kinds = list(product(world.colors, shapes))
    drawn = {"B": draw(_target_named_by_color(color, shape) for color, shape in kinds)}

    # A few examples can show only an adverb that treats all directions alike.
    learnable = [name for name in ADVERBS if language.program(name).type in WRAPPING_TYPES]
    drawn["G"] = draw(_one_shot(name) for name in learnable)

    # B and C hide different colours, so that train still shows each colour on two shapes.
    other_kinds = [(color, shape) for color, shape in kinds if color != drawn["B"]["color"]]
    drawn["C"] = draw(_target_is(color, shape) for color, shape in other_kinds)
    drawn["D"] = draw({"direction": direction} for direction in _DIAGONALS)

    # E and F hide an object in one use only: under one size word, or with one verb.
    drawn["E"] = draw(_size_word_for(*each) for each in product(SIZE_WORDS, shapes, _MIDDLE_SIZES))
    drawn["F"] = draw(_verb_on(*each) for each in product(transitive_verbs, shapes, _HEAVY_SIZES))

    # H's adverb is not G's, so that train shows it with the other verbs.
    other_adverbs = [name for name in ADVERBS if name != drawn["G"]["adverb"]]
    pairs = product(transitive_verbs, other_adverbs)
    drawn["H"] = draw({"verb": verb, "adverb": adverb} for verb, adverb in pairs)

    return {EXAM_PREFIX + letter: drawn[letter] for letter in sorted(drawn)}
