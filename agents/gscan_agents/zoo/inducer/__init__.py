"""A search for the words' meanings and the adverbs' programs, of our own design."""

KINDS = {"inducer": "agent:AGENT"}
