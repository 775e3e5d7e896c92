"""The Gymnasium environment for gSCAN. Importing this package registers `gSCAN-v0` and its levels.

The public interface is the names that `__init__.pyi` lists, and those of the modules `wrappers`,
`chat` and `toolkit`. Each is imported when it is first used, so that making an environment does not
wait for the code that scores agents and draws figures.
"""

from importlib.metadata import version

import lazy_loader

from gscan_env.levels import register_environments

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = version("gscan-env")

register_environments()
