"""Hide secrets in command lines and in whatever quotes them.

A password becomes `***`. The value of a header or a variable may be a secret or a setting, so its
mask ends in a tag that keeps runs apart. The tag is a hash under a random key which is never
stored, so it cannot be checked against guesses.
"""

import hmac
import re
from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from cpulab_parsers.errors import MASK_KEY
from cpulab_parsers.shell.words import VARIABLE
from cpulab_parsers.text.cache import cached_by_line
from cpulab_parsers.text.patterns import compiled, read_patterns

MASK = "***"
TAGGED = compiled(r"\*\*\*h[0-9a-f]*+")
key = MASK_KEY  # a worker takes that of the process that it works for

_DECLARED = read_patterns(__package__, "masking.toml")
_VALUE, _SETTING = _DECLARED["pieces"]["VALUE"], _DECLARED["pieces"]["SETTING"]
_PASSWORDS = [compiled(pattern, re.IGNORECASE) for pattern in _DECLARED["passwords"]]
_SHORT_OPTIONS = [
    (compiled(program, re.IGNORECASE), compiled(option + _VALUE))
    for program, option in _DECLARED["short_options"]
]
_TAGGED = list(map(compiled, _DECLARED["tagged"]))
_ASSIGNS = r"(?:^|[;&|]|(?<!\()\(|\b(?:export|env|sudo|time|do|then)\s|\s(?:-e|--env)[ =])\s*+"
# A name in small letters may be an operand, as in `dd bs=1M`, unless it stands before a command.
_ASSIGNMENTS = compiled(rf"{_ASSIGNS}(?:[A-Za-z_]\w*+={_VALUE}?\s*+)++")
_ASSIGNMENT = compiled(
    rf"(?<!\w)(?:(?:{_SETTING})|(?P<unknown>[A-Za-z_]\w*+=))(?P<value>{_VALUE})?"
)
_LOOP_VARIABLE = compiled(r"\b(?:for\s*+(?:\(\(\s*+)?|read\s++(?:-r\s++)?)(\w++)")
_PASSWORD_VARIABLE = compiled(r"(?i:pass(?:word|wd)?|pwd)=$")  # who may ask, and not what
_NEXT_PROGRAM = compiled(r"""'[^']*+'|"[^"]*+"|\\.|([;|&]|\bperf stat\b|\btaskset\b)""")
# Quick tests for the texts that one of the above may match
_HINT = compiled(
    r"pass|pw|secret|token|key|@|identified|option p|tpcc|sudo|auth|cookie|jwt|signature|session"
    r"|bearer|credential|://|_pat|gh._|glpat|xox|sk-|hf_|akia|eyj|hooks"
)
_SHORT_HINT = compiled(r"-[paPkKWbuUA]|-[a-z]{1,3}[uUaAP]|ab\s|--(?:proxy-)?user|sql|pdp|rman")
_VALUE_HINT = compiled(r"(?<![\w-])[A-Za-z_]\w*+=|-H|header|(?i:authorization)")
_QUOTED = compiled(r"""'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.""")
# Quotes that hold one word, as in `'--password=a b'` and `-e 'NAME=a b'`, and not a command
_ONE_WORD = compiled(r"-\S*+|(?:(?<= -[ex] .)|(?<=env[ =].)|(?<=export .))\w++=")
_ASSIGNED = compiled(r"(?<![^\s;(])([A-Za-z_]\w*+)=" + _VALUE)


class _Span(NamedTuple):
    start: int
    end: int
    is_tagged: bool = False


def mask(text: str, known: tuple[str, ...] = (), *, is_command: bool = True) -> str:
    """Return the text with its secrets masked, and any of those already `known`.

    Variables keep their values in a text that is no command, such as a heading.
    """
    for secret in known:
        text = text.replace(secret, _tagged(secret))
    pieces, position = [], 0
    for start, end, is_tagged in _secret_spans(text, is_command):
        secret = text[start:end].strip("'\"")
        # A loop's variable stays, so that its turns can still be told apart.
        loops = set(_LOOP_VARIABLE.findall(text)) if is_tagged and "$" in secret else ()
        turns = [use[0] for use in VARIABLE.finditer(secret) if (use[1] or use[2]) in loops]
        if turns != [secret] and not secret.startswith(MASK):
            pieces += [
                text[position:start],
                ":".join([_tagged(secret), *turns]) if is_tagged else MASK,
            ]
            position = end
    return "".join([*pieces, text[position:]])


