"""What could change a score, as numbers for each example. NaN marks what does not apply."""

import numpy as np

from gscan_env.core.world import ALL_SHAPES, COLOR_OF, COLORS, SHAPE_OF, SIZE_OF
from gscan_env.datasets.spatial.grammar import RELATIONS, STEPS
from gscan_env.language.commands import Phrase

_HIDDEN = ({"yellow", "square"}, {"red", "square"}, {"small", "cylinder"})


def command_features(commands):
    def each(feature):
        return np.array([feature(command) for command in commands], float)

    found = {}
    for name in (*RELATIONS, "same row", "same column", "same color", "same shape", "same size"):
        found[name] = each(lambda c, name=name: name in [x.relation for x in c.clauses])
    found["inside of"] = each(lambda c: "inside of" in [x.relation for x in c.clauses])
    found["inside of, first"] = each(lambda c: [x.relation for x in c.clauses[:1]] == ["inside of"])
    found["says yellow square, red square or small cylinder"] = each(
        lambda c: any(words <= set(phrase) for words in _HIDDEN for phrase in c.phrases)
    )
    found["the, before a reference"] = each(lambda c: any(x.article == "the" for x in c.clauses))
    found["the head is an object"] = each(lambda c: c.shape == "object")
    for part in ("size", "color"):
        found[f"the head's {part} word"] = each(lambda c, part=part: bool(getattr(c, part)))
        found[f"references' {part} words"] = each(
            lambda c, part=part: sum(bool(getattr(x.reference, part)) for x in c.clauses)
        )
    return found


def _fitting(examples, change):
    """How many objects fit each command once it is changed; NaN where that changes nothing."""
    used, which = np.unique(examples.command_ids, return_inverse=True)
    commands = [examples.commands.outlines[i] for i in used]
    changed = [change(command) for command in commands]
    scenes = examples.scenes._replace(command_ids=which)
    counts = examples.commands.grammar.resolve(changed, scenes).matches
    return np.where(
        np.array([a == b for a, b in zip(commands, changed, strict=True)])[which], np.nan, counts
    )


def _with_phrase(command, number, change):
    if number >= len(command.phrases):
        return command
    if number == 0:
        return command._replace(**change(command.head)._asdict())
    clauses = list(command.clauses)
    clauses[number - 1] = clauses[number - 1]._replace(reference=change(command.phrases[number]))
    return command._replace(clauses=tuple(clauses))


def _words_needed(examples):
    found = {"objects that fit": _fitting(examples, lambda c: c._replace(verb=""))}
    found["objects that fit the head"] = _fitting(
        examples, lambda c: c._replace(clauses=(), verb="")
    )
    found["objects that fit without the last clause"] = _fitting(
        examples, lambda c: c._replace(clauses=c.clauses[:-1])
    )
    for number, title in enumerate(("the head", "the first reference", "the second reference")):
        for part in ("size", "color"):

            def without(command, number=number, part=part):
                return _with_phrase(command, number, lambda phrase: phrase._replace(**{part: ""}))

            def alone(command, number=number):
                phrase = (*command.phrases, Phrase(), Phrase())[number]
                return command._replace(**phrase._asdict(), clauses=(), verb="")

            counts = _fitting(examples, without)
            found[f"the {part} word of {title} is needed"] = np.sign(abs(counts - 1))
        found[f"objects that fit {title}"] = _fitting(examples, alone)
    return found


def _copies(examples):
    """What stands around the copies of a spatial target."""
    rows = []
    for cells, target, twin, i in zip(
        examples.cells,
        examples.targets,
        examples.reference_codes[:, 0],
        examples.command_ids,
        strict=True,
    ):
        command = examples.commands.outlines[i]
        copies = [c for c in np.argwhere(cells == cells[*target]) if (c != target).any()]
        around = np.array([np.pad(cells, 1)[*(copy + 1 + STEPS).T] for copy in copies], int)
        side = RELATIONS.index(command.clauses[0].relation)
        named = around[:, side] if side < len(STEPS) else None
        sized = named is not None and command.clauses[0].reference.size
        kin = sized and ((named - 1) // 4 == (int(twin) - 1) // 4).any()
        beside = np.nan if named is None else named.any()
        rows.append([beside, kin if sized else np.nan, (around == twin).any(), (around > 0).mean()])
    names = (
        "a copy has an object on the named side",
        "that object is of the reference's kind",
        "a copy is next to the reference's twin",
        "the share of a copy's neighbours that are taken",
    )
    return dict(zip(names, np.array(rows, float).T, strict=True))


def features(examples):
    scenes, commands = examples.scenes, examples.commands
    things, places = scenes.things.astype(int), scenes.references.astype(int)
    there, found = (
        things > 0,
        command_features([commands.outlines[i] for i in examples.command_ids]),
    )
    found |= _words_needed(examples) | {"things": there.sum(1), "actions": examples.lengths}
    for title, of_code, values in (("shape", SHAPE_OF, ALL_SHAPES), ("color", COLOR_OF, COLORS)):
        found |= {f"{title} {v}": (of_code[things] == i).sum(1) for i, v in enumerate(values)}
    found |= {f"size {size}": (SIZE_OF[things] == size).sum(1) for size in range(1, 5)}
    found["kinds of thing"] = np.array([len(set(row)) for row in things.tolist()])
    found["things in the first row"] = (scenes.cells[:, 0] > 0).sum(1)
    found["things in the first column"] = (scenes.cells[:, :, 0] > 0).sum(1)
    found["steps to the target"] = abs(examples.offsets).sum(1)
    found["the agent is on the reference"] = places[:, 0] == scenes.poses[:, :2] @ [6, 1]

    named = np.c_[examples.target_codes, scenes.reference_codes[:, :2]].astype(int)
    cells = np.c_[examples.targets @ [6, 1], places[:, :2]] % 36
    for title, codes, cell in zip(
        ("target", "reference", "second"), named.T, cells.T, strict=False
    ):
        kin = there & ((things - 1) // 4 == (codes[:, None] - 1) // 4)
        alike = SHAPE_OF[things] == SHAPE_OF[codes, None]
        own = {
            "row": cell // 6,
            "column": cell % 6,
            "size": SIZE_OF[codes],
            "copies": (things == codes[:, None]).sum(1) - 1,
            "colour and shape": kin.sum(1),
            "shape": alike.sum(1),
            "sizes of its shape": sum((alike & (SIZE_OF[things] == s)).any(1) for s in range(1, 5)),
            "things of its size": (SIZE_OF[things] == SIZE_OF[codes, None]).sum(1),
            "things of its colour": (COLOR_OF[things] == COLOR_OF[codes, None]).sum(1),
        }
        found |= {f"{title}: {k}": np.where(codes > 0, v, np.nan) for k, v in own.items()}
    if examples.table.benchmark.name == "spatial":
        found |= _copies(examples)
    found = {name: np.asarray(values, float) for name, values in found.items()}
    return {name: np.nan_to_num(v) if np.isnan(v).all() else v for name, v in found.items()}
