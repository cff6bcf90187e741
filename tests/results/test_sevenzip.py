from result_logs import ran
from tool_samples import SEVENZIP


def test_the_total_leads(results):
    found = results(SEVENZIP)
    assert [(result.work.benchmark, result.value, result.headline) for result in found] == [
        ("7-Zip total", 60500, True),
        ("7-Zip compression", 60000, False),
        ("7-Zip decompression", 61000, False),
    ]
    assert found[0].placement.threads == 16


def test_versions_dictionaries_and_unknown_switches_change_the_work(relations):
    assert relations(
        ran("7z b", SEVENZIP),
        ran("7z b 3 -mmt=16 -md23 -bt", SEVENZIP),
        ran("7z b -mmt1", SEVENZIP, threads=("threads:     16", "threads:      1")),
        ran("7z b", SEVENZIP, version=("23.01", "16.02")),
        ran("7z b", SEVENZIP, dictionary=("23:", "26:")),
        ran("7z b -slp", SEVENZIP),
    ) == ["repeats", "sweep", *["unlike"] * 3]
