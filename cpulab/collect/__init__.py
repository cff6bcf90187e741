"""The shell script that benchmarks a machine, joined from the files beside this one."""

from importlib.resources import files

__all__ = ["script"]

_INCLUDES = """\
# `cpulab collect --print` replaces the next statements with the files that they name.
. "$(dirname "$0")/machine.sh"
. "$(dirname "$0")/choose.sh"
probe_source() { cat "$(dirname "$0")/probe.c"; }
"""


def script(*, quick: bool = False) -> str:
    """One self-contained POSIX shell script, which `sh` can read from standard input."""
    opening, body = _source("collect.sh").split(_INCLUDES)
    if quick:
        body = body.replace('\nmain "$@" ', "\nmain --quick ")
    probe = f"probe_source() {{\n    cat <<'END_OF_PROBE'\n{_source('probe.c')}END_OF_PROBE\n}}\n"
    return opening + "\n".join([_source("machine.sh"), _source("choose.sh"), probe]) + body


def _source(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
