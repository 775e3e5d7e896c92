"""Scores any language model behind an OpenAI-compatible server.

`policy.py` holds a conversation for each example. It gets its replies from `replies.py`, which
chooses between the server (`client.py`) and the disk (`cache.py`). `inspect_task.py` holds the
same conversations under Inspect.
"""

POLICIES = {"llm": "policy:LanguageModel"}
