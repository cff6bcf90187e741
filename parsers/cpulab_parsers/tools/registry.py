"""Every grammar in this package. A grammar is a class that declares a `START`."""

from importlib import import_module
from pkgutil import walk_packages

from cpulab_parsers import tools
from cpulab_parsers.tools.run import Run
from cpulab_parsers.tools.schemas import SCHEMAS

_GRAMMARS: list[type[Run]] = [
    member
    for module in walk_packages(tools.__path__, f"{tools.__name__}.")
    if module.name != __name__
    for member in vars(import_module(module.name)).values()
    if isinstance(member, type) and member.__module__ == module.name and vars(member).get("START")
]
# The order in which a line is offered to them: by rank, and then as their tables are declared.
TOOLS = tuple(sorted(_GRAMMARS, key=lambda tool: (tool.RANK, list(SCHEMAS).index(tool.TOOL))))
