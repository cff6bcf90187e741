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
        return [result for result in found if benchmark in (None, result.work.benchmark)]

    return results


@pytest.fixture
def relations(results):
    """How the first result of each later run stands to that of the first run."""

    def relations(*runs):
        firsts = {}
        for result in sorted(results("".join(runs)), key=lambda result: result.run):
            firsts.setdefault(result.run, result)
        first, *others = firsts.values()
        return [likeness(first, other) for other in others]

    return relations
