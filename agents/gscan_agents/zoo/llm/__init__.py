"""Any language model behind an OpenAI-compatible server."""

POLICIES = {"llm": "policy:LanguageModel"}
