"""The baseline, and which set-up each other one is compared with. A pair changes one thing."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cpulab.results import Setup, grouped
from cpulab_parsers import LogError

# A word at either end of a name. What is "current" is the baseline only of what is to come.
_WORDS = "base(line)?|before|old|prev(ious)?|stock|main|master|trunk"
_SOUNDS_LIKE_ONE = re.compile(rf"^({_WORDS})(?![a-z])|(?<![a-z])({_WORDS})[^a-z]*$", re.IGNORECASE)
_CURRENT = re.compile(r"(?<![a-z])current(?![a-z])", re.IGNORECASE)
_TO_COME = re.compile(r"(?<![a-z])(new|next|candidate|proposed)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Baseline:
    """With a `config`, configs are compared within a machine; without, machines within a config."""

    machine: str | None
    config: str | None
    setups: Sequence[Setup]  # all that have a result
    is_guessed: bool = False  # neither the user nor a name says that this is the baseline

    def holds(self, setup: Setup) -> bool:
        """Whether the set-up is on the baseline's side."""
        return self.side(setup) == (self.config or self.machine)

    def side(self, setup: Setup) -> str | None:
        """The part of a set-up that a pair changes."""
        return setup.config if self.config else setup.machine

    def partners(self, present: Collection[Setup]) -> dict[Setup, Setup | None]:
        """For each set-up that has some result, the one to compare it with, which may be itself."""
        if self.config:
            return {setup: self._same_machine(setup, present) for setup in present}
        bases = sorted(filter(self.holds, present), key=_likeliest_first)
        return {setup: self._same_config(setup, bases) for setup in present}

    def _same_machine(self, setup: Setup, present: Collection[Setup]) -> Setup | None:
        before = Setup(setup.machine, self.config)
        if self.machine is None or self._by_machine[setup.machine][1:]:
            return before if before in present else None
        # A machine that has one set-up has nothing of its own to be held against.
        named = Setup(self.machine, self.config)
        is_label = all(other.config != setup.config for other in self._by_machine[self.machine])
        return named if (is_label or setup.config == self.config) and named in present else None

    def _same_config(self, setup: Setup, bases: Sequence[Setup]) -> Setup | None:
        if setup.config in self._shared_configs:
            return next((other for other in bases if other.config == setup.config), None)
        # Configs that the machines do not share only label them.
        labelled = (other for other in bases if other.config not in self._shared_configs)
        return next(labelled, setup if setup in bases else None)

    @cached_property
    def _by_machine(self) -> dict[str, list[Setup]]:
        return grouped(self.setups, lambda setup: setup.machine)

    @cached_property
    def _shared_configs(self) -> set[str | None]:
        others = {setup.config for setup in self.setups if setup.machine != self.machine}
        return others & {s.config for s in self.setups if s.machine == self.machine and s.config}


def named(wanted: str, setups: Sequence[Setup], names: Mapping[str, str]) -> Baseline:
    """The baseline that MACHINE, MACHINE:CONFIG or CONFIG stands for."""
    spellings: tuple[Callable[[str], str], ...] = (str, str.casefold)
    for spell in spellings:
        for machine, config in setups:
            for name in (machine, names.get(machine, machine)):
                if spell(wanted) == spell(name):
                    return _of_machine(Baseline(machine, None, setups))
                if config and spell(wanted) == spell(f"{name}:{config}"):
                    return Baseline(machine, config, setups)
        for _, config in setups:
            if config and spell(wanted) == spell(config):
                return Baseline(None, config, setups)
    choices = ", ".join(map(str, setups)) or "none, as no log holds a benchmark's result"
    raise LogError(f"the baseline {wanted!r} has no results; the choices are {choices}")


def default(shared: Mapping[Setup, float]) -> Baseline:
    """The machine or config that is named like a baseline, else the machine that shares most.

    `shared` says, for each set-up in order, how much of what it ran the others ran too.
    """
    setups, totals = list(shared), defaultdict[str, float](float)
    for setup, count in shared.items():
        totals[setup.machine] += count
    ranked = sorted(totals, key=lambda machine: -round(totals[machine], 6))
    fit = [machine for machine in ranked if 2 * totals[machine] >= totals[ranked[0]]]
    if len(totals) > 1 and (machines := _called_like_one(fit)):
        return Baseline(machines[0], None, setups, len(machines) > 1)
    varied = (group for group in grouped(setups, lambda setup: setup.machine).values() if group[1:])
    configs = dict.fromkeys(setup.config for group in varied for setup in group if setup.config)
    called = _called_like_one(configs)
    # One machine's "baseline" must not keep many others from being compared.
    having = {setup.machine for setup in setups if setup.config in called[:1]}
    if called and 2 * len(having) >= len(totals):
        return Baseline(None, called[0], setups, len(called) > 1)
    return _of_machine(Baseline(next(iter(fit), None), None, setups, is_guessed=True))


def _called_like_one(names: Collection[str]) -> list[str]:
    current = filter(_CURRENT.search, names) if any(map(_TO_COME.search, names)) else ()
    return list(filter(_SOUNDS_LIKE_ONE.search, names)) or list(current)


def _of_machine(baseline: Baseline) -> Baseline:
    """The only machine can be compared with nothing but itself, in its other configs."""
    if len(baseline.setups) < 2 or not all(map(baseline.holds, baseline.setups)):
        return baseline
    config = min(baseline.setups, key=_likeliest_first).config
    is_plain = config is None or bool(_SOUNDS_LIKE_ONE.search(config))
    return replace(baseline, config=config, is_guessed=not is_plain)


def _likeliest_first(setup: Setup) -> tuple[bool, bool]:
    return not _SOUNDS_LIKE_ONE.search(setup.config or ""), setup.config is not None
