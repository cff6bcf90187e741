"""Where a run was placed: its nodes, the distance between them, and its CPUs and cores."""

import pandas as pd

from cpulab.data.labels import with_setup
from cpulab.data.listings import ids_in
from cpulab.data.rows import LABELS, Tables, as_dataset, distinct, is_labelled, topologies
from cpulab.results.placement import UNKNOWN, Located, locate
from cpulab.results.runs import BINDING

_COLUMNS = list(Located._fields)


def placement(data: Tables, table: str | pd.DataFrame) -> pd.DataFrame:
    """A table with `cpu_node`, `mem_node`, `distance`, `bound_cpus` and `bound_cores` added.

    `table` is a name, or a frame that keeps the source and binding columns, as `perf(data)`
    does. A node is given where the binding is exactly one node of the run's topology. What is
    not bound, not known or not possible on that machine is null.
    """
    rows = data[table] if isinstance(table, str) else table
    needed = [*(LABELS if is_labelled(data) else []), "source", *BINDING]
    if missing := [column for column in needed if column not in rows]:
        raise ValueError(f"the table has no column {missing[0]!r}, so its rows have no placement")
    dataset = as_dataset(data)
    labelled = rows if is_labelled(data) else rows.assign(machine="machine", config=None)
    bindings, binding_of_row = distinct(labelled, [*LABELS, "source", *BINDING])
    lists = (map(ids_in, bindings[column]) for column in BINDING)
    places = map(locate, (listed or UNKNOWN for listed in topologies(dataset, bindings)), *lists)
    added = pd.DataFrame(places, columns=_COLUMNS).astype("Int64")
    columns = {name: added[name].array.take(binding_of_row) for name in _COLUMNS}
    return with_setup(rows.assign(**columns))
