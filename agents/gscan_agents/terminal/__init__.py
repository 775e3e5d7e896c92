"""Parts for writing a command of your own: shared options, tables, and the check of outputs.

The public names are those that `__init__.pyi` lists. Each is imported when it is first used.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
