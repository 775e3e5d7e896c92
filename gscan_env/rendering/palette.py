"""The colours and proportions that all pictures and figures share."""

INK = "#1d2433"
"""Text, outlines and the agent."""
FAINT = "#6b7385"
"""Text of less importance."""
PAPER = "#ffffff"
FLOOR = "#f6f7fa"
GRID_LINE = "#d5d9e2"
OUT_OF_VIEW = "#cfd3dd"
"""The floor where the agent cannot see it."""
WALL = "#5b6478"
TRAIL = "#7a5cc7"
ATTENTION = "#ff9d2e"
MARKED = "#9fd0ff"
"""The actions that a model highlights."""
ICON_BACKGROUND = "#e7eaf1"
RIGHT = "#1c8253"
PARTLY_RIGHT = "#b26a00"
WRONG = "#c9302c"

OBJECT_COLORS = {"yellow": "#f2c72e", "green": "#2fa872", "red": "#dc4437", "blue": "#3178d6"}
"""The shade in which each colour word is drawn."""
OBJECT_WIDTHS = {1: 0.3, 2: 0.46, 3: 0.63, 4: 0.8}
"""The share of its cell that an object of each size spans."""
COLOR_LETTERS = {"yellow": "y", "green": "g", "red": "r", "blue": "b"}
"""What stands for each colour word in text, and in figures that are printed in grey."""
