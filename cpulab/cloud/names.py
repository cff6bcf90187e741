"""What a CPU's name, as lscpu prints it or as people type it, says about it."""

import re
from functools import cache
from typing import NamedTuple

from cpulab.cloud.public import servers

# Words of a model name that do not tell one CPU from another.
_FILLER = re.compile(
    r"\((r|tm)\)|[®™]|@.*|\b(\d+-core|0|cpu|processor|platinum|gold|silver|bronze"
    r"|intel|amd|aws|alibaba|google|azure|microsoft)\b"
)
# Families that no public server has, even when their name also holds "Arm", "Zen" or a cloud's.
_OTHER_FAMILIES = re.compile(
    r"kunpeng|hisilicon|taishan|hygon|dhyana|phytium|\bft-?2[05]00|loongson|zhaoxin|sunway"
    r"|\bpower ?(8|9|1\d)\b|鲲鹏|海光|飞腾|龙芯|兆芯|申威",
    re.IGNORECASE,
)
_PUBLIC_FAMILIES = re.compile(
    r"xeon|epyc|graviton|altra|axion|cobalt|yitian|neoverse", re.IGNORECASE
)


class Identity(NamedTuple):
    """In the public table's spelling. `foreign` is the name of a CPU from another family."""

    cpu_maker: str | None
    microarchitecture: str | None
    foreign: str | None = None


def public_cpu(name: object) -> str | None:
    """The `cpu_name` of the public servers that have this CPU, if any do."""
    return _cpus().get(_key(name)) if isinstance(name, str) else None


def names_a_cpu(label: str) -> bool:
    """Whether a machine's label, such as "Vendor B (Kunpeng 920)", holds a CPU's family."""
    return bool(_OTHER_FAMILIES.search(label) or _PUBLIC_FAMILIES.search(label))


def has_model(name: str) -> bool:
    """False for a name that hides the model, such as "Neoverse-N1" or "Intel Xeon Processor"."""
    return bool(re.search(r"\d{3}|\d[A-Z]\d\d", name, re.IGNORECASE))  # 8163, or 7H12


@cache
def identify(name: str, maker: str, design: str, vendor: str) -> Identity:
    """From a row's `cpu_name`, `cpu_maker`, `microarchitecture` and `vendor`; "" if not given."""
    for text in (name, maker, design, vendor):
        if _OTHER_FAMILIES.search(text):
            return Identity(None, None, text)
    if cpu := public_cpu(name):
        return _by_name()[_key(cpu)]
    if not maker and re.search("intel|amd|arm|ampere", vendor, re.IGNORECASE):
        maker = vendor  # a vendor may also be a cloud or a server's maker, which says nothing
    stated = _maker_in(maker) or ("Arm" if maker.casefold().startswith(("arm", "aarch")) else None)
    # On Arm, lscpu gives the microarchitecture as the model name.
    known = _by_name().get(_key(design or name), Identity(None, design or None))
    if re.search(r"[^\W\d]{4}|[^\x00-\x7f]{2}", name) and not _maker_in(name):
        return Identity(stated, None, name)
    if maker and not stated:
        return Identity(None, None, maker)
    return Identity(stated or _maker_in(name) or known.cpu_maker, known.microarchitecture)


def _maker_in(text: str) -> str | None:
    """The maker of the public CPUs that share a word with this text, such as Xeon or Graviton."""
    words = re.findall(r"[a-z]+", re.sub("genuine|authentic", "", text.casefold()))
    return next((maker for word, maker in _family_words().items() if word in words), None)


@cache
def _family_words() -> dict[str, str]:
    # Arm last: its names hold the clouds', as does "AWS m7i (Xeon)".
    named = servers().drop_duplicates("cpu_name")
    named = named.sort_values("cpu_maker", key=lambda makers: makers == "Arm", kind="stable")
    return {
        word: cpu.cpu_maker
        for cpu in named.itertuples()
        for word in re.findall(r"[a-z]{3,}", f"{cpu.cpu_name} {cpu.microarchitecture}".casefold())
        if word not in ("unnamed", "ghz", "client")
    }


@cache
def _cpus() -> dict[str, str]:
    return {_key(name): name for name in servers()["cpu_name"].unique()}


@cache
def _by_name() -> dict[str, Identity]:
    """By the key of a public CPU, and by that of a public microarchitecture."""
    found = {
        _key(name): Identity(cpu.cpu_maker, cpu.microarchitecture)
        for cpu in servers().drop_duplicates("cpu_name").itertuples()
        for name in (cpu.cpu_name, cpu.microarchitecture)
    }
    return found | {"zen1": found["zen"]}


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", _FILLER.sub(" ", name.casefold()))
