"""The modular pipeline of Ruis and Lake (2022): as published, and in an easier design of ours."""

KINDS = {
    "pipeline-original": "agent:ORIGINAL",
    "pipeline-original-augmented": "agent:ORIGINAL_AUGMENTED",
    "pipeline": "agent:PLAIN",
    "pipeline-augmented": "agent:AUGMENTED",
}
