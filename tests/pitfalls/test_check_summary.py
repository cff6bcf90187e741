import pandas as pd
import pytest

from cpulab.pitfalls import check_summary

RECOMPUTED = pd.DataFrame({"cpu": ["a", "b", "c"], "score": [100.0, 100.0, 100.0]})


def test_only_differences_over_the_tolerance_are_listed():
    published = pd.DataFrame({"cpu": ["c", "b", "a", "no log"], "score": [100.9, 98, None, 5]})
    cells = check_summary(published, RECOMPUTED, on="cpu")
    assert cells.to_numpy().tolist() == [
        ["b", "score", "summary-differs", "98.0", 100, pytest.approx(-2)]
    ]
    assert check_summary(published, RECOMPUTED, on="cpu", tolerance=0.03).empty


def test_text_is_never_coerced():
    published = pd.DataFrame({"cpu": ["a", "b", "c"], "score": ["1OO", " 100 ", ""]})
    cells = check_summary(published, RECOMPUTED, on="cpu")
    assert cells[["cpu", "code", "published"]].to_numpy().tolist() == [["a", "not-a-number", "1OO"]]


@pytest.mark.parametrize(
    ("printed", "is_listed"),
    [
        ("19969l", True),
        ("1O24", True),
        ("l28 MB", True),
        ("48s", False),
        ("5ops", False),
        ("7.09 | 2256.59 MB/sec", False),
    ],
)
def test_letters_that_stand_in_for_digits(printed, is_listed):
    published = pd.DataFrame({"cpu": ["a"], "as_printed": [printed]})
    assert len(check_summary(published, on="cpu")) == is_listed


@pytest.mark.parametrize(
    ("recomputed", "message"),
    [
        (pd.concat([RECOMPUTED] * 2), "several rows"),
        (RECOMPUTED.rename(columns={"score": "mark"}), "nothing to check"),
        (RECOMPUTED.drop(columns="cpu"), "recomputed table has no column 'cpu'"),
    ],
)
def test_tables_that_cannot_be_paired_are_refused(recomputed, message):
    with pytest.raises(ValueError, match=message):
        check_summary(RECOMPUTED, recomputed, on="cpu")
