"""How examples, rollouts and datasets show themselves in Jupyter.

The classes name these functions through `utils/notebook.py`, so that they need not import them.
"""

import base64
import io

from gscan_env.data import worlds
from gscan_env.data.conditions import in_words
from gscan_env.data.dataset import Dataset
from gscan_env.data.example import Example
from gscan_env.data.selection import Examples
from gscan_env.evaluation.rollout import Rollouts
from gscan_env.figures.strip import plot_strip
from gscan_env.figures.style import SCREEN_DPI, figure_bytes
from gscan_env.rendering.frame import Frame
from gscan_env.utils.tables import TextTable

_EXAMPLES_SHOWN = 3

# Widths on the page, in pixels.
_SCENE_WIDTH = 260
_STRIP_WIDTH = 420


def _image_tag(png: bytes, width: int) -> str:
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return f'<img src="{source}" width="{width}" style="display: inline-block">'


def example_png(example: Example) -> bytes:
    """Return a PNG picture of an example's command and scene."""
    from PIL import Image

    from gscan_env.rendering.picture import draw_scene  # It imports pygame.

    buffer = io.BytesIO()
    Image.fromarray(draw_scene(Frame(example))).save(buffer, "PNG")
    return buffer.getvalue()


def examples_html(examples: Examples) -> str:
    """Return a table and pictures of the first few examples."""
    rows, pictures = [], []
    for index, example in enumerate(examples[:_EXAMPLES_SHOWN]):
        actions = ", ".join(action.text for action in example.actions or ())
        rows.append([index, example.mission, actions])
        pictures.append(_image_tag(example_png(example), _SCENE_WIDTH))

    table = TextTable(repr(examples).strip("<>"), ["index", "command", "actions"], rows)
    return table.to_html() + "".join(pictures)


def rollouts_html(rollouts: Rollouts) -> str:
    """Return a table of the scores in percent, and strips of the first few episodes."""
    scores = {
        "exact match": rollouts.exact_match,
        "token accuracy": rollouts.token_accuracy,
        "goal reached": rollouts.goal_reached,
    }
    row = [len(rollouts), *(100 * float(score.mean()) for score in scores.values())]
    table = TextTable(f"Rollouts on {rollouts.examples.name}", ["episodes", *scores], [row])

    pictures = []
    for index in range(min(len(rollouts), _EXAMPLES_SHOWN)):
        png = figure_bytes(plot_strip(rollouts, index), ".png", SCREEN_DPI)
        pictures.append(_image_tag(png, _STRIP_WIDTH))
    return table.to_html() + "".join(pictures)


def dataset_html(dataset: Dataset) -> str:
    """Return a table of the splits, with their sizes and what each holds out."""
    rows = [
        [name, len(examples), in_words(dataset.held_out.get(name, {}))]
        for name, examples in dataset.items()
    ]
    title = f"{dataset.source['dataset']}, fingerprint {dataset.fingerprint}"
    if dataset.benchmark.own_world is not None:
        title += f", with {worlds.in_words(dataset.world)}"
    return TextTable(title, ["split", "examples", "held out"], rows).to_html()
