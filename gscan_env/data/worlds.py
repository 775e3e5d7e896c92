"""Own worlds: checking the options `colors`, `shapes`, `verbs` and `walls`, and storing them."""

import itertools
import json
import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from gscan_env.core.actions import ACTION_NAMES, PULL, PUSH
from gscan_env.core.world import (
    BOX,
    HEADINGS,
    MAX_COLORS,
    MAX_GRID_SIZE,
    MAX_SHAPES,
    OFFICIAL,
    Color,
    Verb,
    World,
)
from gscan_env.language.captions import SIZE_NAMES
from gscan_env.language.command_list import NONE
from gscan_env.language.vocabulary import GSCAN_WORDS
from gscan_env.utils.errors import GscanError, brief, unknown, whole_number, within

SHAPES = (*OFFICIAL.shapes, "triangle", "diamond", "star", "cross", "ring")
"""All shapes. A world with n shapes has the first n."""
SHADES = dict(OFFICIAL.palette) | {
    "purple": "#8e44c9",
    "orange": "#f58220",
    "pink": "#f9a3d0",
    "brown": "#8a5a2b",
    "cyan": "#4fdbe8",
    "gray": "#a3a3a3",
    "lime": "#b5e61d",
    "navy": "#1b2f8a",
    "maroon": "#7d1230",
    "teal": "#0f7173",
    "magenta": "#e020c0",
    "olive": "#7d8a16",
}
"""The built-in colours. A world with n colours has the first n."""

MAX_OWN_VERBS = 16
MAX_WORD_LENGTH = 20

_VERB_ACTIONS = {"push": PUSH, "pull": PULL}
_LEAST_DISTANCE = 24
"""Two shades must lie this far apart in RGB, so that they can be told apart in a picture."""
_CAPTION_WORDS = (*SIZE_NAMES, *HEADINGS, "agent", "facing", "row", "column", "wall")
_RESERVED = {*GSCAN_WORDS, *SHAPES, *_CAPTION_WORDS, BOX, NONE, "while", "the"}


def make_world(
    colors: Any = None, shapes: Any = None, verbs: Any = None, walls: Any = False
) -> World:
    """Return the world that the options of `load` describe. `walls` says whether it has any."""
    with within("colors"):
        palette = _palette(colors)
    if shapes is None:
        shapes = len(OFFICIAL.shapes)
    shapes = whole_number("shapes", shapes, len(OFFICIAL.shapes), MAX_SHAPES)
    world = World(palette, SHAPES[:shapes], OFFICIAL.verbs + _own_verbs(verbs), bool(walls))

    words = Counter([*world.colors, *(verb.name for verb in world.verbs)])
    word, count = words.most_common(1)[0]
    if count > 1:
        raise GscanError(f"{word!r} names both a colour and a verb; rename one")
    return world


def options_of(world: World) -> dict[str, Any]:
    """Return a world as plain data for files, which `make_world(**options)` reads."""
    verbs = {
        verb.name: {"action": ACTION_NAMES[verb.action], "cells": verb.cells}
        for verb in world.verbs[len(OFFICIAL.verbs) :]
    }
    return {
        "colors": dict(world.palette),
        "shapes": len(world.shapes),
        "verbs": verbs,
        "walls": world.has_walls,
    }


def text_of(world: World) -> str:
    """Return a text that is equal for equal worlds. Fingerprints hash it, so it must not change."""
    return json.dumps(options_of(world))


def in_words(world: World) -> str:
    """Describe a world for a message, as in "5 colours, 3 shapes, the verb nudge and walls"."""
    own_colors = ", ".join(world.colors[len(OFFICIAL.colors) :])
    parts = [f"{len(world.colors)} colours" + (f" (with {own_colors})" if own_colors else "")]
    parts.append(f"{len(world.shapes)} shapes")
    parts += [f"the verb {verb.name}" for verb in world.verbs[len(OFFICIAL.verbs) :]]
    return ", ".join(parts) + (" and walls" if world.has_walls else " and no walls")


def extended(world: World, colors: Collection[str], shapes: Collection[str], walls: bool) -> World:
    """Return the smallest world that has all of `world`, and these colours, shapes and walls."""
    new_colors = set(colors) - set(world.colors)
    if new_colors:
        shades: dict[str, str | None] = dict(world.palette)
        shades |= dict.fromkeys(name for name in SHADES if name in new_colors)
        shades |= dict.fromkeys(sorted(new_colors))
        world = replace(world, palette=_checked_palette(shades))

    shape_count = max(SHAPES.index(shape) + 1 for shape in (*world.shapes, *shapes) if shape != BOX)
    return replace(world, shapes=SHAPES[:shape_count], has_walls=world.has_walls or walls)


def most_walls(grid_size: int) -> int:
    """Return how many walls a generated scene may have: a third of its cells.

    With more, randomly placed walls would seldom leave a way to a distant target.
    """
    return grid_size**2 // 3


