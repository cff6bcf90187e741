"""Running one notebook's cells in this process, with the outputs that a Jupyter kernel would give.

A kernel spends seconds on starting and on imports, for every notebook. `pytest --nbval` checks on
real kernels that the outputs are the same.
"""

import base64
import io
import json
import os
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import matplotlib
import nbformat
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from nbformat import NotebookNode
from nbformat.v4 import new_output
from traitlets.config import Config

from cpulab_parsers import LogError

_outputs: list[NotebookNode] = []


class NotebookError(LogError):
    """A notebook stopped; the message names it and the cell."""


def read_notebook(path: Path) -> NotebookNode:
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise NotebookError(f"{path}: is not a Jupyter notebook: {error}") from None


def execute(path: Path, unsaved: NotebookNode | None = None) -> NotebookNode:
    """The notebook with new outputs. It leaves state behind: give it a process of its own."""
    notebook = unsaved or read_notebook(path)
    os.chdir(path.parent)
    shell = _Shell.instance(
        config=Config({"HistoryManager": {"enabled": False}}),
        display_pub_class=_Publisher,
        displayhook_class=_LastValue,
    )
    matplotlib.rcParams["backend"] = "module://matplotlib_inline.backend_inline"
    shell.enable_matplotlib("inline")
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for number, cell in enumerate(code, 1):
        with redirect_stdout(_Stream("stdout")), redirect_stderr(_Stream("stderr")):
            result = shell.run_cell(cell.source, store_history=True)
        if raised := result.error_before_exec or result.error_in_exec:
            cause = f"{type(raised).__name__}: {raised}"
            raise NotebookError(f"{path}: code cell {number} failed:\n\n{cell.source}\n\n{cause}")
        cell.execution_count, cell.outputs = result.execution_count, _outputs.copy()
        _outputs.clear()
    return notebook


class _Shell(InteractiveShell):
    def enable_gui(self, gui: str | None = None) -> None:
        """There is no window to show a figure in."""

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        """`execute` reports the error."""


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, metadata: Any = None, *args: Any, **kwargs: Any) -> None:
        _keep("display_data", data, metadata)


class _LastValue(DisplayHook):
    def write_output_prompt(self) -> None:
        """The count is in the output itself."""

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        _keep("execute_result", format_dict, md_dict, execution_count=self.prompt_count)


class _Stream(io.TextIOBase):
    def __init__(self, name: str) -> None:
        self.name = name

    def write(self, text: str) -> int:
        if _outputs and _outputs[-1].get("name") == self.name:
            _outputs[-1].text += text
        elif text:
            _outputs.append(new_output("stream", name=self.name, text=text))
        return len(text)


def _keep(kind: str, data: dict[str, Any], metadata: Any, **more: Any) -> None:
    data = {k: base64.b64encode(v).decode() if isinstance(v, bytes) else v for k, v in data.items()}
    data, metadata = json.loads(json.dumps([data, metadata or {}]))  # as a kernel sends them
    _outputs.append(new_output(kind, data, metadata=metadata, **more))
