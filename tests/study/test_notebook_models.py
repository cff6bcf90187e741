"""The three model notebooks: their fits against an independent calculation, their fixed sentences,
and other settings."""

import pytest
from notebook_runs import run

from cpulab import models


def close(*expected):
    return pytest.approx(expected, rel=0.002, abs=0.0006)


class TestTime:
    def test_only_the_intel_cpu_ran_above_its_label(self):
        nb = run("10")
        assert nb.says("“2.5 GHz” Intel CPU really ran at 3.15")
        own = nb["own"].set_index("machine")
        assert own.error_pct.round(1).to_dict() == {
            "intel-8269cy": 26.1,
            "kunpeng-920": -0.2,
            "yitian-710": -0.1,
            "phytium-ft2500": -0.1,
        }
        assert round(own.measured_ghz["intel-8269cy"], 2) == 3.15
        assert nb.shown["time-clocks"].title.endswith("the ARM CPUs ran as labelled")

    @pytest.mark.parametrize(
        ("clock", "expected"),
        [
            ("measured_ghz", (120.1, 103.8, 139.0, 0.072)),
            ("label_ghz", (111.3, 91.8, 134.9, 0.095)),
        ],
    )
    def test_the_fit_on_bc(self, clock, expected):
        # The reference took IPC as perf prints it, to two decimals; the notebook divides the counts.
        fit = models.fit_time(run("10")["own_bc"].round({"ipc": 2}), ghz=clock)
        assert (*fit.k, fit.loo) == close(*expected)

    def test_two_bc_runs_counted_the_whole_machine_and_twice_the_instructions(self):
        nb = run("10")
        assert nb.says("On the Hygon and the FT2500 it seems to execute twice as many")
        bc = nb["bc"].set_index("machine")
        wide, own = (bc[bc.scope == scope] for scope in ("system", "command"))
        excess = wide.instructions / own.instructions.mean()
        assert excess.round().to_dict() == {"hygon-5280": 2, "phytium-ft2500": 2}
        assert tuple(wide.own_ipc.round(2)) == (1.92, 1.41)

    def test_with_all_five_bc_results_the_formula_is_worse_than_a_constant(self):
        nb = run("10")
        assert nb.says("the formula is worse than guessing one time for every CPU")
        fit = nb["fits"]["bc, all five as published"]
        assert (fit.k.value, fit.loo, fit.baselines["constant"]) == close(78.8, 0.574, 0.396)

    def test_across_six_runs_it_predicts_to_about_ten_percent(self):
        nb = run("10")
        assert nb.says("it predicts the time of six x86 runs to about 10%")
        fit, label = nb["fit"], nb["fits"]["primes, clock on the label"]
        assert (fit.n, *fit.k, fit.loo) == close(6, 101.4, 91.1, 112.9, 0.112)
        assert tuple(fit.baselines.values()) == close(0.246, 0.278, 0.172)
        assert (*label.k, label.loo) == close(95.3, 83.9, 108.2, 0.133)

    def test_turbo_explains_the_lead_of_the_8269cy(self):
        nb = run("10")
        assert nb.says("Turbo would explain the 8269CY's lead on primes")
        assert nb.says("The three Xeons agree closely on k")
        assert nb["fits"]["primes, Xeons, clock in lscpu"].loo < 0.02
        assert (nb["fast"].ipc, nb["fast"].nominal_ghz) == (nb["slow"].ipc, nb["slow"].nominal_ghz)
        assert nb["lead"] == pytest.approx(nb["clock_ratio"], rel=0.02)

    def test_work_per_cycle_differs_more_than_twofold_between_designs(self):
        nb = run("10")
        assert nb.says("differs more than twofold between designs")
        assert all(nb[name].max() > 2 * nb[name].min() for name in ("work", "work_by_label"))

    def test_other_settings_give_other_sentences_and_titles(self):
        nb = run(
            "10",
            EXAMPLE="kunpeng-920",
            CLOCK="clock on the label",
            LEAVE_OUT=["amd-7h12", "hygon-7280"],
            NEW_CPU={"ghz": 2.0, "ipc": 1.0},
        )
        assert nb["fit"].loo == pytest.approx(0.162, abs=0.001)
        assert (
            f"at 2.0 GHz and IPC 1.0, the primes should take **{nb['fit'].k.value / 2:.0f} s"
            in nb.text
        )
        assert "Do not trust this" in nb.text and "The Kunpeng 920 should take" in nb.text
        assert "of 3 x86 runs" in nb.shown["time-prime-fit"].title
        assert "clock on the label" in nb.shown["time-prime-fit"].subtitle


