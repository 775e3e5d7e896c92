"""The sequence-to-sequence baseline (Ruis et al. 2020) and its variants (Locatelli 2020)."""

from gscan_agents.common.agent import Agent
from gscan_agents.seq2seq.config import RECIPES, Seq2SeqConfig
from gscan_agents.seq2seq.learner import Seq2SeqLearner
from gscan_agents.seq2seq.model import Seq2Seq

AGENT = Agent(Seq2SeqConfig, RECIPES, Seq2Seq, Seq2SeqLearner)
