"""Has the site show each docstring's example as code.

Griffe, which reads the docstrings, takes a section for code only if its title is in the plural.
"""

import re

import griffe


class ExamplesAsCode(griffe.Extension):
    def on_instance(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)^Example:$", "Examples:", obj.docstring.value)
