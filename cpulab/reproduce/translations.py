"""`python -m cpulab.reproduce.translations [05 11]`: the entries that stored notebooks lack."""

import sys

from babel.messages.pofile import escape

from cpulab.reproduce.executing import read_notebook
from cpulab.reproduce.running import chosen_notebooks, outputs
from cpulab.text.language import untranslated

if __name__ == "__main__":
    shown = (
        output for path in chosen_notebooks(sys.argv[1:]) for output in outputs(read_notebook(path))
    )
    marks = (output.metadata.get("cpulab", output.metadata) for output in shown)
    for text in untranslated(text for mark in marks for text in mark.get("messages", [])):
        print(f'msgid {escape(text)}\nmsgstr ""\n')
