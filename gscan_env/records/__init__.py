"""The record of what made a run or a result, its comparison, and the migration of stored files."""
