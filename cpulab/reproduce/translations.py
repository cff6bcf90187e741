"""`python -m cpulab.reproduce.translations [05 11]`: what the stored notebooks lack in Chinese.

It prints catalogue entries to fill in, and runs no notebook.
"""

import sys
from collections.abc import Iterable

import nbformat
from babel.messages.pofile import escape

from cpulab.reproduce.executing import NotebookError
from cpulab.reproduce.running import chosen_notebooks, exhibits
from cpulab.text.language import untranslated


def blank_entries(messages: Iterable[str]) -> str:
    """The messages that no catalogue has, as they are written in a .po file."""
    return "".join(f'\nmsgid {escape(text)}\nmsgstr ""\n' for text in untranslated(messages))


if __name__ == "__main__":
    try:
        for path in chosen_notebooks(sys.argv[1:]):
            shown = exhibits({path.name: nbformat.read(path, as_version=4)})
            if entries := blank_entries(shown["messages"].explode().dropna()):
                print(f"# {path.name}{entries}")
    except NotebookError as error:
        sys.exit(str(error))
