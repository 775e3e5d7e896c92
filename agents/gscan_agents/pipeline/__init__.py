"""The modular pipeline with adverb augmentation (Ruis and Lake 2022)."""

from gscan_agents.common.agent import Agent
from gscan_agents.pipeline.config import RECIPES, PipelineConfig
from gscan_agents.pipeline.learner import PipelineLearner
from gscan_agents.pipeline.model import Pipeline

AGENT = Agent(PipelineConfig, RECIPES, Pipeline, PipelineLearner)
