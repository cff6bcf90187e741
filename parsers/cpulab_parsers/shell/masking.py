"""Hide passwords, tokens and keys in command lines and in whatever quotes them."""

import re
from bisect import bisect

from cpulab_parsers.text.patterns import compiled
from cpulab_parsers.text.remembering import remembered

MASK = "***"
_Span = tuple[int, int]

_VALUE = r"""((?:\{[^{}\s]*+\}|'[^']*+'|"[^"]*+"|\\.|[^\s;|&'"])++|['"]\S*+)"""
_NAME = (
    r"(?:password|passwd|passphrase|pass|pwd|pw|secret|token|credentials?|bearer|authenticate"
    r"|requirepass|masterauth|jwt|cookie|signature|session[-_]?id"
    r"|(?:api|access|account|auth|private|secret|license|master|encryption|app)[-_]?key)"
)
# Where the name alone leaves a doubt, these values are settings: TOKEN_COUNT=512.
_NO_SETTING = r"(?!(?:\d{1,9}|on|off|true|false|yes|no|none)(?![\w-]))"
# An encoder's `-pass 1`, a model's `--max_token=512`
_NO_COUNT = r"(?!(?:(?<=-pass.)\d|(?<=token.)\d{1,5})(?![\w-]))"
_IN_URL = r"([^\s&#'\"]++)"
_ASKS = (
    r"(?:sudo(?:\s++[^\s;|]++){0,4}?\s++(?-i:-[a-zA-Z]{0,3}S)|[^;|]{0,200}?--(?:password-)?stdin)"
)
# In each pattern, the one group is the secret.
_ANYWHERE = [
    compiled(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_NAME}(?<!bypass)\d?(?:=|%3D){_NO_COUNT}" + _VALUE,  # --mysql-password=, PGPASSWORD=
        rf"(?<!\S)--?(?:[a-z]{{1,20}}[-_]){{0,3}}{_NAME}\s++(?!--){_NO_COUNT}" + _VALUE,
        rf"\b(?:setenv|set\s++-\w++|diset\s++\w++)\s++\w{{0,40}}{_NAME}\s++" + _VALUE,
        r"(?<![\w-])(?:--)?key[= ](?=\S{16})" + _VALUE,  # a short one is a field or a size
        r"--auth\s++[^\s:]++:" + _VALUE,
        # A space after the sign is a slip, unless the password is empty and more arguments follow.
        rf"-{_NAME}=\s++(?!-|(?:run|prepare|cleanup)\b|oltp|\S{{1,200}}\.lua)" + _VALUE,
        rf"\b(?:echo|printf)\s++(?:(?:-[ne]++|['\"]?%s\S*+)\s++)?{_VALUE}\s*+\|\s*+{_ASKS}",
        r"sudo\s[^<;|]{0,300}+<<<\s*+" + _VALUE,
        rf"(?<![a-z]){_NAME}[-_.](?!file|path|dir)[\w.-]{{1,40}}+={_NO_SETTING}" + _VALUE,
        rf"(?-i:(?:_|\b)(?:KEY|AUTH)|_PAT|--auth)={_NO_SETTING}" + _VALUE,
        rf"(?<![a-z]){_NAME}(?:\s++=|\\?['\"]\s*+(?::|=>?))\s*+" + _VALUE,  # conninfo and JSON
        rf"(?<![\w-])password=\s++(?!-|\w++=){_VALUE}",
        r"(?:password(?=\s++')|secret_access_key|-pass(?:in|out)|--cookie)\s++" + _VALUE,
        # Headers. perf prints them without their quotes.
        r"authorization\s*+[:=]\s*+(?:(?:bearer|basic|token|digest|negotiate|apikey|oauth)\s++)?"
        + _VALUE,
        rf"(?<![\w-])(?:[a-z]++[-_]){{0,4}}(?:{_NAME}|(?<=-)(?:key|auth))"
        r"(?<!pass)(?<!(?<!-)signature):[ \t]*+"
        r"(?!YES\)|NO\))" + _VALUE,
        r"cookie:\s*+((?:[^\s;'\"]++;\s*+(?=[^\s=]++=))*+[^\s;'\"]++)",
        r"\bbearer\s++" + _VALUE,
        # URLs and connection strings
        r"://[^\s:/]{0,200}+:(?!\d++[/?,])([^\s'\"]{1,300})@",
        r"(?:https?|wss?|rediss?|nats)://([^\s:/@'\"]{1,300}+)@(?![^\s/@]*+@)",
        r"(?<![^\s='\"])[\w.-]{1,64}+:(?!//)([^\s'\"]{1,300})@(?!sha256)[\w(\[/]",
        rf"[?&][\w-]{{0,20}}(?:key|sig|signature|auth|jwt|session(?:id)?)={_NO_SETTING}{_IN_URL}",
        r"(?<![^\s=:'\"])\w{1,64}+/([^\s/@'\"]{1,300}+)@(?!sha256|v?\d++(?:\.\d++){0,2}(?!\S))\w",
        r"hooks\.slack\.com/services/" + _IN_URL,
        r"\b((?-i:(?:gh[pousr]_|github_pat_|glpat-|xox[abp]-|sk-|hf_|AKIA|eyJ)[\w.-]{16,}+))",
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
        (r"tpcc|go-tpc|sshpass|mongo|cqlsh|mydumper|myloader| login ", r"(?<!\S)-p\s*+"),
        (r"redis-|valkey-|memtier", r"(?<!\S)-a\s++"),
        (r"\b7z[ar]?\s|\brar\s", r"(?<!\S)-p(?=\S)"),
        (r"openssl enc", r"(?<!\S)-[kK]\s++"),
        (r"\bab\s", r"(?<!\S)-C\s*+"),
        (r"sqlcmd|ipmitool|\b(?:un)?zip\s", r"(?<!\S)-P\s*+"),
        (r"gsql|gs_(?:dump|restore)", r"(?<!\S)-W\s*+(?!-)"),
        (r"sqlplus|sqlldr|\b(?:expdp|impdp|rman)\b", r"[\s=]['\"]?\w{1,64}+/(?!\S{0,200}\.sql)"),
        (
            r"curl|\b(?:ab|hey|https?|oha)\s",
            r"(?<!\S)(?:-[a-z]{0,3}[uUaAP]|--(?:proxy-)?user|--auth)[\s=]*+[^\s:]{0,200}+:(?!//)",
        ),
        (r"curl", r"(?<!\S)-b\s++"),
        (r"smbclient", r"(?<!\S)-U\s*+[^\s%]{1,200}+%"),
    )
]
_NEXT_PROGRAM = compiled(r"""'[^']*+'|"[^"]*+"|\\.|([;|&]|\bperf stat\b|\btaskset\b)""")
_HINT = compiled(
    r"pass|pw|secret|token|key|@|identified|option p|tpcc|sudo|sql|gs_|pdp|rman|-[pau]|auth|cookie"
    r"|jwt|signature|session|openssl enc|-C\b|bearer|credential|://|curl|_PAT|gh._|glpat|xox|sk-|hf_|AKIA|eyJ",
    re.IGNORECASE,
)
_QUOTED = compiled(r"""'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.""")
_ASSIGNED = compiled(r"(?<![^\s;(])([A-Za-z_]\w*+)=" + _VALUE)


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


