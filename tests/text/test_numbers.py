import math

import pytest

from cpulab.text import numbers


@pytest.mark.parametrize(
    ("amount", "currency", "text"),
    [
        (5.544, "USD", "$5.54"),
        (5.5, "$", "$5.50"),
        (0.616, "EUR", "€0.616"),
        (0.5, "USD", "$0.50"),
        (0.00416, "HK$", "HK$0.00416"),
        (120, "CNY", "CN¥120"),
        (12400.4, "CHF", "12,400 CHF"),
        (7.25, None, "7.25"),
    ],
)
def test_money(amount, currency, text):
    assert numbers.money(amount, currency) == text


def test_a_percentage_is_none_or_the_whole_only_when_it_is():
    shares = [0, 0.0004, 0.015, 0.198, 0.99, 0.996, 1, 1.01, -0.07, 12.5]
    assert (
        " ".join(map(numbers.percent, shares)) == "0% 0.04% 1.5% 20% 99% 99.6% 100% 101% −7% 1,250%"
    )
    assert numbers.percent(0.12, signed=True) == "+12%"


def test_sizes_ratios_and_values():
    assert [numbers.size(kib * 1024) for kib in (32, 36608)] == ["32 KiB", "35.75 MiB"]
    assert [numbers.times(ratio) for ratio in (1.004, 2.5)] == ["1.004×", "2.50×"]
    assert [numbers.number(value) for value in (1283.42, 1.5)] == ["1,283", "1.500"]


def test_the_last_bits_of_a_mean_do_not_decide_how_it_rounds():
    means = [math.nextafter(9582.56125, side) for side in (0, math.inf)]
    assert numbers.rounded(means[0], 8) == numbers.rounded(means[1], 8)
