"""Which of a user's runs count as a test of the study."""

import pytest
from pitfall_logs import chase_text, lscpu_text, stream_text, sysbench_text

from cpulab.report import Report
from cpulab.results import gather, repeats_in
from cpulab.study import scorecard


def test_the_studys_own_logs_give_its_published_figures(study):
    scores = scorecard.scores(study, repeats_in(gather(study).results))
    logged = {(score.machine, score.test.title): score.value for score in scores if score.repeats}
    assert logged["hygon-5280", "Memory bandwidth, local"] == 13166.34
    assert logged["hygon-5280", "Memory bandwidth, worst node"] == pytest.approx(6358, abs=1)
    assert logged["intel-8269cy", "AES, one process"] == pytest.approx(98400, abs=1)
    assert logged["intel-8269cy", "bc, one thread"] == pytest.approx(18.6, abs=0.05)
    assert logged["intel-8269cy", "Primes to 50,000, one thread"] == pytest.approx(83.26, abs=0.01)


def test_only_runs_with_the_studys_settings_count(load):
    like = sysbench_text() + stream_text("numactl -C 1 -m 0 stream -M 64M") + chase_text(64)
    unlike = sysbench_text(primes=20_000) + stream_text() + chase_text(64, options="")
    data = load(like=lscpu_text() + like, unlike=lscpu_text() + unlike)
    machines = Report(data, with_study=True).table("study-scorecard")["machine"]
    assert list(machines[~machines.str.startswith("study/")]) == ["like"] * 3
