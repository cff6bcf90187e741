"""Notebook 01: its fixed sentences, and its other settings."""

from notebook_runs import run


def test_bc_has_far_more_branch_misses_than_cache_misses():
    misses = run("01")["misses"].set_index("unit").mpki
    assert misses["Branches"] > 5 * misses.drop("Branches").max()


def test_the_xeon_of_the_bc_run_is_marked_as_inferred():
    assert "inferred" in run("01").shown["first-perf"].note


def test_other_logs_give_other_figures():
    nb = run(
        "01",
        STREAM_LOG="logs/hygon-5280/stream.log",
        MEMORY_NODE=15,
        PERF_LOG="logs/kunpeng-920/perf-bc-power.log",
    )
    assert (
        nb.shown["first-stream"].title
        == "A core on node 2 copies up to 52% more slowly than one on node 0"
    )
    assert "428 ns from memory" in nb.shown["first-latency"].title
    assert "Kunpeng 920" in nb.shown["first-perf"].subtitle
    assert nb.shown["first-perf"].note is None
    misses = nb["misses"].set_index("unit").mpki
    assert misses["Branches"] > 5 * misses.drop("Branches").max()  # the title is fixed
