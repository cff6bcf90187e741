"""Hide the passwords in command lines and in whatever quotes them."""

import re

from cpulab.parsers.text.patterns import compiled

MASK = "***"

_VALUE = r"""((?:'[^']*+'|"[^"]*+"|\\.|[^\s;|&'"])++|['"]\S*+)"""
_NAME = r"(?:password|passwd|pass|pwd|pw|secret|token|api[-_]?key|secret[-_]?(?:access[-_])?key)"
_ASKS = (
    r"(?:sudo(?:\s++[^\s;|]++){0,4}?\s++(?-i:-[a-zA-Z]{0,3}S)|[^;|]{0,200}?--(?:password-)?stdin)"
)
# In each pattern, the one group is the secret.
_ANYWHERE = [
    compiled(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_NAME}(?<!bypass)\d?=" + _VALUE,  # --mysql-password=, PGPASSWORD=, ?password=
        rf"(?<!\S)--?(?:[a-z]{{1,20}}[-_]){{0,3}}{_NAME}\s++(?!--)" + _VALUE,
        # A space after the sign is a slip, unless the password is empty and more arguments follow.
        rf"-{_NAME}=\s++(?!-|(?:run|prepare|cleanup)\b|oltp|\S{{1,200}}\.lua)" + _VALUE,
        rf"\b(?:echo|printf)\s++(?:(?:-[ne]++|['\"]?%s\S*+)\s++)?{_VALUE}\s*+\|\s*+{_ASKS}",
        r"sudo\s[^<;|]{0,300}+<<<\s*+" + _VALUE,
        r"://[^\s:/@]{0,200}+:(\S{1,300})@",
        r"(?<![\w.-])[\w.-]{1,64}+:(\S{1,300})@(?:tcp|unix)\(",  # Go's connection strings
        r"identified\s++(?:with \w++ )?by\s++" + _VALUE,
        r"(?:password|\[pass\]):[ \t]*+(?!YES\)|NO\))" + _VALUE,
        r"option p with value " + _VALUE,
        r"tpcc_(?:load|start)(?:\s++[^-\s]\S*+){3}\s++" + _VALUE,  # server, database, user
    )
]
# Short options are passwords only for some programs: perf's -p is a process.
_SHORT_OPTIONS = [
    (compiled(program, re.IGNORECASE), compiled(option + _VALUE))
    for program, option in (
        (
            r"sql|maria|obclient|sysbench|mydumper|myloader|pt-|(?<!\S)-u",
            r"(?<!\S)-p(?![\s=]|\d++(?!\S))",
        ),
        (r"mysql|maria|obclient", r"(?<!\S)-p(?=\S)"),
        (r"tpcc|sshpass|mongo|mydumper|myloader| login ", r"(?<!\S)-p\s*+"),
        (r"redis-|valkey-|memtier", r"(?<!\S)-a\s++"),
        (r"sqlcmd|ipmitool", r"(?<!\S)-P\s*+"),
        (r"gsql|gs_(?:dump|restore)", r"(?<!\S)-W\s*+(?!-)"),
        (r"sqlplus|sqlldr|\b(?:expdp|impdp|rman)\b", r"[\s=]['\"]?\w{1,64}+/(?!\S{0,200}\.sql)"),
        (r"curl", r"(?<!\S)(?:-u|--user)[\s=]*+[^\s:]{0,200}+:"),
    )
]
_NEXT_PROGRAM = compiled(r"""'[^']*+'|"[^"]*+"|\\.|([;|&]|\bperf stat\b|\btaskset\b)""")
_HINT = compiled(
    r"pass|pw|secret|token|key|@|identified|option p|tpcc|sudo|sql|gs_|pdp|rman|-[pau]",
    re.IGNORECASE,
)


def mask(text: str, known: tuple[str, ...] = ()) -> str:
    """Replace each password in the text, and any of those already `known`."""
    for secret in known:
        text = text.replace(secret, MASK)
    pieces, position = [], 0
    for start, end in _secret_spans(text):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def secrets_in(command: str) -> tuple[str, ...]:
    """Return the quoted passwords, which perf echoes without the quotes that delimit them."""
    found = (command[start:end] for start, end in _secret_spans(command))
    quoted = (re.sub(r"""['"\\]""", "", secret) for secret in found)
    return tuple(secret for secret in quoted if re.search(r"[\s;|&]", secret.strip()))[:10]


def _secret_spans(text: str) -> list[tuple[int, int]]:
    if not _HINT.search(text):
        return []
    spans = [match.span(1) for pattern in _ANYWHERE for match in pattern.finditer(text)]
    for program, option in _SHORT_OPTIONS:
        position = 0
        while named := program.search(text, position):
            position = _end_of_command(text, named.end())
            spans += [match.span(1) for match in option.finditer(text, named.end(), position)]
    return sorted(spans)


def _end_of_command(text: str, start: int) -> int:
    for match in _NEXT_PROGRAM.finditer(text, start):
        if match[1]:
            return match.start()
    return len(text)
