"""The parts of a picture for people. `rendering/picture.py` puts them together.

A picture is `[height, width, 3]` bytes. Small pieces are drawn once and kept, so a caller may
paste them but must not change them.
"""
