"""Finds the agent that a name, a file or a class stands for."""
