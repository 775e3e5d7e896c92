# The package's public names. `__init__.py` reads this list, and so do type checkers.
from .options import AgentName as AgentName
from .options import Force as Force
from .options import JsonFile as JsonFile
from .options import with_data_options as with_data_options
from .outputs import Output as Output
from .outputs import check_outputs as check_outputs
from .outputs import json_output as json_output
from .printing import print_table as print_table
