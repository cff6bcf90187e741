"""HTML pages that need no network: one base template and its style, for reports and notebooks."""

from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def render(package: str, name: str, **context: Any) -> str:
    """Fill a template from `package`'s `templates` folder; it may extend `base.html`.

    Every value is escaped unless it is `markupsafe.Markup`.
    """
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__name__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name).render(**context)
