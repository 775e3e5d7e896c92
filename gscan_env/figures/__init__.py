"""Figures for papers, drawn with Matplotlib, which is imported when the first one is made."""