@remembered
def secret_variables(command: str) -> dict[str, str]:
    """Return the secrets that a command puts in variables, as perf would print them."""
    assigned = (match for match in _ASSIGNED.finditer(command) if mask(match[0]) != match[0])
    return {match[1]: value for match in assigned if len(value := match[2].strip("'\"")) > 3}


def _secret_spans(text: str) -> list[_Span]:
    if not _HINT.search(text):
        return []
    searches = [(pattern, 0, len(text)) for pattern in _ANYWHERE]
    for program, option in _SHORT_OPTIONS:
        position = 0
        while named := program.search(text, position):
            position = _end_of_command(text, named.end())
            searches.append((option, named.end(), position))
    quoted = [match.span() for match in _QUOTED.finditer(text)]
    spans = []
    for pattern, position, end in searches:
        while match := pattern.search(text, position, end):
            spans.append(_within_quotes(text, *match.span(1), quoted))
            position = spans[-1][1]
    return sorted(spans)


def _within_quotes(text: str, start: int, end: int, quoted: list[_Span]) -> _Span:
    """End a secret with the quotes that it stands in, so that the command can still be parsed."""
    opening, closing = quoted[bisect(quoted, (start,)) - 1] if quoted else (0, 0)
    if not opening < start < closing - 1 or text[closing : closing + 1].isalnum():
        return start, end
    is_one_option = text[opening + 1] == "-" and " " not in text[opening:start]
    return start, closing - 1 if is_one_option else min(end, closing - 1)


def _end_of_command(text: str, start: int) -> int:
    for match in _NEXT_PROGRAM.finditer(text, start):
        if match[1]:
            return match.start()
    return len(text)
