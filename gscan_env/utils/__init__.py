"""Plumbing that knows nothing of grids or commands."""
