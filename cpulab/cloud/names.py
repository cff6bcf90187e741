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
_PUBLIC_FAMILIES = re.compile(r"xeon|epyc|graviton|altra|axion|cobalt|yitian|neoverse", re.I)
_MAKERS = {
    "Intel": r"intel|xeon|(sky|ice|cascade|cooper|rocket) ?lake|rapids|bridge|haswell|broadwell",
    "AMD": r"amd|epyc|zen",
    "Arm": r"arm|armv|aarch|ampere|altra|axion|cobalt|cortex|graviton|neoverse|yitian",
}


class Identity(NamedTuple):
    """In the public table's spelling. `foreign` is the name of a CPU from another family."""

    cpu_maker: str | None = None
    microarchitecture: str | None = None
    foreign: str | None = None
    public_cpu: str | None = None


def public_cpu(name: object) -> str | None:
    """The `cpu_name` of the public servers that have this CPU, if any do."""
    return _identities().get(_key(str(name)), Identity()).public_cpu


def model_key(name: object) -> str | None:
    """A text that is equal for all spellings of one CPU. None if the name hides the model."""
    has_model = re.search(r"(?i)\d{3}|\d[a-z]\d\d", str(name))  # as in 8163, or 7H12
    return _key(str(name)) if has_model or public_cpu(name) else None


def names_a_cpu(label: str) -> bool:
    """Whether a machine's label, such as "Vendor B (Kunpeng 920)", holds a CPU's family."""
    return bool(_OTHER_FAMILIES.search(label) or _PUBLIC_FAMILIES.search(label))


@cache
def identify(name: str, maker: str, design: str, vendor: str) -> Identity:
    """What is known from a row's `cpu_name`, `cpu_maker`, `microarchitecture` and `vendor`."""
    for text in (name, maker, design, vendor):
        if _OTHER_FAMILIES.search(text):
            return Identity(foreign=text)
    if public_cpu(name):
        return _identities()[_key(name)]
    # A cloud makes only Arm CPUs, but as a vendor it sells any.
    stated = (
        "Arm" if maker.casefold() in ("aws", "alibaba", "google") else _maker_in(maker or vendor)
    )
    # On Arm, lscpu gives the microarchitecture as the model name.
    known = _identities().get(_key(design or name), Identity(None, design or None))
    if re.search(r"[^\W\d]{4}|[^\x00-\x7f]{2}", name) and not _maker_in(name):
        return Identity(stated, foreign=name)
    if maker and not stated:
        return Identity(foreign=maker)
    return Identity(stated or _maker_in(name) or known.cpu_maker, known.microarchitecture)


def _maker_in(text: str) -> str | None:
    """The maker of the public CPUs that a word of this text points to, such as Xeon or Graviton."""
    words = " ".join(re.findall(r"[a-z]+", re.sub("genuine|authentic", "", text.casefold())))
    return next(
        (name for name, cues in _MAKERS.items() if re.search(rf"\b({cues})\b", words)), None
    )


@cache
def _identities() -> dict[str, Identity]:
    """The public CPUs and microarchitectures, by the keys of their names."""
    identities = {}
    for cpu in servers().drop_duplicates("cpu_name").itertuples():
        design = Identity(cpu.cpu_maker, cpu.microarchitecture)
        identities[_key(cpu.microarchitecture)] = design
        identities[_key(cpu.cpu_name)] = design._replace(public_cpu=cpu.cpu_name)
    return identities | {"zen1": identities["zen"]}


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", _FILLER.sub(" ", name.casefold()))
