"""The fast path must give exactly the frames of the line parser."""

import random
import re
from unittest import mock

import pytest
from parser_samples import SAMPLES, assert_same_tables

import cpulab_parsers as parsers
from cpulab_parsers import reader
from cpulab_parsers.fast import rows
from cpulab_parsers.text import files
from cpulab_parsers.transcript import Transcript

EVENTS = [
    ("", "cycles"),
    ("msec", "cpu-clock"),
    ("", "L1-dcache-loads"),
    ("", "cpu/event=0x3c,umask=0/"),
]
INTRUDERS = [*SAMPLES.values(), "$ taskset -c 1 ./work\n", "hello\n", "# started on Monday\n", "  9.000000000 garbled,,1\n", "50%\r100%\n"]  # fmt: skip


def reading(chance, marks):
    unit, event = chance.choice(EVENTS)
    value = f"{10 ** chance.uniform(0, 11):,.{2 if unit else 0}f}"
    value = "<not counted>" if chance.random() < 0.1 else value.translate(marks)
    return value, unit, event, f"{chance.uniform(0, 100):.2f}".translate(marks)


def perf_text(chance, time, marks):
    value, unit, event, share = reading(chance, marks)
    prefix = f"{time:16.9f} " + chance.choice(["CPU0 ", "CPU117", "S0-D0-C3   2", "naïve-12", ""])
    metric = f"{prefix}        #  {share} stalled cycles per insn  ({share}%)"
    tail = chance.choice(
        [
            "",
            f"({share}%)",
            f"web.slice # {share} GHz ( +- {share}% )",
            f"\n{metric}",
            f"\n{metric}\n\n{metric}",
            f"\n{prefix}  TopdownL1  # {share} % tma_retiring\n{metric}",
            "\n#    time  counts unit events",
        ]
    )
    return f"{prefix} {value:>22} {unit:<4} {event:<25} {tail}\n"


def perf_separated(separator):
    def line(chance, time, marks):
        value, unit, event, share = reading(chance, marks | {ord(","): ""})
        prefix = [f"{time:16.9f}", *chance.choice([["CPU3"], ["CPU64"], ["S1", "8"], []])]
        extra = chance.choice([[], ["/web"], [f"{share}%"]])
        lines = [[*prefix, value, unit, event, *extra, "1000", share, "0.5", "GHz"]]
        lines += [[*prefix, "", "", "", "", "0.5", "per insn"]] * chance.randrange(2)
        return "".join(separator.join(fields) + "\n" for fields in lines)

    return line


def perf_json(chance, time, marks):
    value, unit, event, share = reading(chance, marks | {ord(","): ""})
    return f'{{"interval" : {time:.9f}, "cpu" : "{chance.randrange(20)}", "counter-value" : "{value}", "unit" : "{unit}", "event" : "{event}", "pcnt-running" : {share}}}\n'


def sysbench(chance, time, marks):
    template = chance.choice(
        [
            "[ {}s ] thds: 64 tps: N qps: N (r/w/o: N/N/N) lat (ms,95%): N err/s: N reconn/s: N",
            "[ {}s ] thds: 8 eps: N lat (ms,99%): N\n[ 1s ] queue length: 0 concurrency: 1",
            "[{:4}s] threads: 8, tps: N, reads/s: N, writes/s: N, response time: Nms (95%)",
            "[ {}s ] N MiB/sec",
        ]
    )
    return (
        re.sub("N", lambda _: f"{10 ** chance.uniform(-1, 5):.2f}", template.format(int(time)))
        + "\n"
    )


FORMS = [
    perf_text,
    perf_separated(","),
    perf_separated("\t"),
    perf_separated(" ;"),
    perf_json,
    sysbench,
]
LOCALES = [str.maketrans({",": group, ".": mark}) for group, mark in [(",", "."), (".", ","), ("’", "."), ("\u202f", ","), ("", ".")]]  # fmt: skip