def secrets_in(command: str) -> tuple[str, ...]:
    """Return the quoted secrets, which perf echoes without the quotes that delimit them."""
    found = (command[start:end] for start, end, _ in _secret_spans(command))
    quoted = (re.sub(r"""['"\\]""", "", secret) for secret in found)
    return tuple(secret for secret in quoted if re.search(r"[\s;|&]", secret.strip()))[:10]


@cached_by_line
def secret_variables(command: str) -> dict[str, str]:
    """Return the secrets that a command puts in variables, as perf would print them."""
    assigned = (match for match in _ASSIGNED.finditer(command) if mask(match[0]) != match[0])
    return {match[1]: value for match in assigned if len(value := match[2].strip("'\"")) > 3}


def _tagged(secret: str) -> str:
    return f"{MASK}h{hmac.digest(key, secret.encode(errors='replace'), 'sha256').hex()[:12]}"


def _secret_spans(text: str, is_command: bool = True) -> list[_Span]:
    """Return where the secrets stand, in order. Those that overlap are joined."""
    spans: list[_Span] = []
    for span in sorted([*_passwords(text), *(_hidden_values(text) if is_command else ())]):
        if spans and span.start <= spans[-1].end:
            last = spans.pop()
            span = _Span(last.start, max(last.end, span.end), last.is_tagged or span.is_tagged)
        spans.append(span)
    return spans


def _hidden_values(text: str) -> Iterator[_Span]:
    """Yield the values of headers, and of the variables that are not known settings."""
    if not _VALUE_HINT.search(text):
        return
    found = [match.span(1) for pattern in _TAGGED for match in pattern.finditer(text)]
    for run in _ASSIGNMENTS.finditer(text):
        assignments = _ASSIGNMENT.finditer(text, *run.span())
        found += [
            match.span("value") for match in assignments if match["unknown"] and match["value"]
        ]
    quoted = [match.span() for match in _QUOTED.finditer(text)] if found else []
    for start, end in found:
        is_password = _PASSWORD_VARIABLE.search(text[:start][-10:])
        yield _Span(*_within_quotes(text, start, end, quoted), not is_password)


def _passwords(text: str) -> Iterator[_Span]:
    searches = (
        [(pattern, 0, len(text)) for pattern in _PASSWORDS] if _HINT.search(text.lower()) else []
    )
    for program, option in _SHORT_OPTIONS if _SHORT_HINT.search(text) else ():
        position = 0
        while named := program.search(text, position):
            position = _end_of_command(text, named.end())
            searches.append((option, named.end(), position))
    quoted = [match.span() for match in _QUOTED.finditer(text)] if searches else []
    for pattern, position, end in searches:
        while match := pattern.search(text, position, end):
            start, position = _within_quotes(text, *match.span(1), quoted)
            yield _Span(start, position)


def _within_quotes(
    text: str, start: int, end: int, quoted: list[tuple[int, int]]
) -> tuple[int, int]:
    """End a secret with the quotes that it stands in, so that the command can still be parsed."""
    opening, closing = quoted[bisect(quoted, (start,)) - 1] if quoted else (0, 0)
    if not opening < start < closing - 1 or text[closing : closing + 1].isalnum():
        return start, end
    is_one_word = _ONE_WORD.fullmatch(text, opening + 1, start)
    return start, closing - 1 if is_one_word else min(end, closing - 1)


def _end_of_command(text: str, start: int) -> int:
    for match in _NEXT_PROGRAM.finditer(text, start):
        if match[1]:
            return match.start()
    return len(text)
