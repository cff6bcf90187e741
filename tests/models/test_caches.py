from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpulab.files.bundled import bundled
from cpulab.models.caches import cache_levels

SERVER = {32: 1.3, 1024: 4.5, 32768: 22}


def staircase(caches, memory_ns=90, first_kib=1, last_mib=512, an_octave=4, random=True):
    """A made-up curve: beyond each cache, the share of loads that miss it grows towards all."""
    kib = 2 ** np.arange(np.log2(first_kib), np.log2(last_mib * 1024) + 0.01, 1 / an_octave)
    latencies = [*caches.values(), memory_ns]
    latency = np.full(len(kib), float(latencies[0]))
    for size, step in zip(caches, np.diff(latencies), strict=True):
        latency += step * np.clip(1 - (size / kib) ** 3, 0, 1)
    return pd.DataFrame({"size_mib": kib / 1024, "latency_ns": latency, "random": random})


def levels_of(curve, **options):
    return cache_levels(curve, **options).set_index("level")


def assert_sizes(levels, factor, **expected):
    for name, kib in expected.items():
        assert kib / factor <= levels.loc[name, "size_kib"] <= kib * factor, levels


def test_a_clean_curve_gives_every_level_and_no_note():
    levels = cache_levels(staircase(SERVER))
    assert list(levels.columns) == ["level", "size_kib", "latency_ns", "note"]
    assert list(levels["level"]) == ["L1", "L2", "L3", "memory"]
    assert list(levels["latency_ns"]) == pytest.approx([1.3, 4.5, 22, 90], rel=0.03)
    assert_sizes(levels.set_index("level"), 1.35, L1=32, L2=1024, L3=32768)
    assert pd.isna(levels["size_kib"].iloc[-1])
    assert levels["note"].isna().all()


