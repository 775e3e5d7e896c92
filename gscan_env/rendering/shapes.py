"""The outlines of the further shapes, which pictures and figures share.

Each fills a square from -1 to 1, with y pointing down. The `pixels` observation is drawn from these
numbers, so they must not change.
"""

POLYGONS: dict[str, list[tuple[float, float]]] = {
    "triangle": [(0, -1), (1, 0.9), (-1, 0.9)],
    "diamond": [(0, -1), (1, 0), (0, 1), (-1, 0)],
    "star": [
        (0, -1), (0.31, -0.37), (1, -0.26), (0.5, 0.23), (0.62, 0.93),
        (0, 0.6), (-0.62, 0.93), (-0.5, 0.23), (-1, -0.26), (-0.31, -0.37),
    ],
    # It is tilted like an X, since a small upright cross would look like a diamond.
    "cross": [
        (-0.55, -1), (0, -0.45), (0.55, -1), (1, -0.55), (0.45, 0), (1, 0.55),
        (0.55, 1), (0, 0.45), (-0.55, 1), (-1, 0.55), (-0.45, 0), (-1, -0.55),
    ],
}  # fmt: skip
"""The corners of each shape that has straight sides, as (x, y), clockwise."""

RING_HOLE = 0.5
"""The share of a ring's width that its hole spans."""
