"""Our easier design of the modular pipeline of Ruis and Lake (2022)."""

KINDS = {"pipeline": "agent:PLAIN", "pipeline-augmented": "agent:AUGMENTED"}
