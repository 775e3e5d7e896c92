"""A general attention network, which knows no word, attribute, route or adverb.

Read the files in this order:

- `network.py`: the network, from an observation to its features.
- `looks.py`: finds the cells that look alike, so that each look is encoded only once.
- `tokens.py`: turns the cells of one look into one token, with its place.
- `frames.py`: says where things are from the agent, in each of the two views.
- `eye.py`: encodes the pixels of one cell.
"""
