import pytest

from cpulab.export import notebook


@pytest.fixture
def shown(monkeypatch):
    """The text of a report's section, as a notebook displays it."""

    def shown(report, section, figures=0):
        outputs = []
        monkeypatch.setattr(notebook, "display", lambda bundle, **_: outputs.append(bundle))
        report.show(section, figures=figures)
        return "\n".join(bundle.get("text/markdown") or bundle["text/plain"] for bundle in outputs)

    return shown
