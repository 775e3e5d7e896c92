"""Lets a class show itself in Jupyter, without importing the code that draws until it does."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def shown_by(name: str) -> Callable[[Any], Any]:
    """Return a `_repr_html_` or `_repr_png_` that calls that function of `figures/notebook.py`."""

    def show(self: Any) -> Any:
        return getattr(import_module("gscan_env.figures.notebook"), name)(self)

    return show