class TestLatency:
    @pytest.mark.parametrize(
        ("rt", "k", "loo_label", "loo_lscpu", "loo_no_clock"),
        [
            ("stream, local", 7815, 0.465, 0.353, 0.532),
            ("stream, worst", 16408, 0.104, 0.140, 0.102),
            ("stream, average", 12276, 0.171, 0.063, 0.222),
            ("lat_mem_rd, local", 4.96e5, 0.583, 0.494, 0.636),
            ("lat_mem_rd, average", 8.11e5, 0.475, 0.443, 0.461),
            ("lat_mem_rd, worst", 1.078e6, 0.443, 0.445, 0.396),
        ],
    )
    def test_each_meaning_of_rt(self, rt, k, loo_label, loo_lscpu, loo_no_clock):
        label, lscpu = (
            run("11")["fits"][rt, clock] for clock in ("clock on the label", "clock in lscpu")
        )
        found = (label.k.value, label.loo, lscpu.loo, label.baselines["1/RT only"])
        assert found == close(k, loo_label, loo_lscpu, loo_no_clock)

    def test_streams_worst_result_predicts_four_cpus_to_about_ten_percent(self):
        nb = run("11")
        assert nb.says("On the study's four CPUs the rule predicts MySQL to about 10%")
        fit = nb["fit"]
        assert (fit.n, fit.k.low, fit.k.high, fit.prediction_factor) == close(4, 14207, 18949, 1.38)
        assert tuple(nb["trials"].LOO[:4]) == close(0.104, 0.056, 0.111, 0.164)

    def test_true_latency_fits_badly_and_the_clock_adds_nothing(self):
        nb = run("11")
        assert nb.says("true memory latency fits badly. Leaving the clock out fits just as well")
        assert nb["grid"].LOO.filter(like="lat_mem_rd").min() > 4 * nb["fit"].loo
        assert nb["fit"].baselines["1/RT only"] <= nb["fit"].loo
        assert round(nb["worst_miss"]["stream, local"]) == 62

    def test_slower_memory_hardly_changed_mysql(self):
        nb = run("11")
        assert nb.says("MySQL hardly changed")
        assert nb["far_ns"] > 1.8 * nb["near_ns"] and nb["far_qps"] > 0.95 * nb["near_qps"]

    def test_at_scale_true_latency_makes_every_prediction_worse(self):
        nb = run("11")
        assert nb.says("On over a thousand public servers, dividing by true latency makes every")
        assert nb["is_worse"].all() and nb["at_scale"].servers.max() > 1000

    def test_the_prediction_by_hand_is_one_of_the_leave_one_out_errors(self):
        nb = run("11")
        others = models.fit_latency(nb["cores"].drop("hygon-7280"), performance="qps")
        assert nb["predicted"] == pytest.approx(others.predict(ghz=2.1, rt_ns=2.58).value)

    def test_other_settings_give_other_inputs_sentences_and_titles(self):
        nb = run(
            "11",
            RT="lat_mem_rd, local",
            CLOCK="clock in lscpu",
            HYGON_OS="Kylin",
            KUNPENG_BUILD="XDB 8.0",
            LEAVE_OUT=["phytium-ft2500"],
            EXAMPLE="kunpeng-920",
        )
        assert nb["cores"].qps.tolist() == [28208, 10236, 8301]
        assert nb["cores"].rt_ns.round().tolist() == [70, 107, 117]
        figure = nb.shown["rt-fit"]
        assert figure.title.startswith("With true latency as RT, k × clock / RT fits 3 CPUs")
        assert "lat_mem_rd, local" in figure.subtitle and "clock in lscpu" in figure.subtitle
        assert "Kunpeng 920 should serve" in nb.text and "Do not trust this" in nb.text

    def test_an_unknown_setting_is_refused_with_the_choices(self):
        with pytest.raises(ValueError, match=r"RT cannot be 'latency_local'.*'lat_mem_rd, local'"):
            run("11", RT="latency_local")


