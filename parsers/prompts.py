"""Tell a command line from prose, comments and programs' output."""

import re

_WRAPPERS = r"sudo|time|timeout|nohup|nice|env|stdbuf|chrt|setarch|exec|ssh|docker"
_BENCHMARKS = (
    r"numactl|taskset|sysbench|lscpu|dmidecode|lat_mem_rd|par_mem|lat_ops|bw_mem|lat_mmap"
    r"|bw_mmap_rd|bw_file_rd|stream[\w.-]{0,30}|cpulab-probe|tpcc_start|tpcc_load"
)
_EVERYDAY = (
    r"cat|echo|grep|egrep|ls|cd|export|make|gcc|clang|sh|bash|perl|python\d?|awk|sed|head|tail"
    r"|sleep|kill|uname|systemctl|exit|git|perf|openssl|mysql"
)
_PROMPT = re.compile(
    r"""
    (?:\([^()]{1,60}\)[ ]?)?                    # a virtual environment
    (?: (?P<sure>
            \[[^\[\]]{1,200}\][ ]?[$#%]         # [root@host dir]#
          | (?:[a-z]{1,9}:)?[\w.-]{1,64}@[\w.-]{1,64}(?:[: ][^$#%>❯]{0,200}?)?(?:[$#%>❯]|\](?=[$#]).)
          | [\w.-]{0,64}:?[~/][^\s$#]{0,200}[ ]?[$#](?=[ ]|$)   # host:~ #
          | [\w.-]{1,64}:\S{1,100}[ ][\w.-]{1,32}\$(?=[ ]|$)    # host:dir user$
          | (?:ba|z|k)?sh-[\d.]{1,9}[$#]
          | (?:└─|╰─)[$#>]?
          | \$(?=[ A-Za-z./]|$) | [❯λ]
          | ➜[ ]+\S+(?:[ ]git:\(\S+\))?(?:[ ]✗)?
        )
      | (?P<trace>\+{1,4}[ ])
      | (?P<unsure>(?:[A-Za-z][\w.-]{0,63}:?[ ]?)?[#%$])        # may as well be a comment
    )[ \t]*+
    """,
    re.VERBOSE,
)
_PATH = r"(?:[\w.~$-]{0,99}+/){0,30}"
_ASSIGNMENTS = r"(?:[A-Za-z_]\w{0,63}+=\S*+\s++)*+"
_LOOP = r"for (?:\w++ in\b|\(\()|for\(\(|while (?:true|:|\[)"
_ARGUMENT = (
    r"\s++(?:-|[\d$\"'|>]|0x|\S{1,200}\.lua|(?:cpu|memory|fileio|threads|mutex|oltp\w*+) (?:-|run))"
)
_BARE = re.compile(
    rf"(?P<lead>[A-Za-z][\w ]{{0,30}}(?:[:：]\s*+|=(?=perf|numactl|taskset|sysbench)))??`?"
    rf"(?P<command>{_ASSIGNMENTS}(?:{_LOOP}"
    rf"|(?:{_PATH}(?:{_WRAPPERS})\s++(?:\S++\s++){{0,8}}?)?{_PATH}"
    rf"(?:(?:{_BENCHMARKS})(?:{_ARGUMENT}|\s*+:?$)|perf stat\s++(?!\.\.\.|[a-z]++ [a-z]++ [a-z]++ )|openssl speed\b)"
    r"|(?(lead)(?!)|(?:(?:sudo|time) )?\.\.?/[\w./+-]++(?:\s|$))))"
)
_FAMILIAR = re.compile(rf"{_ASSIGNMENTS}(?:[.~]{{0,2}}/|(?:{_WRAPPERS}|{_EVERYDAY})(?:\s|$))")
_UNFAMILIAR = re.compile(r"[a-z][\w./+-]*+(?:$|(?:\s++\S++){0,2}?\s++(?:--?\w|[|<>]|\.?/))")
_FILTER = re.compile(r"(?:tee|grep|egrep|tail|head|awk|sed|cut|ts)\b")


def command_in(text: str) -> str | None:
    """Return the command on a line ("" for a prompt alone), or None if it is no command line."""
    prompt = _PROMPT.match(text)
    if not prompt:
        return _bare_command(text)
    rest = text[prompt.end() :]
    if prompt["sure"]:
        return rest
    if prompt["trace"] and _FILTER.match(rest):
        return None  # traced before the output of the benchmark that it filters
    if command := _bare_command(rest):
        return command
    return rest if _FAMILIAR.match(rest) or _UNFAMILIAR.match(rest) else None


def _bare_command(text: str) -> str | None:
    match = _BARE.match(text)
    if not match:
        return None
    command = text[match.start("command") :].rstrip(" :")
    return command.removesuffix("`") if command.count("`") % 2 else command
