"""Run folders, and the policies of their models."""
