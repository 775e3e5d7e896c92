"""Agents for gSCAN, their trainer, and the `gscan` command.

The public interface is the names that `__init__.pyi` lists, and those of the modules `layers`,
`terminal`, `sb3` and `inducer`. Each is imported when it is first used, so that this package loads
without torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
