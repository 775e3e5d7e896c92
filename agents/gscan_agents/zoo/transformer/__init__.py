"""The cross-modal transformer of Qiu et al. (2021), and a lighter design of ours for a CPU.

model       the whole network and its decoder; start here
encoders    the paper's encoder and ours
blocks      attention and feed-forward blocks
biases      relative position biases, which only our encoder has
recipes     the settings of each recipe
"""

KINDS = {"transformer": "model:Transformer"}