@pytest.mark.parametrize("an_octave", [2, 4, 8])
@pytest.mark.parametrize("l3", [16384, 36864, 65536])
def test_sizes_survive_jitter_and_spikes(l3, an_octave):
    generator = np.random.default_rng(0)
    for l1, l2 in product([16, 32, 48, 64], [256, 512, 1280, 2048]):
        curve = staircase({l1: 1.3, l2: 4.5, l3: 22}, an_octave=an_octave)
        curve["latency_ns"] *= generator.lognormal(0, 0.04, len(curve))
        curve.loc[generator.choice(len(curve) - 1, len(curve) // 15), "latency_ns"] *= 3
        assert_sizes(levels_of(curve), 2, L1=l1, L2=l2, L3=l3)


def test_two_spikes_in_a_row_anywhere():
    clean = staircase({64: 1.3, 2048: 4.5, 36864: 22}, an_octave=2)
    for first in clean.index[:-2]:
        curve = clean.copy()
        curve.loc[first : first + 1, "latency_ns"] *= 3
        assert_sizes(levels_of(curve), 2, L1=64, L2=2048, L3=36864)


def test_one_freak_low_reading_anywhere():
    clean = staircase(SERVER)
    for position in clean.index:
        curve = clean.copy()
        curve.loc[position, "latency_ns"] /= 4
        assert_sizes(levels_of(curve), 2, L1=32, L2=1024, L3=32768)


def test_heavy_noise_is_noted():
    curve = staircase(SERVER, an_octave=8)
    curve.loc[curve.index[1::3], "latency_ns"] *= 2
    assert "noisy" in levels_of(curve).loc["L2", "note"]


def test_a_tlb_step_is_not_a_level():
    curve = staircase({48: 1.3, 256: 4.5, 2048: 6.5, 32768: 30, 262144: 110}, 200, last_mib=4096)
    levels = levels_of(curve)
    assert list(levels.index) == ["L1", "L2", "L3", "memory"]
    assert_sizes(levels, 1.7, L1=48, L2=2048, L3=32768)


def test_a_large_l2_and_no_l3():
    levels = levels_of(staircase({128: 1.0, 12288: 5.5}, 100))
    assert list(levels.index) == ["L1", "L2", "memory"]


def test_a_curve_that_starts_beyond_l1():
    levels = levels_of(staircase(SERVER, first_kib=256))
    assert list(levels.index) == ["L2", "L3", "memory"]
    assert "starts beyond L1, at 256 KiB" in levels.loc["L2", "note"]


def test_the_last_doubling_alone_is_memory():
    levels = levels_of(staircase(SERVER, first_kib=256 * 1024))
    assert levels["latency_ns"].to_dict() == {"memory": pytest.approx(90, rel=0.01)}


def test_a_curve_that_ends_in_a_cache_has_no_memory_row():
    levels = levels_of(staircase(SERVER, last_mib=16))
    assert list(levels.index) == ["L1", "L2", "L3"]
    assert pd.isna(levels.loc["L3", "size_kib"])
    assert "ends before memory" in levels.loc["L3", "note"]


def test_a_curve_that_is_still_rising_gives_a_lower_bound():
    levels = levels_of(staircase(SERVER, last_mib=40))
    assert "at least" in levels.loc["memory", "note"]


def test_prefetching_lowers_the_steps_but_leaves_the_edges():
    levels = levels_of(staircase({32: 1.0, 512: 1.4, 16384: 1.7}, 5, random=False))
    assert_sizes(levels, 1.4, L1=32, L2=512, L3=16384)
    assert "prefetching hides the true latency of memory" in levels.loc["memory", "note"]


def test_a_short_prefetched_curve_keeps_its_low_steps():
    levels = levels_of(staircase({64: 2.0, 512: 2.9, 16384: 3.9}, last_mib=8, random=None))
    assert_sizes(levels, 1.4, L1=64, L2=512)
    assert "prefetching" in levels.loc["L2", "note"]


def test_a_change_of_clock_at_the_start_is_not_a_level():
    levels = levels_of(staircase({1: 0.7, **SERVER}, first_kib=0.5))
    assert_sizes(levels, 1.4, L1=32, L2=1024)


def test_prefetching_that_hides_a_level_is_noted():
    levels = levels_of(staircase({32: 1.2, 32768: 3.0}, 7, random=False))
    assert list(levels.index) == ["L1", "L3", "memory"]
    assert "prefetching hides L2" in levels.loc["L3", "note"]


def test_known_sizes_name_levels_and_move_no_edge():
    curve = staircase({64: 1.3, 2048: 4.0}, 10, last_mib=10, random=False)
    alone, helped = levels_of(curve), levels_of(curve, sizes_kib={"L1": 32, "L2": 4096, "L3": None})
    assert list(alone.index) == ["L1", "L2", "L3"]
    assert "or prefetching hides it" in alone.loc["L3", "note"]
    assert list(helped.index) == ["L1", "L2", "memory"]
    assert_sizes(helped, 1.1, **alone["size_kib"].dropna())


def test_a_known_cache_that_leaves_no_plateau_is_noted():
    curve = staircase({32: 1.3, 1024: 4.5})
    levels = levels_of(curve, sizes_kib={"L1": 32, "L2": 1024, "L3": 2048})
    assert levels.loc["memory", "note"] == "L3 left no plateau"


def test_a_cache_too_large_for_an_l2_is_not_called_one():
    levels = levels_of(staircase({64: 1.3, 65536: 22}))
    assert list(levels.index) == ["L1", "L3", "memory"]
    assert levels.loc["memory", "note"] == "L2 left no plateau"


def test_order_and_empty_rows_do_not_matter():
    curve = staircase(SERVER)
    untidy = pd.concat([curve, pd.DataFrame({"size_mib": [3.0], "random": True})]).iloc[::-1]
    pd.testing.assert_frame_equal(cache_levels(untidy), cache_levels(curve))


@given(st.lists(st.floats(0.1, 1000), min_size=3, max_size=40), st.integers(-11, 9), st.booleans())
def test_any_curve_gives_levels_in_order(latencies, first_octave, random):
    sizes = 2.0 ** (first_octave + np.arange(len(latencies)) / 2)
    levels = cache_levels(
        pd.DataFrame({"size_mib": sizes, "latency_ns": latencies, "random": random})
    )
    assert levels["level"].is_monotonic_increasing and levels["level"].is_unique
    assert levels["size_kib"].dropna().is_monotonic_increasing
    assert levels["latency_ns"].notna().all()


@pytest.mark.parametrize(
    ("curve", "complaint"),
    [
        (pd.concat([staircase(SERVER)] * 2), "several runs"),
        (staircase(SERVER).assign(run=lambda rows: rows.index // 40), "several runs"),
        (staircase(SERVER).head(2), "at least 3 sizes"),
        (staircase(SERVER).drop(columns="latency_ns"), "latency_ns"),
    ],
)
def test_what_is_not_one_curve_is_refused(curve, complaint):
    with pytest.raises(ValueError, match=complaint):
        cache_levels(curve)


def test_the_studys_curves_start_in_l2(study):
    runs = study["lat_mem_rd"].query("machine == 'phytium-ft2500'").groupby(["source", "run"])
    curves = [curve for _, curve in runs if len(curve) > 20]
    assert len(curves) == 2
    for curve in curves:
        levels = levels_of(curve)
        assert list(levels.index) == ["L2", "memory"]
        assert_sizes(levels, 2, L2=2048)
        assert "starts beyond L1" in levels.loc["L2", "note"]


@pytest.mark.parametrize(
    ("machine", "published"),
    [
        ("loongson-3a5000", {"L1": 64, "L2": 256}),
        ("intel-i3-9100f", {"L1": 32, "L2": 256, "L3": 6144}),
        ("amd-ryzen3-1200", {"L2": 512, "L3": 4096}),
    ],
)
def test_the_studys_digitised_curves(machine, published):
    curves = pd.read_csv(bundled("data/raw") / "tables/loongson-lat-mem-rd.csv")
    curve = curves[curves["machine"] == machine]
    levels = levels_of(curve.assign(latency_ns=curve["latency_cycles"] / 2.5))
    assert_sizes(levels, 2, **published)
