"""Words and numbers as people read them. This loads no plotting library."""

from cpulab.text.appearance import translated
from cpulab.text.language import Message, join, phrase, tr

__all__ = ["Message", "join", "phrase", "tr", "translated"]
