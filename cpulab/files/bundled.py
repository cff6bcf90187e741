"""Where the study's data and notebooks are: in the checkout, else in the installed package."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled(name: str) -> Path:
    """The folder `data/raw`, `data/example` or `notebooks`.

    The checkout comes first, because an editable install also holds a frozen copy.
    """
    checkout = _PACKAGE.parent
    if (checkout / "pyproject.toml").is_file() and (checkout / name).is_dir():
        return checkout / name
    return _PACKAGE / "bundled" / name


def notebook_paths() -> list[Path]:
    """The numbered notebooks, in order."""
    return sorted(bundled("notebooks").glob("[0-9]*.ipynb"))
