"""The colours and proportions that all pictures and figures share."""

INK = "#1d2433"
"""Text, outlines and the agent."""
FAINT = "#6b7385"
"""Text of less importance."""
PAPER = "#ffffff"
FLOOR = "#f6f7fa"
GRID_LINE = "#d5d9e2"
WALL = "#5b6478"
TRAIL = "#7a5cc7"
ATTENTION = "#ff9d2e"
RIGHT = "#1c8253"
PARTLY_RIGHT = "#b26a00"
WRONG = "#c9302c"

OBJECT_COLORS = {"yellow": "#f2c72e", "green": "#2fa872", "red": "#dc4437", "blue": "#3178d6"}
"""The shade in which each colour word is drawn."""
OBJECT_WIDTHS = {1: 0.3, 2: 0.46, 3: 0.63, 4: 0.8}
"""The share of its cell that an object of each size spans."""
