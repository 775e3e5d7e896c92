"""One general attention network, and four ways to train it.

The network is `gscan_agents.layers.AttentionFeatures`, and the learners are those of
`gscan_agents.learners`. This folder joins them: `model.py` adds the heads and the policy,
`rare_words.py` learns a word from a few examples, and `agents.py` has the recipes.
"""

KINDS = {
    "attention": "agents:FROM_DEMONSTRATIONS",
    "attention-ppo": "agents:BY_PPO",
    "attention-sil": "agents:BY_SELF_IMITATION",
    "attention-pixels": "agents:FROM_PIXELS",
}
