"""Scoring agents by name, sweeps over many runs, comparisons and reports."""
