"""Run folders: their files, their records, and the policies of their models."""
