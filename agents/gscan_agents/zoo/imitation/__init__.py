"""A closed-loop policy of our own design, learned from demonstrations."""

KINDS = {"imitation": "agent:AGENT"}
