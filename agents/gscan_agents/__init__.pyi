# The package's public names. `__init__.py` reads this list, and so do type checkers.
from .api.agent import Agent as Agent
from .api.agent import Learner as Learner
from .api.agent import Model as Model
from .api.config import Config as Config
from .api.config import GradientConfig as GradientConfig
from .api.config import bounded as bounded
from .api.loader import data_loader as data_loader
from .api.sequence import SequenceModel as SequenceModel
from .experiments.comparison.comparing import compare as compare
from .experiments.comparison.document import Comparison as Comparison
from .experiments.named import load_agent as load_agent
from .experiments.report.writing import write_report as write_report
from .runs.folder import Run as Run
from .runs.folder import open_run as open_run
from .training.checks import check_agent as check_agent
from .training.start import train as train
