"""The shell script that benchmarks a machine, joined from the files beside this one."""

import re
import shlex
from collections.abc import Iterable
from importlib.resources import files

__all__ = ["script"]

_INCLUDE = re.compile(r'^\. "\$\(dirname "\$0"\)/(\w+\.sh)"$', re.MULTILINE)
_READ_PROBE = """probe_source() { cat "$(dirname "$0")/probe.c"; }"""


def script(*, quick: bool = False, workloads: Iterable[str] = (), only: Iterable[str] = ()) -> str:
    """One self-contained POSIX shell script, which `sh` can read from standard input.

    The arguments are the options of `cpulab collect`. Without any, the script takes its own.
    """
    options = ["--quick"] * quick
    for option, values in (("--workload", workloads), ("--only", only)):
        options += [word for value in dict.fromkeys(values) for word in (option, value)]
    text = _source("collect.sh")
    if options:
        text = text.replace('\nmain "$@" ', f"\nmain {shlex.join(options)} ")
    probe = f"probe_source() {{\n    cat <<'END_OF_PROBE'\n{_source('probe.c')}END_OF_PROBE\n}}"
    return _INCLUDE.sub(lambda include: _source(include[1]), text).replace(_READ_PROBE, probe)


def _source(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
