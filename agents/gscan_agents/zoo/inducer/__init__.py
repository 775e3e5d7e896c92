"""The inducer: a symbolic learner of our own design, which searches for the words' meanings.

It is given what each action does and the language in which adverbs are written. From the
demonstrations it finds which words pick the target, which are verbs, and each adverb's program.

Read the files in this order:

- `senses.py` and `plans.py`: what a word can mean, and how a target becomes a list of actions.
- `rules.py`: what is learned, and the policy that acts on it.
- `evidence.py`: what the replay of a demonstration shows.
- `lexicon.py`: the search for the nouns, adjectives and verbs.
- `programs.py` and `adverbs.py`: the candidate programs, and which word gets which.
- `induction.py`: the whole search. `agent.py` trains with it, and `teaching.py` extends its rules.
"""

KINDS = {"inducer": "agent:AGENT"}
