"""Runs as logs, and what their results may be taken for."""

from cpulab.results import comparable_keys, repeat_key, sweep_key


def ran(command, output, **changes):
    """A command and its output. Each change is a pair of an old text and the new one."""
    for old, new in changes.values():
        assert old in output
        output = output.replace(old, new)
    return f"$ {command}\n{output}"


def likeness(one, other):
    """The closest relation of two results: repeats, comparable, sweep or unlike."""
    if repeat_key(one) == repeat_key(other):
        return "repeats"
    if set(comparable_keys(one)) & set(comparable_keys(other)):
        return "comparable"
    is_sound = not (one.exclusion_reason or other.exclusion_reason)
    return "sweep" if is_sound and sweep_key(one) == sweep_key(other) else "unlike"
