"""The jobs of speed.py. Each is a function that returns its measurements as plain data."""
