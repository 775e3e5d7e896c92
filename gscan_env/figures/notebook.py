"""How examples, rollouts and data sets show themselves in Jupyter.

The classes name these functions through `utils/notebook.py`, so that they need not import them.
"""

import base64
import io

from gscan_env.data.conditions import in_words
from gscan_env.data.dataset import Dataset
from gscan_env.data.example import Example
from gscan_env.data.selection import Examples
from gscan_env.evaluation.rollout import Rollouts
from gscan_env.figures.strip import plot_strip
from gscan_env.figures.style import figure_bytes
from gscan_env.rendering.frame import Frame
from gscan_env.utils.tables import TextTable

_SHOWN = 3


def _image(png: bytes, width: int) -> str:
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return f'<img src="{source}" width="{width}" style="display: inline-block">'


def example_png(example: Example) -> bytes:
    from PIL import Image

    from gscan_env.rendering.picture import draw_scene  # it needs pygame

    buffer = io.BytesIO()
    Image.fromarray(draw_scene(Frame(example))).save(buffer, "PNG")
    return buffer.getvalue()


def examples_html(examples: Examples) -> str:
    first = examples[:_SHOWN]
    rows = [[i, e.mission, ", ".join(a.text for a in e.actions or ())] for i, e in enumerate(first)]
    table = TextTable(repr(examples).strip("<>"), ["index", "command", "actions"], rows).to_html()
    return table + "".join(_image(example_png(example), 260) for example in first)


def rollouts_html(rollouts: Rollouts) -> str:
    shares = rollouts.exact_match, rollouts.token_accuracy, rollouts.goal_reached
    row = [len(rollouts), *(100 * float(share.mean()) for share in shares)]
    header = ["episodes", "exact match", "token accuracy", "goal reached"]
    strips = (plot_strip(rollouts, i) for i in range(min(len(rollouts), _SHOWN)))
    pictures = (_image(figure_bytes(strip, ".png", 170), 420) for strip in strips)
    table = TextTable(f"Rollouts on {rollouts.examples.name}", header, [row])
    return table.to_html() + "".join(pictures)


def dataset_html(dataset: Dataset) -> str:
    held_out = dataset.held_out
    rows = [[name, len(each), in_words(held_out.get(name, {}))] for name, each in dataset.items()]
    title = f"{dataset.source['dataset']}, fingerprint {dataset.fingerprint}"
    return TextTable(title, ["split", "examples", "held out"], rows).to_html()
