"""Each function here makes the table of its name in the docs."""
