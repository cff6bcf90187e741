"""What `cpulab collect` says of its own servers, and of what else used the machine.

# cpulab collect: server MariaDB 10.11.6 runs as process 4242 on CPUs 0-15
# cpulab collect: sharing of 16 CPUs: load beforehand 0.08, other programs 0.3%, stolen 0.0%
"""

from cpulab_parsers.shell.session import Shell
from cpulab_parsers.tools.summary import Summary


class _Remark(Summary):
    """One line of the script's own, which the command above it did not print."""

    def begin(self) -> None:
        super().begin()
        self.command = self.command_line = None
        self.launch = Shell().launch(type(self))  # as if no command had been seen
        self.bind(self.launch.request.binding)


class CollectionServer(_Remark):
    TOOL = "collection_servers"
    START = r"# cpulab collect: server "
    LINES = (
        rf"{START}(?P<product>\w++) (?P<version>[\d.]++)? runs as process <process>"
        r" on CPUs (?P<server_cpus>[\d,-]++)$",
    )
    RESULTS = ("process",)


class CollectionSharing(_Remark):
    TOOL = "collection_sharing"
    START = r"# cpulab collect: sharing of "
    LINES = (
        f"{START}<cpu_count> CPUs: load beforehand (?:<load>|unknown)"
        "(?:, other programs <others_pct>%, stolen <stolen_pct>%)?$",
    )
    RESULTS = ("cpu_count",)
