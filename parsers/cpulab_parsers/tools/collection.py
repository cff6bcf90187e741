"""What `cpulab collect` says of its own servers, and of what else used the machine.

# cpulab collect: server MariaDB 10.11.6 runs as process 4242 on CPUs 0-15
# cpulab collect: sharing of 16 CPUs: load beforehand 0.08, other programs 0.3%, stolen 0.0%
"""

from typing import ClassVar

from cpulab_parsers.shell.session import Shell
from cpulab_parsers.text.numbers import DECIMAL, WHOLE, decimal
from cpulab_parsers.tools.run import INTEGER, REAL, TEXT, Run, pattern

_SERVER = pattern(
    rf"# cpulab collect: server (\w+) ([\d.]*) runs as process ({WHOLE}) on CPUs ([\d,-]+)$"
)
_SHARING = pattern(
    rf"# cpulab collect: sharing of ({WHOLE}) CPUs: load beforehand (?:({DECIMAL})|unknown)"
    rf"(?:, other programs ({DECIMAL})%, stolen ({DECIMAL})%)?$"
)


class _Remark(Run):
    """One line of the script's own, which the command above it did not print."""

    PROGRAM = "(?!)"

    def begin(self) -> None:
        self.command = self.command_line = None
        self.launch = Shell().launch(type(self))  # as if no command had been seen
        self.bind(self.launch.request.binding)
        self.is_read = False

    def feed(self, text: str) -> bool:
        if self.is_read:
            return False
        self.is_read = True
        return self.read(text)

    def read(self, text: str) -> bool:
        raise NotImplementedError


class CollectionServer(_Remark):
    TOOL = "collection_servers"
    TABLES: ClassVar = {
        TOOL: {"product": TEXT, "version": TEXT, "process": INTEGER, "server_cpus": TEXT}
    }
    START = r"# cpulab collect: server "

    def read(self, text: str) -> bool:
        server = _SERVER.match(text)
        if server and self.intact(text):
            product, version, process, cpus = server.groups()
            self.add(self.TOOL, self.log.line, product, version or None, int(process), cpus)
        return bool(server)


class CollectionSharing(_Remark):
    TOOL = "collection_sharing"
    TABLES: ClassVar = {
        TOOL: {"cpu_count": INTEGER, "load": REAL, "others_pct": REAL, "stolen_pct": REAL}
    }
    START = r"# cpulab collect: sharing of "

    def read(self, text: str) -> bool:
        sharing = _SHARING.match(text)
        if sharing and self.intact(text, text.endswith("%")):
            count, *figures = sharing.groups()
            figures = [figure and decimal(figure) for figure in figures]
            self.add(self.TOOL, self.log.line, int(count), *figures)
        return bool(sharing)
