"""Adverbs as programs: their text, the space that they come from, and samplers."""
