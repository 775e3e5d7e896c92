"""Pictures and text of episodes, and the `pixels` observation.

`screen.py` is where `render()` starts, and `tiles.py` is where the observation starts. Every
environment imports `screen.py` and `frame.py`, so those two import neither pygame nor Numba.
"""
