"""A closed-loop network of our own design, in which each word acts on a few small parts."""

KINDS = {"composer": "agent:AGENT"}