def make_log(seed, form, marks, disorder):
    chance, time, pieces = random.Random(seed), 0, []
    for _ in range(200):
        time = 0.25 if chance.random() < disorder else time + chance.choice([0, 0, 1.000123])
        pieces.append(form(chance, time, marks))
        if chance.random() < disorder:
            other = chance.choice(FORMS)(chance, time, chance.choice(LOCALES))
            pieces.append(chance.choice([other, chance.choice(INTRUDERS)]))
    return "".join(pieces)


def read(text, fast, chunk_bytes=4096):
    """Return the tables, and how many lines the line parser saw."""
    with (
        mock.patch.object(reader, "SHORT_BLOCK", 0 if fast else 10**9),
        mock.patch.object(rows, "SHORTEST_STRETCH", 3),
        mock.patch.multiple(files, CHUNK_BYTES=chunk_bytes, _FIRST_CHUNK_BYTES=chunk_bytes),
        mock.patch.object(Transcript, "feed", autospec=True, side_effect=Transcript.feed) as feed,
    ):
        return parsers.read_text(text), sum(
            call.args[1].count("\n") for call in feed.call_args_list
        )


@pytest.mark.parametrize("seed", range(24))
def test_both_paths_give_equal_frames(seed):
    pick = random.Random(seed).choice
    text = make_log(seed, FORMS[seed % len(FORMS)], pick(LOCALES), pick([0, 0.02, 0.1]))
    margin, line_end = pick(["", "> ", "2024-05-06T07:08:09Z "]), pick(["\n", "\r\n"])
    text = "".join(margin + line + line_end for line in text.split("\n")[:-1])
    text = text[: len(text) - pick(range(40))]
    assert_same_tables(read(text, True, pick([1500, 10**5]))[0], read(text, False)[0])


@pytest.mark.parametrize("marks", LOCALES, ids=range(len(LOCALES)))
@pytest.mark.parametrize("form", FORMS, ids=range(len(FORMS)))
def test_fast_path_takes_most_lines_of_every_form(form, marks):
    text = make_log(0, form, marks, disorder=0)
    tables, by_line = read(text, fast=True, chunk_bytes=10**5)
    assert by_line < text.count("\n") / 5
    assert len(tables["perf_stat"]) + len(tables["sysbench_intervals"]) == 200
    assert_same_tables(tables, read(text, fast=False)[0])


NOISE = [
    "sda  {} 12.50  {}.00\n",
    "{} {} 0 0\n",
    "\n",
    "worker {}: flushed {} pages\n",
    "[{}%] {}\n",
]
EVENTFUL = [*INTRUDERS, "Segmentation fault\n", "=== part 2 ===\n", "Date: 2026-01-02\n", "7\n", "core:3\n",
            "$ for i in 5 7; do echo $i; taskset -c $i ./stream; done\n", "$ ./a; echo $?\n"]  # fmt: skip


@pytest.mark.parametrize("seed", range(12))
def test_passing_over_repeated_lines_changes_no_row(seed):
    chance, text = random.Random(seed), ""
    for _ in range(12):
        forms = chance.sample(NOISE, 3)
        noise = (chance.choice(forms).format(*chance.sample(range(999), 2)) for _ in range(150))
        text += "".join(noise) + "".join(chance.sample(EVENTFUL, 2))
    tables, by_line = read(text, fast=True, chunk_bytes=10**5)
    assert_same_tables(tables, read(text, fast=False, chunk_bytes=10**5)[0])
    assert by_line < text.count("\n")


def test_rows_that_are_parted_by_carriage_returns_are_no_progress():
    rows = "".join(f"[ {second}s ] 12.50 MiB/sec\r" for second in range(1, 2001))
    assert len(parsers.read_text(rows + "\n")["sysbench_intervals"]) == 2000


def test_a_progress_display_changes_no_row():
    progress = "".join(f"SET: rps={n}.0 (overall: {n}.5)\r{' ' * 40}\r" for n in range(3000))
    result = "SET: 96153.84 requests per second, p50=1.527 msec\n"
    assert_same_tables(parsers.read_text(progress + result), parsers.read_text(result))
