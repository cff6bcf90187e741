"""The readers of options, numbers and sizes that all layers share."""

import pytest

from cpulab_parsers import Syntax, numbers, parse_options


@pytest.mark.parametrize("words", ["-P 4", "-P4", "-qP4", "--procs=4", "--procs 4", "-P 2 -P 4"])
def test_ways_to_write_an_option(words):
    assert parse_options(words.split(), Syntax(flags="q", aliases="P=procs")).whole("procs") == 4


def test_a_wrappers_options_end_at_its_command():
    syntax = Syntax(valued="n", command_after=1)
    found = parse_options(["-v", "-n", "-5", "host", "./app", "-n", "7"], syntax)
    assert (found.get("n"), found.operands, found.command) == ("-5", ["host"], ("./app", "-n", "7"))


@pytest.mark.parametrize(
    ("text", "mark", "value"),
    [("1,234.5", None, 1234.5), ("1.234,5", None, 1234.5), ("1.234", ",", 1234), (".5", None, 0.5),
     ("0.385", ",", 0.385), ("1,5e3", None, 1500), ("1'000", ".", 1000), ("1.2.3", None, None),
     ("", None, None), ("²", None, None)],
)  # fmt: skip
def test_numbers(text, mark, value):
    assert numbers.number(text, mark) == value


def test_sizes():
    assert [numbers.size_in_bytes(text, 1000) for text in ("2 kB", "2KiB", "x")] == [
        2000,
        2048,
        None,
    ]
    assert numbers.size_in_bytes("1.5M") == 1.5 * 2**20
