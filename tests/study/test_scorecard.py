"""Which of a user's runs count as a test of the study."""

import pytest
from pitfall_logs import chase_text, lscpu_text, stream_text, sysbench_text

from cpulab.report import Report


def own_figures(data):
    card = Report(data, with_study=True).table("study-scorecard")
    return card[~card["machine"].str.startswith("study/")].set_index(["machine", "test"])["value"]


def test_the_studys_own_logs_give_its_published_figures(study):
    own = own_figures(study.select(["intel-8269cy", "hygon-5280"]))
    assert own["hygon-5280", "Memory bandwidth, local"] == 13166.34
    assert own["hygon-5280", "Memory bandwidth, worst node"] == pytest.approx(6358, abs=1)
    assert own["intel-8269cy", "AES, one process"] == pytest.approx(98400, abs=1)
    assert own["intel-8269cy", "bc, one thread"] == pytest.approx(18.6, abs=0.05)
    assert own["intel-8269cy", "Primes to 50,000, one thread"] == pytest.approx(83.26, abs=0.01)


def test_only_runs_with_the_studys_settings_count(load):
    like = sysbench_text() + stream_text("numactl -C 1 -m 0 stream -M 64M") + chase_text(64)
    unlike = sysbench_text(primes=20_000) + stream_text() + chase_text(64, options="")
    own = own_figures(load(like=lscpu_text() + like, unlike=lscpu_text() + unlike))
    assert own.index.get_level_values("machine").tolist() == ["like"] * 3
