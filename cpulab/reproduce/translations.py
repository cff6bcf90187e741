"""`python -m cpulab.reproduce.translations [05 11]`: the entries that stored notebooks lack."""

import sys

from babel.messages.pofile import escape

from cpulab.reproduce.executing import read_notebook
from cpulab.reproduce.running import chosen_notebooks, outputs
from cpulab.text.language import untranslated

if __name__ == "__main__":
    notebooks = map(read_notebook, chosen_notebooks(sys.argv[1:]))
    shown = (output for notebook in notebooks for output in outputs(notebook))
    marks = (output.metadata.get("cpulab", output.metadata) for output in shown)
    for text in untranslated(text for mark in marks for text in mark.get("messages", [])):
        print(f'msgid {escape(text)}\nmsgstr ""\n')