class TestCapacity:
    def test_the_articles_check_agrees_with_only_one_of_two_widths(self):
        nb = run("12")
        assert nb.says("The formula agrees almost exactly with the measurement. But another")
        assert (nb["ratios"][6], nb["ratios"][4], nb["arm"].measured_ratio) == close(
            1.368, 2.051, 1.36
        )

    def test_cores_that_are_equal_on_paper_differ_in_both_directions(self):
        nb = run("12")
        assert nb.says("The measurements disagree, in both directions")
        ratio = nb["ideal"][["capacity", "events", "qps"]].apply(lambda c: c.iloc[0] / c.iloc[1])
        assert ratio.capacity == 1 and ratio.qps < 0.9 < 1.1 < ratio.events

    def test_on_three_whole_machines_it_does_worse_than_counting_cores(self):
        nb = run("12")
        assert nb.says("does worse than counting cores, but there are only three")
        assert (nb["fit"].n, nb["fit"].k.value, nb["fit"].baselines["cores only"]) == close(
            3, 8348, 0.3
        )
        assert tuple(nb["errors"].LOO) == close(0.567, 0.809, 0.662, 0.395, 0.739)
        assert tuple(nb["errors"]["LOO, no width"]) == close(0.455, 0.849, 0.682, 0.386, 0.685)

    def test_hygon_gains_almost_nothing_on_primes_and_much_on_mysql(self):
        nb = run("12")
        assert nb.says("almost nothing on primes, and 1.6 to 1.7 times on MySQL (1.9 in runs")
        assert tuple(nb["hygon"]) == close(1.041, 1.023, 1.618, 1.680)
        assert tuple(nb["pairs"].factor[nb["is_idle"]]) == close(1.897, 1.902)
        assert tuple(nb["means"].loc["all"]) == close(16, 1.454, 1.306, 1.619)

    def test_intel_gains_most_on_primes_and_hygon_on_mysql(self):
        nb = run("12")
        assert nb.says("Intel gains most on primes, and Hygon on MySQL")
        sound = nb["pairs"][~nb["is_idle"]].set_index("machine")
        assert sound.groupby("workload").factor.idxmax().to_dict() == {
            "primes": "intel-8163",
            "point select": "hygon-7280",
            "TPC-C": "hygon-7280",
        }

    def test_no_machine_has_four_threads_a_core(self, study):
        assert run("12").says("No machine in the study has four threads a core")
        assert study.machines.smt.max() == 2

    def test_at_scale_it_beats_counting_cores_only_with_the_real_clock(self):
        nb = run("12")
        assert nb.says("most of that gain needs the clock that the CPU really runs at")
        errors = nb["error_pct"]
        estimated, labelled = (
            errors.cores - errors[f"formula, {clock} clock"] for clock in ("estimated", "labelled")
        )
        assert (estimated > 0).all() and (labelled < estimated / 2).all()

    def test_other_settings_reach_the_fits_and_the_subtitle(self):
        nb = run("12", XEON_WIDTH=6, SMT_FACTOR=1.0, BLOCK_BYTES=16, EXAMPLE="intel-8269cy")
        assert nb["whole"].capacity.tolist() == pytest.approx([780, 400, 998.4])
        subtitle = nb.shown["capacity-openssl-fit"].subtitle
        assert "(6 on the Xeon) × SMT factor (1), " in subtitle and "16-byte" in subtitle
        assert "2.5 × 52 × 6 × 1 = 780" in nb.text
        assert "3 of the 16 factors are within 10% of 1.0" in nb.text


def test_the_claims_give_the_same_figures_as_the_notebooks():
    recomputed = run("13")["checked"].set_index("id").recomputed
    time, latency, capacity = (run(number) for number in ("10", "11", "12"))
    assert f"{time['needed_ghz']:.2f} GHz" in recomputed["bc-intel-clock"]
    assert f"{time['primes'].needed_ghz.iloc[0]:.2f} GHz" in recomputed["clock-labels"]
    assert f"error {latency['fit'].loo:.3f}" in recomputed["freq-over-rt"]
    assert f"error {capacity['fit'].loo:.2f}" in recomputed["capacity-formula"]
    assert f"mean {capacity['means']['Geometric mean']['all']:.2f}" in recomputed["smt2-factor"]
