"""The parts of the `pixels` observation. `rendering/tiles.py` puts them together."""
