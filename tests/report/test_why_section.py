from why_logs import Cpu, database, wrapped

from cpulab.report import Report

OLD = Cpu(busy=4, ghz=2.5, ipc=1.0, instructions=100_000)
NEW = Cpu(busy=4, ghz=3.0, ipc=1.5, instructions=125_000, cache_misses=10)


def shown(report, monkeypatch):
    """The Markdown that the section displays in a notebook."""
    bundles = []
    monkeypatch.setattr(
        "cpulab.export.notebook.display", lambda bundle, **_: bundles.append(bundle)
    )
    report.show("why")
    return " ".join(bundle.get("text/markdown", "") for bundle in bundles)


def test_the_factors_and_events_are_named_and_the_largest_is_in_the_answer(load, monkeypatch):
    report = Report(load(old=wrapped(OLD), new=wrapped(NEW)))
    text = shown(report, monkeypatch)
    assert text.index("1.50×") < text.index("0.80×") < text.index("1.20×") < text.index("0.25×")
    assert "IPC" in report.answer


def test_a_gap_within_the_noise_is_explained_but_not_in_the_answer(load):
    report = Report(load(old=wrapped(OLD), new=wrapped(OLD._replace(ipc=1.1))))
    assert round(report.table("why").set_index("factor").at["ipc", "speedup"], 2) == 1.1
    assert "IPC" not in report.answer


def test_doubtful_counts_are_flagged_and_kept_out_of_the_answer(load, monkeypatch):
    multiplexed = wrapped(NEW).replace(" cycles\n", " cycles    (10.00%)\n")
    report = Report(load(old=wrapped(OLD), new=multiplexed))
    assert "heavy-multiplexing" in shown(report, monkeypatch)
    assert "IPC" not in report.answer


def test_a_leading_result_without_counters_gets_a_command(load, monkeypatch):
    report = Report(load(old=wrapped(OLD) + database(900), new=wrapped(NEW) + database(1500)))
    text = shown(report, monkeypatch)
    assert '-p "$(pgrep' in text and "-- sysbench oltp_read_only --threads=8 --time=30 run" in text
    assert "IPC" not in report.answer


def test_without_counters_the_table_is_empty_but_has_its_columns(load, monkeypatch):
    server = "# cpulab collect: server PostgreSQL 15.1 runs as process 7 on CPUs 0-3\n"
    report = Report(load(old=server + database(900), new=server + database(1200)))
    assert report.table("why").columns[:5].tolist() == [
        *("machine", "config", "benchmark", "factor", "speedup")
    ]
    assert "cpulab collect --workload postgres" in shown(report, monkeypatch)
