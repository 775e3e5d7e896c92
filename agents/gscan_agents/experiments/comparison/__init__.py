"""Tests whether two agents really differ.

`comparing.py` has `compare`. It reads each agent's results with `sides.py`, tests the difference
with `intervals.py`, breaks it down with `breakdowns.py`, and returns what `document.py` defines.
"""
