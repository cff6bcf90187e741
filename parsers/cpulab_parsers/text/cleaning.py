"""Undo what terminals, mail programs and CI systems do to a log.

Cleaning never adds or removes a newline, so line numbers stay true. Where one saved line holds
several printed ones (a progress display), they are parted by a carriage return.
"""

import re
from itertools import count

from cpulab_parsers.text.patterns import compiled

_ESCAPE = compiled(
    r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]"  # colours and cursor movements
    r"|[\]Pk][^\a\x1b\n]*+(?:\a|\x1b\\)?"  # window titles
    r"|[ -/]*+[0-~])?"
)
_CONTROLS = {"\f": " ", "\0": "", "\a": "", "\x0f": ""}
_REPLACEMENTS = {
    **_CONTROLS,
    **dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f\u3000", " "),
    **dict.fromkeys("\ufeff\u200b\u200e\u200f", ""),
    "\u066b": ",",  # the Arabic decimal mark and digit separator
    "\u066c": "'",
}
_ESCAPED_STATUS = compiled(r"&lt;(not counted|not supported)&gt;")  # perf's, from a web page
_BACKSPACES = compiled(r"(\x08+)")
_LONE_RETURN = compiled(r"\r[^\n]")
_ERASED = compiled(r"\r(?: {10,}+\r|\x1b\[2?K)")  # else the returns may be line ends
_LINE_END = compiled(r"(?<!\r)\r++\n")
# Readline wraps a long command with a space and a carriage return, in the middle of a word.
_WRAPPED_COMMAND = compiled(r"^[^\n$#]{0,200}[$#] [^\n]*", re.MULTILINE)

_IN_NUMBERS = b"0123456789abcdef \tkKMGB"  # hexadecimal ones too
_LONG_LINE = 2**13
_MIN_REDRAWS = 20

_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?"
_STAMP = (
    r"(?:<\d{1,3}>)?(?:(?:[A-Z][a-z]{2} )?\d{4}[-/]\d\d[-/]\d\d[T _]"
    rf"|(?:[A-Z][a-z]{{2}} ){{1,2}}[ \d]\d )?{_CLOCK}"
    r"(?:Z| ?[+-]\d\d:?\d\d| UTC)?(?!(?: [AP]M)?(?: \S{1,6})? \d{4}$)"  # that is `date` itself
)
_QUOTES = r"(?:[ \t]{0,8}> ?)*+"
_JOB_AND_STEP = r"(?:[^\t\n]{1,99}\t[^\t\n]{1,99}\t(?=\d{4}-))?"  # from `gh run view --log`
# After the time, from GitLab, from a container's log file, and from Ansible's `log_path`
_STREAM = r" (?:\d\d[OE][ +]|std(?:out|err) [FP](?: |$)|p=\d++ u=\S++ (?:n=\S++ )?[A-Z]*+\| ?)"
_KERNEL_CLOCK = r" {0,6}\d{1,9}\.\d{6}"
_TIME_STAMP = (
    rf"(?:{_JOB_AND_STEP}{_STAMP}|\[(?:{_STAMP}|{_KERNEL_CLOCK})\])"
    rf"(?:{_STREAM}|:?[ \t]|$)"
)
_MARGIN = compiled(
    rf"{_QUOTES}(?:[ \t]{{0,8}}{_TIME_STAMP}{_QUOTES}){{0,2}}+",
    re.ASCII | re.MULTILINE,
)
_EVERY_MARGIN = compiled(rf"(?<![^\r\n]){_MARGIN.pattern}", _MARGIN.flags)
_SOME_CLOCK = compiled(r":\d\d:\d\d")
_SOME_KERNEL_CLOCK = compiled(r"\]\s(?<=\.\d{6}..)")


def clean(block: str) -> str:
    """Remove escape codes, erased characters, odd spaces and Windows line ends."""
    if "\r" in block and len(block) > _LONG_LINE and _LONE_RETURN.search(block):
        block = "\n".join(map(_without_redrawing, block.split("\n")))
    if "\x1b" in block:
        block = _ESCAPE.sub("", block)
    for character, plain in (_CONTROLS if block.isascii() else _REPLACEMENTS).items():
        if character in block:
            block = block.replace(character, plain)
    if "\r" in block and not _LONE_RETURN.search(block):
        block = block.replace("\r", "")  # several times quicker than replacing the pair
    elif "\r" in block:
        block = _LINE_END.sub("\n", block)
        block = _WRAPPED_COMMAND.sub(lambda line: line[0].replace(" \r", ""), block)
    if "&" in block:
        block = _ESCAPED_STATUS.sub(r"<\1>", block)
    if "\b" in block:
        block = "\n".join(map(_erase, block.split("\n")))
    return block


def without_margins(block: str) -> str:
    """Remove the quoting and time stamps that stand before lines."""
    if ">" in block or _SOME_CLOCK.search(block) or _SOME_KERNEL_CLOCK.search(block):
        return _EVERY_MARGIN.sub("", block)
    return block


def margin_width(line: str) -> int:
    """Return how many characters `without_margins` takes from a line."""
    margin = _MARGIN.match(line)
    return margin.end() if margin else 0


def wordings_of(text: bytes, separator: bytes) -> list[bytes]:
    """Return each piece of a text without its spaces, its numbers and their suffixes."""
    return text.translate(None, _IN_NUMBERS).split(separator)


def _without_redrawing(line: str) -> str:
    """Keep only the last of each wording, in a line that a progress display drew over and over."""
    if len(line) < _LONG_LINE or not _ERASED.search(line, 0, _LONG_LINE):
        return line
    wordings = wordings_of(line.encode(), b"\r")
    last = dict(zip(wordings, count()))
    if len(last) > len(wordings) / _MIN_REDRAWS:
        return line
    pieces = line.split("\r")
    return "\r".join(pieces[at] for at in sorted(last.values()))


def _erase(line: str) -> str:
    """Let each backspace take back a character."""
    if "\b" not in line:
        return line
    kept: list[str] = []
    for piece in _BACKSPACES.split(line):
        if piece.startswith("\b"):
            del kept[-len(piece) :]
        else:
            kept.extend(piece)
    return "".join(kept)
