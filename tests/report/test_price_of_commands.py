"""A timed command is set against the price only if it could use the machine."""

import pytest

from cpulab.report import Report

TIME = "$ time ./job\n\nreal\t0m{real:.3f}s\nuser\t0m{cpu:.3f}s\nsys\t0m0.000s\n"
PERF = """ Performance counter stats for './job':

  {ms:.2f} msec task-clock

  {real:.9f} seconds time elapsed
"""


@pytest.mark.parametrize("form", [TIME, PERF], ids=["time", "perf"])
@pytest.mark.parametrize(
    ("busy", "cores", "is_priced"),
    [(0.98, 8, False), (0.98, 1, True), (7, 8, True), (0.02, 8, True)],
    ids=["one thread", "one core", "parallel", "a server's client"],
)
def test_a_command_that_leaves_the_other_cores_idle_says_nothing_of_the_price(
    load, form, busy, cores, is_priced
):
    def job(real):
        return form.format(real=real, cpu=busy * real, ms=1000 * busy * real)

    prices = {"machines.csv": f"id,price,cores\na,1,{cores}\nb,4,{cores}\n"}
    answer = Report(load(prices, a=job(8), b=job(4))).answer
    assert answer.startswith("b is ")
    assert ("price" in answer) == is_priced
