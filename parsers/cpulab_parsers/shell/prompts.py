"""Tell a command line from prose, comments and programs' output."""

import re

from cpulab_parsers.text.cache import cached_by_line
from cpulab_parsers.text.patterns import compiled

_WRAPPERS = (
    r"sudo|time|timeout|nohup|nice|env|stdbuf|chrt|setarch|exec|ssh|docker|podman|watch"
    r"|mpirun|mpiexec|srun|likwid-pin|hwloc-bind|cgexec|systemd-run"
)
BENCHMARKS = (
    r"numactl|taskset|sysbench|lscpu|dmidecode|lat_mem_rd|par_mem|lat_ops|bw_mem|lat_mmap"
    r"|bw_mmap_rd|bw_file_rd|stream(?:[_.-][\w.-]{1,30})?|cpulab-probe|tpcc_start|tpcc_load"
)
_EVERYDAY = (
    r"cat|echo|grep|egrep|ls|cd|export|unset|make|gcc|clang|sh|bash|perl|python\d?|awk|sed|head|tail"
    r"|seq|sleep|kill|uname|systemctl|exit|git|perf|openssl|mysql"
)
_PROMPT = compiled(
    r"""
    (?:\([^()]{1,60}\)[ ]?|[^\x00-\x7f]{1,2}[ ]?(?=\[))?          # (venv), or a container's badge
    (?: (?P<sure>
            \[[^\[\]]{1,200}\][ ]?[$#%]                           # [root@host dir]#
          | (?:[a-z]{1,9}:)?[\w.-]{1,64}+@[\w.-]{1,64}+           # user@host:~$
            (?:[: ][^$#%>❯]{0,200}+)?[$#%>❯]
          | [\w.-]{0,64}+:?[~/][^\s$#>]{0,200}+[ ]?[$#>](?=[ ]|$) # host:~ #
          | [\w.-]{1,64}+:\S{1,100}+[ ][\w.-]{1,32}+\$(?=[ ]|$)   # host:dir user$
          | (?:ba|z|k)?sh-[\d.]{1,9}[$#]
          | \#\#\[(?:group\]Run[ ]|command\])                       # GitHub Actions, Azure
          | [└╰]─[$#>]? | \$(?=[ \tA-Za-z./]|$) | [❯λ]
          | ➜[ ]++\S++(?:[ ]git:\(\S+\))?(?:[ ]✗)?
        )
      | (?P<trace>\+{1,4}[ ])                                     # set -x
      | (?:[A-Za-z][\w.-]{0,63}+:?[ ]?)?[#%$]                     # may as well be a comment
    )\s*+
    """,
    re.VERBOSE,
)
_PATH = r"(?:[\w.~${}-]{0,99}+/){0,30}+"
_ASSIGNMENTS = r"(?:[A-Za-z_]\w{0,63}+=\S*+\s++){0,20}+"
_LOOP = r"(?:time\s++)?(?:for\s++\w++\s++in\b|for\s*+\(\(|while\s++(?:true|read\s++\S++\s*+;|:|\[))"
_SYSBENCH_TEST = r"(?:cpu|memory|fileio|threads|mutex|oltp\w*+)\s++(?:-|run|prepare|cleanup)"
_ARGUMENT = rf"\s++(?:-|[\d$\"'|>\\]|[\w./-]{{1,200}}\.lua|{_SYSBENCH_TEST}|stream\b|lat_mem_rd\b)"
_PERF = r"perf\s++stat\s++(?!\.\.\.|[a-z]++ [a-z]++ [a-z]++ )"
_VERSION = r"(?:sysbench|numactl)\s++\d++\.\d"  # what --version prints
# A command that needs no prompt before it to be known.
_EVIDENT = compiled(
    rf"(?!{_VERSION}){_ASSIGNMENTS}"
    rf"(?:{_LOOP}|export\s++\w++=|(?:{_PATH}(?:{_WRAPPERS})\s++(?:\S++\s++){{0,8}}?)?"
    rf"(?:{_PATH}(?:(?:{BENCHMARKS})(?:{_ARGUMENT}|\s*+:?$)|{_PERF}|openssl\s++speed\b"
    r"|7z[arz]?\s++b(?:\s++[-\d]|$))"
    r"|\.\.?/[\w./+-]++(?:\s|$)))"
)
_LEAD = compiled(
    r"""
      (?![A-Za-z ]{1,4}:\\)[^\W\d][\w ]{0,30}+(?:[:：]\s*+|=)`?  # Command:, CMD=, but not C:\dir
    | (?:[-*•]|\d{1,2}[.)、])[ ]++`? | `                        # Markdown's marks
    | (?P<prompt>
          .{1,100}?[$#%>»❯]\s                                  # of any style
        | [\w.-]{1,64}+@[\w.-]{1,64}+\W{1,9}?[~/]\S*+\W{1,9}?(?=[\w.])  # Powerline's
      )
    """,
    re.VERBOSE,
)
_FAMILIAR = compiled(rf"{_ASSIGNMENTS}(?:[.~]{{0,2}}/|(?:{_WRAPPERS}|{_EVERYDAY})(?:\s|$))")
_UNFAMILIAR = compiled(r"[a-z][\w./+-]*+(?:$|(?:\s++\S++){0,2}?\s++(?:--?\w|[|<>]|\.?/))")
_LONE_WORD = compiled(r"#\s*+([a-z]++\.?)")
_FILTER = compiled(r"(?:tee|grep|egrep|tail|head|awk|sed|cut|ts)\b")


@cached_by_line
def command_in(text: str) -> str | None:
    """Return the command on a line ("" for a prompt alone), or None if it is no command line."""
    prompt = _PROMPT.match(text)
    if not prompt:
        return _evident(text) or _after_lead(text)
    rest = text[prompt.end() :]
    if prompt["sure"]:
        return rest.removeprefix("$ ").removeprefix("# ")
    if prompt[0].endswith(" $") and (_EVIDENT.match(text) or _FAMILIAR.match(text)):
        return text  # `echo $i` has a variable, and no prompt
    if prompt["trace"] and _FILTER.match(rest):
        return None  # traced before the output of the benchmark that it filters
    return _evident(rest) or (rest if _FAMILIAR.match(rest) or _UNFAMILIAR.match(rest) else None)


def tool_commands(programs: str) -> re.Pattern[str]:
    """Match a line that, with no prompt, runs one of these programs with an option."""
    wrappers = rf"(?:{_PATH}(?:{_WRAPPERS})\s++(?:\S++\s++){{0,8}}?)?"
    subcommands = r"(?:\s++[a-z]{1,12}+){0,2}"
    return compiled(rf"{_ASSIGNMENTS}{wrappers}{_PATH}(?:{programs}){subcommands}\s++--?[A-Za-z]")


def may_be_heading(text: str) -> bool:
    """Return whether a line, as `# output`, may be a comment or a command at root's prompt."""
    word = _LONE_WORD.fullmatch(text)
    return word is not None and not _EVIDENT.match(word[1]) and not _FAMILIAR.match(word[1])


def _evident(text: str) -> str | None:
    return text.rstrip(" :") if _EVIDENT.match(text) else None


def _after_lead(text: str) -> str | None:
    lead = _LEAD.match(text)
    if not lead:
        return None
    rest = text[lead.end() :].lstrip()
    if lead[0].endswith("`"):
        rest = rest.partition("`")[0]
    # "Output: ./results" and "Benchmark: sysbench" name things; they do not run them.
    named_only = not lead["prompt"] and " " not in rest
    return None if named_only else _evident(rest)
