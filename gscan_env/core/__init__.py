"""The task itself, in plain Python: the world, its rules, the rewards and the expert.

Start with `step.py`. Functions that are marked `@compilable` are ordinary Python, which Numba also
compiles when a batch, or a long run of one environment, calls them.
"""
