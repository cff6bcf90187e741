import itertools

import pytest
from result_logs import likeness

import cpulab
from cpulab.results import gather, gathering


@pytest.fixture
def results(tmp_path, monkeypatch):
    """The results of one machine's log, or those of one benchmark."""
    monkeypatch.setattr(gathering, "copies_in", lambda *_: {})  # made-up runs share their figures
    folders = itertools.count()

    def results(text, benchmark=None):
        log = tmp_path / str(next(folders)) / "machine.log"
        log.parent.mkdir()
        log.write_text(text)
        found = gather(cpulab.load(log)).results
        return [one for one in found if benchmark in (None, one.work.benchmark)]

    return results


@pytest.fixture
def relations(results):
    """How the first result of each later run stands to that of the first run."""

    def relations(*runs):
        firsts = {}
        for one in sorted(results("".join(runs)), key=lambda one: one.run):
            firsts.setdefault(one.run, one)
        first, *others = firsts.values()
        return [likeness(first, other) for other in others]

    return relations
