"""The study's machines as rows of the frame of set-ups, with a reader's beside them."""

from collections import defaultdict

import pandas as pd

import cpulab
from cpulab.compare import counters, setup_rows
from cpulab.compare.analysis import Analysis, checked
from cpulab.compare.setup_rows import Input
from cpulab.data.dataset import Dataset
from cpulab.data.rows import RUN
from cpulab.results import Setup
from cpulab.study.scorecard import PREFIX, PUBLISHED, Test, scores
from cpulab.study.specifications import issue_widths
from cpulab.text import tr

# The scorecard's tests for each input: the study's own choice, then what may stand in for it.
_TESTS = {
    "performance": (Test.SELECT, Test.PRIME_EVENTS, Test.AES_ONE),
    "rt_ns": (Test.COPY_WORST, Test.LATENCY_LOCAL, Test.COPY_LOCAL),
    "throughput": (Test.AES_ALL,),
}
_COPIED_BYTES = 16  # the study's RT is the time that stream takes to copy one element


def setups(data: Dataset | None = None) -> pd.DataFrame:
    """`compare.setups` on the study's tests: the set-ups of `data`, then the study's machines.

    The study's have `in_study`, and ids that begin with "study/". One whose logs are in `data` is
    left out, so that no machine is compared with itself.
    """
    study = cpulab.load()
    analysis, (logged, pitfalls) = Analysis(data or study.select([])), checked(study)
    ours: dict[Test, dict[Setup, Input]] = defaultdict(dict)
    theirs, ran_bc = ours.copy(), set()
    for test, machine, repeats, value, *_ in scores(study, analysis.repeats):
        about = value, test.title, test.unit
        if test.unit == "MB/s":
            inverse = tr("{test}, as the time to copy an element", test=test.title)
            about = 1000 * _COPIED_BYTES / value, inverse, "ns"
        if repeats:
            ours[test][repeats.setup] = setup_rows.measured(repeats, *about)
            ran_bc |= {result.run_id for result in repeats.results if test is Test.BC}
        else:
            theirs[test][Setup(machine, None)] = (*about, "", f"tables/{PUBLISHED[test][0]}.csv")
    tests = {key: max(choices, key=lambda t: len(ours[t])) for key, choices in _TESTS.items()}

    runs = counters.runs(analysis.data, analysis.pitfalls)
    inputs = {key: ours[test] for key, test in tests.items()}
    of_bc = runs[runs.set_index(RUN).index.isin(ran_bc)]
    first = setup_rows.frame(analysis.data, analysis.setups, inputs, runs, of_bc)

    figures = {(result.work, result.value, result.line) for result in analysis.results}
    copied = {r.setup.machine for r in logged if (r.work, r.value, r.line) in figures}
    wanted = {s: None for test in theirs.values() for s in test if s.machine not in copied}
    runs, times = counters.runs(study, pitfalls), study.published["bc-power"].set_index("machine")
    runs["elapsed_s"] = runs["elapsed_s"].fillna(runs["machine"].map(times["time_s"]))  # a cut log
    study.machines["issue_width"] = issue_widths(study)
    rows = setup_rows.frame(study, wanted, {k: theirs[t] for k, t in tests.items()}, runs, runs)
    rows[["setup", "machine"]] = PREFIX + rows[["setup", "machine"]]

    rows = pd.concat([first.assign(in_study=False), rows.assign(in_study=True)], ignore_index=True)
    is_timed = rows["elapsed_s"].notna()
    rows.loc[is_timed, "elapsed_s_test"] = pd.Series(Test.BC.title, rows.index, object)
    return rows
