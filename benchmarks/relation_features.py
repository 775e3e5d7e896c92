"""Features of relational examples that could change a model's score.

Each function returns, by the name of each feature, an `[example]` array. NaN marks an example to
which the feature does not apply.
"""

from functools import partial

import numpy as np

from gscan_env.core.official import ALL_SHAPES, COLOR_OF, COLORS, SHAPE_OF
from gscan_env.core.world import SIZE_OF
from gscan_env.datasets.spatial.grammar import RELATIONS, STEPS
from gscan_env.language.commands import Phrase

GRID_SIZE = 6
SIZES = range(1, 5)
ALL_RELATIONS = (
    *RELATIONS,
    *("same row", "same column", "same color", "same shape", "same size", "inside of"),
)
HELD_OUT_PHRASES = ({"yellow", "square"}, {"red", "square"}, {"small", "cylinder"})
PHRASE_TITLES = ("the head", "the first reference", "the second reference")


def outlines(examples):
    """Return each example's parsed command."""
    return [examples.commands.outlines[i] for i in examples.command_ids]


def _kind(code):
    """Return a number that is equal for objects of the same colour and shape, of any size."""
    return (code - 1) // len(SIZES)


def _features_of_command(command):
    relations = [clause.relation for clause in command.clauses]
    found = {name: name in relations for name in ALL_RELATIONS}
    found["inside of, first"] = relations[:1] == ["inside of"]
    found["says yellow square, red square or small cylinder"] = any(
        words <= set(phrase) for words in HELD_OUT_PHRASES for phrase in command.phrases
    )
    found["the, before a reference"] = any(clause.article == "the" for clause in command.clauses)
    found["the head is an object"] = command.shape == "object"
    for part in ("size", "color"):
        with_word = [clause for clause in command.clauses if getattr(clause.reference, part)]
        found[f"the head's {part} word"] = bool(getattr(command, part))
        found[f"references' {part} words"] = len(with_word)
    return found


def command_features(commands):
    """Return the features that depend on the parsed commands alone."""
    rows = [_features_of_command(command) for command in commands]
    return {name: np.array([row[name] for row in rows], float) for name in rows[0]}


def _objects_that_fit(examples, change):
    """Count the objects that fit each command after a change. It is NaN if nothing changes."""
    used_ids, positions = np.unique(examples.command_ids, return_inverse=True)
    commands = [examples.commands.outlines[i] for i in used_ids]
    changed = [change(command) for command in commands]
    scenes = examples.scenes._replace(command_ids=positions)
    counts = examples.commands.grammar.resolve(changed, scenes).matches

    unchanged = np.array([old == new for old, new in zip(commands, changed, strict=True)])
    return np.where(unchanged[positions], np.nan, counts)


# Three of these changes also drop the verb, so that they never leave a command as it was.


def _whole_command(command):
    return command._replace(verb="")


def _without_last_clause(command):
    return command._replace(clauses=command.clauses[:-1])


def _head_alone(command):
    return command._replace(clauses=(), verb="")


def _phrase_alone(command, number):
    """Return a command that is only one phrase: the head for 0, and else that reference."""
    phrase = command.phrases[number] if number < len(command.phrases) else Phrase()
    return command._replace(**phrase._asdict(), clauses=(), verb="")


def _without_word(command, number, part):
    """Return the command without the "size" or the "color" word of one of its phrases."""
    if number >= len(command.phrases):
        return command
    if number == 0:
        return command._replace(**{part: ""})
    clauses = list(command.clauses)
    reference = command.phrases[number]._replace(**{part: ""})
    clauses[number - 1] = clauses[number - 1]._replace(reference=reference)
    return command._replace(clauses=tuple(clauses))


def _ambiguity_features(examples):
    """Return how much of each command is needed to find the target."""
    fit = partial(_objects_that_fit, examples)
    found = {
        "objects that fit": fit(_whole_command),
        "objects that fit the head": fit(_head_alone),
        "objects that fit without the last clause": fit(_without_last_clause),
    }
    for number, title in enumerate(PHRASE_TITLES):
        for part in ("size", "color"):
            counts = fit(partial(_without_word, number=number, part=part))
            # This is 0 if exactly one object still fits, and else 1. NaN stays NaN.
            found[f"the {part} word of {title} is needed"] = np.sign(abs(counts - 1))
        found[f"objects that fit {title}"] = fit(partial(_phrase_alone, number=number))
    return found


