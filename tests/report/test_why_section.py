import matplotlib.pyplot as plt
import pytest
from cpulab.report.facts import Facts
from fleet_logs import write
from why_logs import Cpu, database, wrapped

import cpulab
from cpulab.report.sections import why

OLD = Cpu(busy=4, ghz=2.5, ipc=1.0, instructions=100_000)
NEW = Cpu(busy=4, ghz=3.0, ipc=1.5, instructions=125_000, cache_misses=10)


def thrice(cpu):
    return "".join(wrapped(cpu._replace(ghz=cpu.ghz * noise)) for noise in (1, 0.99, 1.01))


def section(folder, old, new):
    return why.build(Facts(cpulab.load(write(folder, {"old.log": old, "new.log": new})), "old"))


def test_a_sentence_a_figure_and_factors_that_multiply_to_the_speed_up(tmp_path):
    built = section(tmp_path, thrice(OLD), thrice(NEW))
    assert built.findings[0].endswith(
        "new runs at 1.44× the speed of old: 1.50× from a higher IPC, 0.80× from more instructions"
        " per operation and 1.20× from a higher clock. Per operation it has 0.25× the cache misses"
        " and 0.83× the back-end stall cycles."
    )
    rows = built.exports[0].frame
    assert rows["factor"].tolist() == ["busy_cpus", "clock", "ipc", "instructions", "unexplained"]
    assert rows["speedup"].prod() == pytest.approx(1.44)
    assert built.headline.sentences == ["new beats old mostly through a higher IPC."]
    figure = built.plots[0].figure()
    assert "1.44×" in [text.get_text() for text in figure.axes[0].texts]
    plt.close(figure)
    assert built.gaps == []


def test_a_single_run_is_explained_but_not_on_the_first_screen(tmp_path):
    built = section(tmp_path, wrapped(NEW), wrapped(OLD))
    assert "0.69× the speed of old, which is no confirmed difference" in built.findings[0]
    assert built.headline is None


def test_doubtful_counts_are_flagged_and_kept_off_the_first_screen(tmp_path):
    multiplexed = thrice(NEW).replace(" cycles\n", " cycles    (10.00%)\n")
    built = section(tmp_path, thrice(OLD), multiplexed)
    assert built.findings[0].endswith("in doubt (heavy-multiplexing).")
    assert built.headline is None


def test_a_leading_result_without_counters_gets_a_command_and_no_headline(tmp_path):
    built = section(tmp_path, thrice(OLD) + database(900), thrice(NEW) + database(1200))
    assert built.headline is None
    assert '-p "$(pgrep' in built.gaps[0].command
    assert built.gaps[0].command.endswith("-- sysbench oltp_read_only --threads=8 --time=30 run")


def test_without_counters_the_table_is_empty_but_has_its_columns(tmp_path):
    server = "# cpulab collect: server PostgreSQL 15.1 runs as process 7 on CPUs 0-3\n"
    built = section(tmp_path, server + database(900), server + database(1200))
    assert not built.has_data
    columns = built.exports[0].frame.columns[:5].tolist()
    assert columns == ["machine", "config", "benchmark", "factor", "speedup"]
    assert built.gaps[0].command == "cpulab collect --workload postgres"
