"""Checking the settings that a reader types near the top of a notebook."""

from collections.abc import Iterable

from cpulab.export.notebook import shorten_errors


def check_setting(name: str, value: object, choices: Iterable[object], many: bool = False) -> None:
    """Refuse a value, or any item of a list of values, that is not one of the choices.

    With `many`, the value must be a list.
    """
    shorten_errors()  # from here on, a reader's mistake shows its message alone
    if many and not isinstance(value, list | tuple | set):
        raise ValueError(f"{name} must be a list, such as [{value!r}]")
    known = list(dict.fromkeys(choices))
    for item in value if isinstance(value, list | tuple | set) else [value]:
        if item not in known:
            raise ValueError(
                f"{name} cannot be {item!r}. Choose from: {', '.join(map(repr, known))}"
            )