def _scene_features(examples):
    """Return what each scene holds, and where."""
    scenes = examples.scenes
    codes = scenes.things.astype(int)  # [example, place], 0 where there is nothing

    found = {"things": (codes > 0).sum(axis=1), "actions": examples.lengths}
    for i, shape in enumerate(ALL_SHAPES):
        found[f"shape {shape}"] = (SHAPE_OF[codes] == i).sum(axis=1)
    for i, color in enumerate(COLORS):
        found[f"color {color}"] = (COLOR_OF[codes] == i).sum(axis=1)
    for size in SIZES:
        found[f"size {size}"] = (SIZE_OF[codes] == size).sum(axis=1)

    agent_cells = scenes.poses[:, :2] @ [GRID_SIZE, 1]
    return found | {
        "kinds of thing": np.array([len(set(row)) for row in codes.tolist()]),
        "things in the first row": (scenes.cells[:, 0] > 0).sum(axis=1),
        "things in the first column": (scenes.cells[:, :, 0] > 0).sum(axis=1),
        "steps to the target": abs(examples.offsets).sum(axis=1),
        "the agent is on the reference": scenes.references[:, 0].astype(int) == agent_cells,
    }


def _object_features(things, code, cell):
    """Describe one object of each scene.

    `things` is `[example, place]`, the codes of all objects. `code` and `cell` are `[example]`.
    """
    own = code[:, None]
    same_shape = SHAPE_OF[things] == SHAPE_OF[own]  # [example, place]
    has_size = [(same_shape & (SIZE_OF[things] == size)).any(axis=1) for size in SIZES]
    return {
        "row": cell // GRID_SIZE,
        "column": cell % GRID_SIZE,
        "size": SIZE_OF[code],
        "copies": (things == own).sum(axis=1) - 1,
        "colour and shape": ((things > 0) & (_kind(things) == _kind(own))).sum(axis=1),
        "shape": same_shape.sum(axis=1),
        "sizes of its shape": np.sum(has_size, axis=0),
        "things of its size": (SIZE_OF[things] == SIZE_OF[own]).sum(axis=1),
        "things of its colour": (COLOR_OF[things] == COLOR_OF[own]).sum(axis=1),
    }


def _named_object_features(examples):
    """Describe the target, and the objects that the first two clauses refer to."""
    scenes = examples.scenes
    things = scenes.things.astype(int)
    # Both are [example, up to 3]. A box's place comes after those of all cells.
    codes = np.column_stack([examples.target_codes, scenes.reference_codes[:, :2]]).astype(int)
    places = np.column_stack([examples.targets @ [GRID_SIZE, 1], scenes.references[:, :2]])
    cells = places.astype(int) % GRID_SIZE**2

    found = {}
    for title, code, cell in zip(("target", "reference", "second"), codes.T, cells.T, strict=False):
        for name, values in _object_features(things, code, cell).items():
            found[f"{title}: {name}"] = np.where(code > 0, values, np.nan)
    return found


def _around_copies(cells, target, reference_code, clause):
    """Describe what stands around the target's copies, in one scene of the spatial set."""
    copies = [cell for cell in np.argwhere(cells == cells[*target]) if (cell != target).any()]
    padded = np.pad(cells, 1)
    neighbours = np.array([padded[*(copy + 1 + STEPS).T] for copy in copies], int)  # [copy, side]

    has_object = has_same_kind = np.nan
    side = RELATIONS.index(clause.relation)
    if side < len(STEPS):  # "next to" names no side.
        on_named_side = neighbours[:, side]
        has_object = on_named_side.any()
        if clause.reference.size:
            has_same_kind = (_kind(on_named_side) == _kind(int(reference_code))).any()
    return {
        "a copy has an object on the named side": has_object,
        "that object is of the reference's kind": has_same_kind,
        "a copy is next to the reference's twin": (neighbours == reference_code).any(),
        "the share of a copy's neighbours that are taken": (neighbours > 0).mean(),
    }


def _spatial_features(examples):
    clauses = [command.clauses[0] for command in outlines(examples)]
    references = examples.reference_codes[:, 0]
    rows = list(map(_around_copies, examples.cells, examples.targets, references, clauses))
    return {name: [row[name] for row in rows] for name in rows[0]}


def features(examples):
    """Return all the features of some examples."""
    found = command_features(outlines(examples))
    found |= _ambiguity_features(examples)
    found |= _scene_features(examples)
    found |= _named_object_features(examples)
    if examples.table.benchmark.name == "spatial":
        found |= _spatial_features(examples)

    arrays = {}
    for name, values in found.items():
        array = np.asarray(values, float)
        # scikit-learn cannot bin a feature that has no value at all.
        arrays[name] = np.zeros_like(array) if np.isnan(array).all() else array
    return arrays
