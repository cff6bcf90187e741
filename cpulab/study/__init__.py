"""The bundled study: the only code that names a particular CPU, article or claim.

It serves the notebooks that ship with it and changes with them; only `setups` is stable.
"""

from cpulab.study.beside import setups
from cpulab.study.credit import label_rows, show
from cpulab.study.machines import in_order, load
from cpulab.study.settings import check_setting

__all__ = ["check_setting", "in_order", "label_rows", "load", "setups", "show"]
