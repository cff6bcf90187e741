"""The study's machines as rows of the frame of set-ups, with a reader's beside them."""

from collections import defaultdict

import pandas as pd

import cpulab
from cpulab import pitfalls
from cpulab.compare import counters, measurements, setup_rows
from cpulab.compare.analysis import Analysis
from cpulab.compare.setup_rows import Input
from cpulab.data.dataset import Dataset
from cpulab.data.rows import RUN
from cpulab.results import Setup
from cpulab.study import scorecard
from cpulab.text.language import phrase

_BC = "bc, one thread"
# The scorecard's tests for each input: the study's own choice, then what may stand in for it.
_TESTS = {
    "performance": ("Point select, one core", "Primes to 10,000, one thread"),
    "rt_ns": ("Memory bandwidth, worst node", "Memory latency, local"),
    "throughput": ("AES, whole machine",),
}
_COPY_BYTES = 16  # stream prints the time to copy one element as its "latency"


def setups(data: Dataset | None = None) -> pd.DataFrame:
    """`compare.setups` on the study's tests: the set-ups of `data`, then the study's machines.

    The study's have `in_study`, and ids that begin with "study/". One whose logs are in `data` is
    left out, so that no machine is compared with itself.
    """
    study = cpulab.load()
    analysis = Analysis(data or study.select([]))
    own: dict[str, dict[Setup, Input]] = defaultdict(dict)
    theirs: dict[str, dict[Setup, Input]] = defaultdict(dict)
    ran_bc = set()
    for score in scorecard.scores(study, analysis.data, analysis.repeats):
        name, value, unit = phrase(score.test.name), score.value, score.test.unit
        if unit == "MB/s":
            name, value, unit = phrase(f"1 / {name}"), 1000 * _COPY_BYTES / value, "ns"
        if repeats := score.repeats:
            own[score.test.name][repeats.setup] = setup_rows.measured(repeats, value, name, unit)
            ran_bc |= {result.run_id for result in repeats.results if name == _BC}
        else:
            source = f"tables/{score.test.published[0]}.csv"
            theirs[score.test.name][Setup(score.machine, None)] = Input(
                value, name, unit, "", source
            )
    tests = {key: max(names, key=lambda name: len(own[name])) for key, names in _TESTS.items()}

    runs = counters.runs(analysis.data, analysis.found)
    timed = counters.timed(runs[runs.set_index(RUN).index.isin(ran_bc)])
    inputs = {key: own[test] for key, test in tests.items()}
    mine = setup_rows.frame(analysis.data, analysis.setups, inputs, runs, timed)

    runs = counters.runs(study, pitfalls.find(study))
    times = study.published["bc-power"].set_index("machine")["time_s"]  # one log is cut short
    timed = counters.timed(runs.fillna({"elapsed_s": runs["machine"].map(times).astype(float)}))
    # The articles give an issue width for one CPU of each vendor: its others are taken to share it.
    stated = study.published["ideal-single-core"].set_index("machine")["peak_ipc"]
    stated = stated.reindex(study.machines.index).fillna(study.machines["issue_width"])
    study.machines["issue_width"] = stated.groupby(study.machines["vendor"]).transform("first")
    inputs = {key: theirs[test] for key, test in tests.items()}
    copied = measurements(study).merge(
        measurements(analysis.data), on=["benchmark", "value", "line"]
    )
    is_new = ~study.machines.index.isin(copied["machine_x"])
    tested = {setup for rows in theirs.values() for setup in rows}
    wanted = [s for m in study.machines.index[is_new] if (s := Setup(m, None)) in tested]
    rows = setup_rows.frame(study, wanted, inputs, runs, timed).assign(in_study=True)
    rows[["setup", "machine"]] = "study/" + rows[["setup", "machine"]]
    rows = pd.concat([mine.assign(in_study=False), rows], ignore_index=True)
    return rows.assign(elapsed_s_test=rows["elapsed_s_test"].map(lambda _: phrase(_BC), "ignore"))
