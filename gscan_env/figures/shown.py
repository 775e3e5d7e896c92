"""A figure that Jupyter shows although pyplot has never been imported."""

from matplotlib.figure import Figure

from gscan_env.figures.style import figure_bytes


class ShownFigure(Figure):
    def _repr_png_(self) -> bytes:
        return figure_bytes(self, ".png", 170)