# Colours.


def _palette(colors: Any) -> tuple[Color, ...]:
    if colors is None:
        return OFFICIAL.palette
    if isinstance(colors, Mapping):
        return _checked_palette(colors)
    if isinstance(colors, list | tuple):
        for name in colors:
            _check_word(name)
            if colors.count(name) > 1:
                raise GscanError(f"{name!r} is listed twice")
        return _checked_palette(dict.fromkeys(colors))
    count = whole_number("their number", colors, len(OFFICIAL.colors), MAX_COLORS)
    return tuple(itertools.starmap(Color, SHADES.items()))[:count]


def _checked_palette(shades: Mapping[str, str | None]) -> tuple[Color, ...]:
    """Return the official colours and then the others. A shade of None follows from the name."""
    shades = dict.fromkeys(OFFICIAL.colors) | dict(shades)
    if len(shades) > MAX_COLORS:
        raise GscanError(
            f"a world has at most {MAX_COLORS} colours, the 4 official ones included, and this one "
            f"would have {len(shades)}"
        )
    for name in shades:
        if name not in OFFICIAL.colors:
            _check_new_word(name, "colour")

    palette = tuple(Color(name, _shade(name, shade)) for name, shade in shades.items())
    for first, second in itertools.combinations(palette, 2):
        distance = math.dist(bytes.fromhex(first.shade[1:]), bytes.fromhex(second.shade[1:]))
        if distance < _LEAST_DISTANCE:
            raise GscanError(
                f"{first.name} ({first.shade}) and {second.name} ({second.shade}) look alike. Give "
                f"one another shade, as in colors={{{second.name!r}: '#336699'}}"
            )
    return palette


def _shade(name: str, given: str | None) -> str:
    """Return "#rrggbb" for a CSS colour. Without one, the name must be built in, or CSS's."""
    if given is None and name in SHADES:
        return SHADES[name]

    from PIL import ImageColor  # It is slow to import, and the built-in colours do not need it.

    if given is None and name not in ImageColor.colormap:
        raise GscanError(
            f"{unknown('colour', name, SHADES)}, or any CSS name. To define a new one, give its "
            f"shade, as in colors={{{name!r}: '#336699'}}"
        )
    try:
        red, green, blue, *opacity = ImageColor.getrgb(name if given is None else given.strip())
        if opacity not in ([], [255]):
            raise ValueError("it is transparent")
        return "#" + bytes([red, green, blue]).hex()
    except (ValueError, AttributeError):
        raise GscanError(
            f"the shade of {name}, {brief(given)}, is not an opaque CSS colour such as '#336699'"
        ) from None


# Verbs, and the words for both.


def _own_verbs(verbs: Any) -> tuple[Verb, ...]:
    if verbs is None:
        return ()
    if not isinstance(verbs, Mapping):
        raise GscanError(
            "verbs is a table such as {'nudge': {'action': 'push', 'cells': 1}}, not "
            + brief(verbs)
        )
    if len(verbs) > MAX_OWN_VERBS:
        raise GscanError(f"a world has at most {MAX_OWN_VERBS} own verbs, not {len(verbs)}")

    own = []
    for name, definition in verbs.items():
        _check_new_word(name, "verb")
        with within(f"the verb {name!r}"):
            own.append(_verb(name, definition))
    return tuple(own)


def _verb(name: str, definition: Any) -> Verb:
    if not isinstance(definition, Mapping) or "action" not in definition:
        raise GscanError(
            f"give a table such as {{'action': 'push', 'cells': 1}}, not {brief(definition)}"
        )
    for key in definition:
        if key not in ("action", "cells"):
            raise GscanError(unknown("key", key, ("action", "cells")))

    action, cells = definition["action"], definition.get("cells")
    if not isinstance(action, str) or action not in _VERB_ACTIONS:
        raise GscanError(unknown("action", action, _VERB_ACTIONS))
    if cells is not None:
        cells = whole_number("cells", cells, 1, MAX_GRID_SIZE - 1)
    return Verb(name, _VERB_ACTIONS[action], cells)


def _check_word(word: Any) -> None:
    is_word = isinstance(word, str) and word.replace("-", "").replace("_", "").isalpha()
    if not is_word or word != word.lower() or len(word) > MAX_WORD_LENGTH:
        raise GscanError(
            f"{brief(word)} cannot be a word of a command. Use one word of up to "
            f"{MAX_WORD_LENGTH} lower-case letters, with - or _ between its parts"
        )


def _check_new_word(word: Any, what: str) -> None:
    _check_word(word)
    # A command's reader joins a word that ends in "while" to the next one.
    if word in _RESERVED or word.endswith("while"):
        raise GscanError(f"{word!r} cannot name a new {what}: it has another meaning already")
