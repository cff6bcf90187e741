import html
import re

import pytest

from cpulab.export import notebook


@pytest.fixture
def shown(monkeypatch):
    """The text of a report's section, as a notebook displays it. Its figures are only drawn."""

    def shown(report, section, figures=0):
        outputs = []
        monkeypatch.setattr(notebook, "display", lambda bundle, **_: outputs.append(bundle))
        report.show(section, figures=figures)
        texts = (bundle.get("text/markdown") or bundle.get("text/html", "") for bundle in outputs)
        return html.unescape(re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", "\n".join(texts)))

    return shown
