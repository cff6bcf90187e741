"""Tables to typed results: what each run did, where, and which runs are alike.

docs/design.md follows one line of a log through this package.
"""

# ruff: noqa: F401
from cpulab.results.gathering import gather
from cpulab.results.groups import Cases, Choice, Repeats, by_case, choose, grouped, repeats_in
from cpulab.results.keys import Case, comparable_keys, repeat_key, sweep_key
from cpulab.results.placement import Extent, Memory, Placement, Position
from cpulab.results.result import Result, Setup, Trial
from cpulab.results.runs import RunId, records, rows_of, run_id
from cpulab.results.work import Latency, Row, Subject, Work
