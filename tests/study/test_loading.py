"""`study.load` parses once, and gives each caller a copy."""

import os

import cpulab
from cpulab.study import load, machines


def test_a_change_to_one_loaded_study_reaches_no_other():
    primes = load().published["prime-time"]
    primes["time_s"] = 0
    assert load().published["prime-time"].time_s.min() == 48


def test_the_study_is_parsed_again_only_when_a_file_changes(study, tmp_path, monkeypatch, request):
    log, parses = tmp_path / "stream.log", []
    log.touch()
    request.addfinalizer(machines._parsed.cache_clear)
    monkeypatch.setattr(machines, "bundled", lambda _: tmp_path)
    monkeypatch.setattr(cpulab, "load", lambda: parses.append(1) or study)
    load(), load()
    assert len(parses) == 1
    os.utime(log, (0, 0))
    load()
    assert len(parses) == 2
