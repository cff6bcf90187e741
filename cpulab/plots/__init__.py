"""A few general charts. Each takes a tidy frame, column names and an optional `ax`.

Marks take their machine's colour whenever the frame has a `machine` column. With `panel`, a chart
becomes small multiples, one for each value of that column. Each returns its (first) Axes.
"""

from cpulab.plots.chart import caption, panels
from cpulab.plots.colours import use_machines
from cpulab.plots.curves import latency_curve, lines, scatter
from cpulab.plots.matrix import heatmap
from cpulab.plots.rows import bars, dots, stacked
from cpulab.text.appearance import use, using
from cpulab.text.language import join, tr

__all__ = [
    "bars",
    "caption",
    "dots",
    "heatmap",
    "join",
    "latency_curve",
    "lines",
    "panels",
    "scatter",
    "stacked",
    "tr",
    "use",
    "use_machines",
    "using",
]
