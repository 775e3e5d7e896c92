"""The colours and proportions that every picture shares."""

INK, FAINT, RULE, FLOOR, PAPER = "#1d2433", "#6b7385", "#d5d9e2", "#f6f7fa", "#ffffff"
TRAIL, ATTENTION, WRONG = "#7a5cc7", "#ff9d2e", "#c9302c"
PAINTS = {"yellow": "#f2c72e", "green": "#2fa872", "red": "#dc4437", "blue": "#3178d6"}
WIDTHS = {1: 0.3, 2: 0.46, 3: 0.63, 4: 0.8}
"""The share of its cell that an object of each size spans."""
