"""The composer: a small modular network of our own design that learns what each word does.

Take the command "push a red circle hesitantly". Five parts act on it, one after another:

1. The pointer attends over the objects, and picks the red circle as the target.
2. The way proposes the next move toward it, such as "walk facing south".
3. The route makes that move, or reaches the same cell by a detour.
4. The actor turns the agent until it faces the move's direction.
5. The manner inserts gestures, such as the `stay` after each move that "hesitantly" asks for.

There are no word embeddings. Each word has its own row of weights in each part but the actor, and
a sparsity penalty keeps it out of the parts where it is not needed. Each part sees only the inputs
that its job needs, so what a word has learned holds in combinations that training never showed.

Read the files in this order:

- `symbols.py`: moves and gestures, the two kinds of output.
- `features.py` and `labels.py`: the inputs, and the labels that a demonstration gives.
- `hmm.py`: the hidden Markov model that the route and the manner are built on.
- `pointer.py`, `way.py`, `route.py` and `manner.py`: the parts. The actor is in `manner.py`.
- `network.py`: the parts together, with the three losses as equations.
- `config.py`, `agent.py`, `manner_search.py` and `unfitted.py`: training.
- `policy.py` and `explain.py`: acting, and printing the weights.
"""

KINDS = {"composer": "agent:AGENT"}
