"""/proc/cpuinfo of x86, Arm and POWER machines: whole, or the lines that grep kept of it.

processor   : 0                     processor   : 0             processor   : 0
model name  : AMD EPYC 7R32         CPU part    : 0xd0c         cpu         : POWER9 (raw)
"""

from collections import Counter
from statistics import median
from typing import Any

from cpulab_parsers.text.numbers import DECIMAL, decimal, size_in_bytes, whole
from cpulab_parsers.tools.run import Run, pattern

_FIELD = pattern(
    r"(processor|vendor_id|model name|cpu|cpu MHz|clock|cache size|physical id|core id|siblings"
    r"|cpu cores|flags|CPU implementer|CPU part|revision|timebase)\s++: *+(.++)"
)
_MHZ = pattern(rf"({DECIMAL})(?:MHz)?$")
_FILTER = pattern(r"\|\s*+(?:head|tail|sed|awk)\b|\bhead [^;&|]*cpuinfo|grep -\w*m ?\d")
# Arm's kernel prints only a design's numbers. These are servers' cores, and none of them has SMT.
_ARM_CORES = {
    "0x41": {"0xd08": "Cortex-A72", "0xd0c": "Neoverse-N1", "0xd40": "Neoverse-V1"}
    | {"0xd49": "Neoverse-N2", "0xd4f": "Neoverse-V2", "0xd84": "Neoverse-V3"}
    | {"0xd8e": "Neoverse-N3"},
    "0x46": {"0x001": "A64FX"},
    "0x48": {"0xd01": "Kunpeng-920"},
    "0x70": {"0x662": "FTC662", "0x663": "FTC663"},
    "0xc0": {"0xac3": "Ampere-1", "0xac4": "Ampere-1a"},
}


class Cpuinfo(Run):
    """One machine, in lscpu's terms. Its CPUs are counted only if the listing is whole."""

    TOOL = "cpuinfo"
    OTHER_TABLES = ("lscpu_cpus",)
    START = r"processor\s++: \d++$|model name\s++: \S"
    PROGRAM = r"cpuinfo"

    def begin(self) -> None:
        self.cpus: list[dict[str, str]] = [{}]  # the fields of each
        self.lines = [self.log.line]

    def feed(self, text: str) -> bool:
        if not (field := _FIELD.match(text)):
            return False
        key, value = field.groups()
        cpu = self.cpus[-1]
        if key == "processor" and self.repeats(value):
            return False
        if key in cpu or (key == "processor" and cpu):
            # Where grep has dropped the numbers, only another name shows another machine.
            is_renamed = key == "model name" and value != cpu[key]
            if is_renamed or (key != "processor" and "processor" in cpu):
                return False
            self.cpus.append({})
            self.lines.append(self.log.line)
        if not self.log.cut or value.endswith(("GHz", " Processor")):
            self.cpus[-1][key] = value
        return True

    def close(self) -> None:
        first = self.cpus[0]
        clocks = [_MHZ.match(cpu.get("cpu MHz") or cpu.get("clock", "")) for cpu in self.cpus]
        names = dict.fromkeys(filter(None, map(_model_name, self.cpus)))
        row: dict[str, Any] = {
            "vendor": first.get("vendor_id"),
            "model_name": " + ".join(names) or None,
            "mhz": median([decimal(clock[1]) for clock in clocks if clock] or [0]) or None,
            "hypervisor": "unnamed" if "hypervisor" in first.get("flags", "").split() else None,
        }
        # AMD's "cache size" is that of an L2, as is a small one of Intel's.
        kib = (size_in_bytes(first.get("cache size", "")) or 0) / 1024
        if row["vendor"] == "GenuineIntel" and kib > 2048:
            row["l3_kib"] = kib
        if self._is_whole():
            row |= self._counts()
            for line, cpu in zip(self.lines, self.cpus, strict=True):
                if "core id" in cpu and "physical id" in cpu:
                    ids = {"cpu": "processor", "core": "core id", "socket": "physical id"}
                    self.add_named("lscpu_cpus", line, {k: whole(cpu[ids[k]]) for k in ids})
        self.add_named("cpuinfo", self.first_line, row)

    def _is_whole(self) -> bool:
        """Tell whether every CPU is listed, as it is not after `head` or in an abridged report."""
        first, last = self.cpus[0], self.cpus[-1]
        numbers = [whole(cpu.get("processor")) for cpu in self.cpus]
        if numbers[0] != 0 or None in numbers or not last.keys() >= first.keys():
            return False
        if self.command and _FILTER.search(self.command.text):
            return False
        if "siblings" in first and "physical id" in first:
            of_socket = Counter(cpu.get("physical id") for cpu in self.cpus)
            return set(of_socket.values()) == {whole(first["siblings"])}
        # POWER leaves gaps for the threads that are turned off, and ends with the time base.
        return "timebase" in last or (len(numbers) > 1 and numbers[-1] == len(numbers) - 1)

    def _counts(self) -> dict[str, int]:
        counts = {"logical_cpus": len(self.cpus)}
        if all(map(_arm_core, self.cpus)):
            counts["threads_per_core"] = 1
        if "physical id" in self.cpus[0]:
            counts["sockets"] = len({cpu.get("physical id") for cpu in self.cpus})
            if cores := whole(self.cpus[0].get("cpu cores")):
                # Rounded up: on a hybrid CPU, only some cores have a second thread.
                counts["threads_per_core"] = -(-len(self.cpus) // (counts["sockets"] * cores))
                counts["cores_per_socket"] = cores
        return counts


def _arm_core(cpu: dict[str, str]) -> str | None:
    return _ARM_CORES.get(cpu.get("CPU implementer", ""), {}).get(cpu.get("CPU part", ""))


def _model_name(cpu: dict[str, str]) -> str | None:
    if "CPU part" in cpu:  # a "model name" there is that of the architecture
        numbers = f"implementer {cpu.get('CPU implementer', '?')}, part {cpu['CPU part']}"
        return _arm_core(cpu) or f"Arm ({numbers})"
    return cpu.get("model name") or cpu.get("cpu")
