"""Any language model behind an OpenAI-compatible server, on the text observation."""

POLICIES = {"llm": "policy:LanguageModel"}
