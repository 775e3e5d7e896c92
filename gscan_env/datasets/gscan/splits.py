"""gSCAN's splits, and exams: new hold-outs of the same kinds."""

import itertools
from collections.abc import Iterable

from gscan_env.core.world import COLORS, SHAPES
from gscan_env.data.benchmark import Condition, Split
from gscan_env.data.dataset import EXAM_PREFIX
from gscan_env.language.adverbs.metagrammar import WRAPPING_TYPES
from gscan_env.language.commands import Language
from gscan_env.language.vocabulary import ADVERBS, SIZE_WORDS, VERBS
from gscan_env.utils.rng import Stream


def _target(color: str, shape: str) -> Condition:
    return {"target_color": color, "target_shape": shape}


def _named_target(color: str, shape: str) -> Condition:
    return {"color": color} | _target(color, shape)


def _relative(word: str, shape: str, size: int) -> Condition:
    return {"size": word, "target_shape": shape, "target_size": size}


def _heavy(verb: str, shape: str, size: int) -> Condition:
    return {"verb": verb, "target_shape": shape, "target_size": size}


ORDINARY = Split("train", "", "train"), Split("dev", "", "dev")
SPLITS = (
    *ORDINARY,
    Split("random", "A", "test"),
    Split("yellow_squares", "B", "visual_easier", _named_target("yellow", "square")),
    Split("red_squares", "C", "visual", _target("red", "square")),
    Split("novel_direction", "D", "situational_1", {"direction": "sw"}),
    Split("relativity", "E", "situational_2", _relative("small", "circle", 2)),
    Split("class_inference", "F", "contextual", _heavy("push", "square", 3)),
    Split("cautiously", "G", "adverb_1", {"adverb": "cautiously", "shots": 1}),
    Split("pull_spinning", "H", "adverb_2", {"verb": "pull", "adverb": "while spinning"}),
    Split("length", "I", "target_lengths", {"min_length": 16}),
)
COMPOSITIONAL = tuple(split.name for split in SPLITS[3:-1])


def exam(seed: int, language: Language) -> dict[str, Condition]:
    """Hold-outs of the kinds B to H, none of them the authors'.

    Train keeps the parts of each: B and C hide different colours; E and F hide a middle size, or a
    heavy one, in one use only; G's adverb treats all directions alike, so that a few examples can
    show it; and H's adverb is another, which the other two verbs show.
    """
    stream = Stream(seed, "exam")
    official = [split.condition for split in SPLITS]

    def draw(options: Iterable[Condition]) -> Condition:
        new = [option for option in options if option not in official]
        return new[stream.below(len(new))]

    pairs = list(itertools.product(COLORS, SHAPES))
    named = draw(itertools.starmap(_named_target, pairs))
    learnable = [name for name in ADVERBS if language.program(name).type in WRAPPING_TYPES]
    few_shot = draw({"adverb": name, "shots": 1} for name in learnable)
    others = [name for name in ADVERBS if name != few_shot["adverb"]]
    conditions = {
        "B": named,
        "C": draw(_target(color, shape) for color, shape in pairs if color != named["color"]),
        "D": draw({"direction": direction} for direction in ("ne", "se", "sw", "nw")),
        "E": draw(itertools.starmap(_relative, itertools.product(SIZE_WORDS, SHAPES, (2, 3)))),
        "F": draw(itertools.starmap(_heavy, itertools.product(VERBS[1:], SHAPES, (3, 4)))),
        "G": few_shot,
        "H": draw({"verb": verb, "adverb": name} for verb in VERBS[1:] for name in others),
    }
    return {EXAM_PREFIX + letter: condition for letter, condition in conditions.items()}
